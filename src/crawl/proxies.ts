const BENCH_MS = { first: 5_000, most: 300_000 };

/** Hands out the rule's proxies in turn, and passes over those that have failed, for longer each time. */
export class Proxies {
  private turn = 0;
  private readonly benched = new Map<string, { until: number; forMs: number }>();

  constructor(private readonly urls: string[] = []) {}

  next(now: number): string | undefined {
    const { urls } = this;
    for (const _ of urls) {
      const url = urls[this.turn++ % urls.length] as string;
      if (this.isReady(url, now)) return url;
    }
    return urls.length === 0 ? undefined : urls[this.turn++ % urls.length];
  }

  /** Gives true if another is left that has not failed since it last worked. */
  noteFailure(url: string, now: number): boolean {
    if (this.isReady(url, now)) {
      const forMs = Math.min(2 * (this.benched.get(url)?.forMs ?? BENCH_MS.first / 2), BENCH_MS.most);
      this.benched.set(url, { until: now + forMs, forMs });
    }
    return this.urls.some((other) => !this.benched.has(other));
  }

  noteSuccess(url: string): void {
    this.benched.delete(url);
  }

  private isReady(url: string, now: number): boolean {
    return (this.benched.get(url)?.until ?? 0) <= now;
  }
}
