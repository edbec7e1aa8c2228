/**
 * Lets a step give a promise, though extraction is synchronous: the page is read again once the promises are kept,
 * and the step then gets their results.
 */
export class Later {
  lastWaitedFor = '';
  private readonly results = new Map<string, unknown>();
  private waits = new Map<string, Promise<unknown>>();

  /** `timeoutMs`: how long a step may keep the page waiting. */
  constructor(readonly timeoutMs: number) {}

  get isWaiting(): boolean {
    return this.waits.size > 0;
  }

  /** Null while the result is awaited. */
  resultOf(key: string, work: () => unknown, by: string): unknown {
    if (this.results.has(key)) return this.results.get(key);
    if (this.waits.has(key)) return null;
    const result = work();
    if (!(result instanceof Promise)) return result;
    const wait = result.then((value) => this.results.set(key, value));
    // It may be broken before anyone waits for it.
    wait.catch(() => {});
    this.waits.set(key, wait);
    this.lastWaitedFor = by;
    return null;
  }

  async catchUp(): Promise<void> {
    const { waits } = this;
    this.waits = new Map();
    await Promise.all(waits.values());
  }
}
