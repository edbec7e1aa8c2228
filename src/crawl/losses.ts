import { LIMITS } from '../rule/defaults.js';
import { RecentMap } from './recent-map.js';

const LOSSES = { suspect: 2, most: 6 };

export const WORKER_LOST = {
  cause: 'worker lost',
  message: `${LOSSES.most} workers in turn were lost while they had it`,
  isPassing: false,
};

/** Requests that were lost with a worker. Suspects go out one at a time, so that a page which ends workers takes no other with it for good. */
export class Losses {
  private readonly counts = new RecentMap<number, number>(LIMITS.inFlight * 16);
  private suspectInFlight: number | undefined;

  /** Gives true if it is to be made again. */
  note(id: number): boolean {
    const count = (this.counts.get(id) ?? 0) + 1;
    this.counts.set(id, count);
    return count < LOSSES.most;
  }

  mustWait(id: number): boolean {
    return this.suspectInFlight !== undefined && this.isSuspect(id);
  }

  noteSent(id: number): void {
    if (this.isSuspect(id)) this.suspectInFlight = id;
  }

  noteEnded(id: number): void {
    if (this.suspectInFlight === id) this.suspectInFlight = undefined;
  }

  private isSuspect(id: number): boolean {
    return (this.counts.get(id) ?? 0) >= LOSSES.suspect;
  }
}
