/** A page that asks without end must still run out of time, so only this many waits of a step are excused. */
const EXCUSED_WAITS = 200;

/** The time that a page has used for its present step. It stands still while Windrow is the one who holds it up. */
export class Clock {
  private usedMs = 0;
  private readAt = performance.now();
  private holds = 0;
  private excused = 0;

  get elapsedMs(): number {
    this.update();
    return this.usedMs;
  }

  restart(): void {
    this.update();
    this.usedMs = 0;
    this.excused = 0;
  }

  async excuse<Result>(wait: Promise<Result>): Promise<Result> {
    if (this.excused++ >= EXCUSED_WAITS) return wait;
    this.update();
    this.holds++;
    try {
      return await wait;
    } finally {
      this.update();
      this.holds--;
    }
  }

  private update(): void {
    const now = performance.now();
    if (this.holds === 0) this.usedMs += now - this.readAt;
    this.readAt = now;
  }
}
