export interface Progress {
  /** Pages read or failed for good, in the whole pass. */
  pages: number;
  failed: number;
  records: number;
  /** Requests queued or in flight. */
  queued: number;
  /** Over the last ten seconds. */
  pagesPerSecond: number;
  /** For the queue as it stands; null until there is a rate. */
  secondsLeft: number | null;
}

export interface PageFailure {
  url: string;
  cause: string;
  message: string;
  /** Absent if the page has failed for good. */
  retryInMs?: number;
}

export interface CrawlEvents {
  /** After every commit, about ten times a second while pages come in. */
  progress: [progress: Progress];
  page: [page: { url: string; status: number; records: number }];
  failure: [failure: PageFailure];
  /** Something that the user should know, such as that an earlier pass is being resumed. */
  notice: [message: string];
}

export interface Emitter {
  emit<Name extends keyof CrawlEvents>(name: Name, ...payload: CrawlEvents[Name]): unknown;
}

const RATE_WINDOW_MS = 10_000;

export class RateMeter {
  private readonly samples: { at: number; count: number }[] = [];

  /** Things a second, given their count so far. */
  update(count: number, now: number): number {
    const { samples } = this;
    samples.push({ at: now, count });
    while (now - (samples[1]?.at ?? now) > RATE_WINDOW_MS) samples.shift();
    const [oldest = { at: now, count }] = samples;
    return now === oldest.at ? 0 : ((count - oldest.count) * 1000) / (now - oldest.at);
  }
}
