import type { Failure } from '../fetch/failure.js';

const GAP_MS = { least: 20, first: 250, most: 10_000 };
/** After a 429, each good answer takes this share off the gap. */
const EASING = 0.1;
/** A host that has failed this often in a row is down, not busy, and waiting longer would only stall the crawl. */
const FAILURES_WHEN_DOWN = 8;

const showsStrain = ({ cause, status }: Failure) =>
  status === undefined ? /^(?:timed out|connection (?:refused|closed))$/.test(cause) : status >= 502 && status <= 504;

/** Widens the gap between requests to a host that asks for that or struggles, and narrows it as the host recovers. */
export class BackOff {
  private askedGapMs = 0;
  private failuresInARow = 0;
  private widenedAt = 0;

  get gapMs(): number {
    const { failuresInARow: failures } = this;
    // One failure may be the page's own.
    const isStruggling = failures >= 2 && failures < FAILURES_WHEN_DOWN;
    return Math.max(this.askedGapMs, isStruggling ? GAP_MS.first * 2 ** (failures - 2) : 0);
  }

  /** Requests that were already on their way when the gap was last widened say nothing new. */
  note(failure: Failure | undefined, sentAt: number, now: number): void {
    if (sentAt < this.widenedAt) return;
    if (failure?.status === 429) this.askedGapMs = Math.min(Math.max(2 * this.askedGapMs, GAP_MS.first), GAP_MS.most);
    else if (failure && showsStrain(failure)) this.failuresInARow++;
    else {
      this.failuresInARow = 0;
      this.askedGapMs = this.askedGapMs < GAP_MS.least ? 0 : this.askedGapMs * (1 - EASING);
      return;
    }
    this.widenedAt = now;
  }
}
