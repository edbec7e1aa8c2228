import { Lane, type RequestTable, type StoredRequest, type Target } from '../store/requests.js';
import { BackOff } from './back-off.js';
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

/** One lane of a host's queue. It is on disk; only its head is here. */
class Queue {
  waiting = 0;
  private head: StoredRequest[] = [];
  /** The last request read from disk. Only those already due are read, so whatever is queued later sorts after it. */
  private cursor = { due: -1, id: 0 };
  /** Nothing on disk is due before this. */
  private idleUntil = 0;

  constructor(private readonly read: (after: { due: number; id: number }) => StoredRequest[]) {}

  add(count: number): void {
    this.waiting += count;
    this.idleUntil = 0;
  }

  /** The next request if it is due, or else the time when one will be. */
  peek(now: number): StoredRequest | number {
    if (this.waiting === 0) return Number.POSITIVE_INFINITY;
    if (this.head.length === 0) {
      if (now < this.idleUntil) return this.idleUntil;
      const batch = this.read(this.cursor);
      this.head = batch.filter(({ due }) => due <= now).reverse();
      const [last] = this.head;
      if (last === undefined) this.idleUntil = (batch[0] as StoredRequest).due;
      if (last === undefined) return this.idleUntil;
      this.cursor = { due: last.due, id: last.id };
    }
    return this.head.at(-1) as StoredRequest;
  }

  /** For one that was taken, and is unchanged on disk. */
  putFirst(request: StoredRequest): void {
    this.head.push(request);
  }

  /** Takes out the requests that `drop` gives true for, and gives how many those were. */
  prune(drop: (request: StoredRequest) => boolean): number {
    const before = this.waiting;
    const stays = (request: StoredRequest) => {
      const isDropped = drop(request);
      if (isDropped) this.waiting--;
      return !isDropped;
    };
    this.head = this.head.filter(stays);
    for (let batch = this.read(this.cursor); batch.length > 0; batch = this.read(batch.at(-1) as StoredRequest))
      batch.forEach(stays);
    this.idleUntil = 0;
    return before - this.waiting;
  }

  take(): void {
    this.head.pop();
    this.waiting--;
  }
}

/** One host's queue and clock. */
export class Host {
  inFlight = 0;
  /** When its last request was sent, and when the rule's delay or robots.txt lets the next one go. */
  readonly pace = { sentAt: 0, until: 0, crawlDelayMs: 0 };
  /** The request that has been let out, but may still be held up on its way to a thread or a worker. */
  starting: number | undefined;
  private pausedUntil = 0;
  /** When the scheduler will look at it again, if it has a place in the heap. */
  wakeAt: number | undefined;
  readonly robots = new Map<string, RobotsRules>();
  robotsFetch: RobotsFetch | undefined;
  /** See `noteAnswer`. */
  quickAnswers = 0;
  readonly backOff = new BackOff();
  /** Bans in a row, and when the last one came. */
  readonly bans = { count: 0, at: 0 };
  /** It gets no more requests in this run. */
  isShelved = false;
  readonly queues: [Queue, Queue, Queue];

  constructor(
    readonly name: string,
    table: RequestTable,
    batchSize: number,
  ) {
    const queue = (lane: Lane) => new Queue((after) => table.waiting(name, lane, after, batchSize));
    this.queues = [queue(Lane.Hops), queue(Lane.Parts), queue(Lane.Pages)];
  }

  /** No request starts before this time. */
  get notBefore(): number {
    return Math.max(this.pace.until, this.pausedUntil);
  }

  /** Requests that have not been sent. */
  get waiting(): number {
    const [hops, parts, pages] = this.queues;
    return hops.waiting + parts.waiting + pages.waiting;
  }

  /** While it is in trouble, it gets one request at a time. */
  get isWary(): boolean {
    return this.bans.count > 0 || this.backOff.gapMs > 0;
  }

  /** The next request if one is due, or else the time when one will be. There must be one waiting. */
  peek(now: number): StoredRequest | number {
    let soonest = Number.POSITIVE_INFINITY;
    for (const queue of this.queues) {
      const head = queue.peek(now);
      if (typeof head !== 'number') return head;
      soonest = Math.min(soonest, head);
    }
    return soonest;
  }

  pauseUntil(time: number): void {
    this.pausedUntil = Math.max(this.pausedUntil, time);
  }
}
