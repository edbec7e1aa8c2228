import type { RequestTable, StoredRequest, Target } from '../store/requests.js';
import type { RobotsRules } from './robots.js';

let lastReading = 0;

/** Milliseconds since 1970. Every reading is later than the one before, so readings also order events. */
export function clock(): number {
  lastReading = Math.max(lastReading + 0.001, performance.timeOrigin + performance.now());
  return lastReading;
}

/** A robots.txt on its way. Until it is in, its host sends nothing else. */
export interface RobotsFetch {
  origin: string;
  target: Target;
  attempts: number;
  isInFlight: boolean;
}

/** One host's queue and clock. The queue is on disk; only its head is here. */
export class Host {
  /** Requests that have not been sent. */
  waiting = 0;
  inFlight = 0;
  /** No request starts before this time. */
  notBefore = 0;
  /** When the scheduler will look at it again, if it has a place in the heap. */
  wakeAt: number | undefined;
  readonly robots = new Map<string, RobotsRules>();
  robotsFetch: RobotsFetch | undefined;
  private head: StoredRequest[] = [];
  /** The last request read from disk. Only those already due are read, so whatever is queued later sorts after it. */
  private cursor = { due: -1, id: 0 };

  constructor(
    readonly name: string,
    private readonly table: RequestTable,
    private readonly batchSize: number,
  ) {}

  /** The next request if it is due, or else the time when it will be. There must be one waiting. */
  peek(now: number): StoredRequest | number {
    if (this.head.length === 0) {
      const batch = this.table.waiting(this.name, this.cursor, this.batchSize);
      this.head = batch.filter(({ due }) => due <= now).reverse();
      const [last] = this.head;
      if (last === undefined) return (batch[0] as StoredRequest).due;
      this.cursor = { due: last.due, id: last.id };
    }
    return this.head.at(-1) as StoredRequest;
  }

  take(): void {
    this.head.pop();
    this.waiting--;
  }

  pauseUntil(time: number): void {
    this.notBefore = Math.max(this.notBefore, time);
  }
}
