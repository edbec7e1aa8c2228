import { RecentMap } from './recent-map.js';

const BENCH_MS = { first: 5_000, most: 300_000 };

/** Hands out the rule's proxies in turn, and passes over those that have failed, for longer each time. */
export class Proxies {
  private turn = 0;
  private readonly benched = new Map<string, { until: number; forMs: number }>();

  private readonly failedWith = new RecentMap<number, string>(10_000);

  constructor(private readonly urls: string[]) {}

  /** A request that has failed gets another proxy than before. */
  next(now: number, request: number): string {
    const { urls } = this;
    const inTurn = () => urls[this.turn++ % urls.length] as string;
    const failedWith = this.failedWith.get(request);
    let fallback: string | undefined;
    for (const _ of urls) {
      const url = inTurn();
      if (this.isReady(url, now) && url !== failedWith) return url;
      if (this.isReady(url, now)) fallback = url;
    }
    return fallback ?? inTurn();
  }

  /** The request failed, and the proxy may or may not be to blame. */
  noteDoubt(url: string, request: number): void {
    this.failedWith.set(request, url);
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
