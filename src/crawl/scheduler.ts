import TinyQueue from 'tinyqueue';
import type { Rule } from '../rule/schema.js';
import { type Lane, laneOf, type RequestTable, type StoredRequest } from '../store/requests.js';
import { Host } from './host.js';
import { RecentMap } from './recent-map.js';

type Pace = Pick<Rule['http'], 'delay' | 'jitter' | 'concurrency'>;

const IDLE_HOSTS_KEPT = 5_000;
/** Hearing of each start would cost a shorter gap more than it lasts. */
const LEAST_WATCHED_GAP_MS = 20;
/** As a share of the gap. */
const USUAL_WAY = 0.2;

/** Says which host may send next. Hosts wait in a heap, so one that waits holds up no other. */
export class Scheduler {
  /** Over all hosts, the requests that have not been sent. */
  waiting = 0;
  private editedAt = 0;
  private readonly active = new Map<string, Host>();
  /** Hosts with nothing to do, kept for their robots.txt and their clock. */
  private readonly idle = new RecentMap<string, Host>(IDLE_HOSTS_KEPT);
  private readonly heap = new TinyQueue<{ at: number; host: Host }>([], (a, b) => a.at - b.at);

  constructor(
    private readonly table: RequestTable,
    private http: Pace,
    now: number,
  ) {
    for (const [name, lane, count] of table.waitingByHost()) this.queued(name, lane, now, count);
  }

  get activeHosts(): number {
    return this.active.size;
  }

  /** Takes note that requests were put in a host's queue on disk. */
  queued(name: string, lane: Lane, due: number, count = 1): void {
    let host = this.active.get(name);
    if (host === undefined) {
      host = this.idle.get(name) ?? new Host(name, this.table, Math.min(256, 4 * this.http.concurrency));
      this.active.set(name, host);
      // The delay may have been edited while it was idle.
      if (host.pace.sentAt < this.editedAt) this.pace(host);
    }
    host.queues[lane].add(count);
    this.waiting += count;
    this.wake(host, due);
  }

  take(host: Host, { target }: StoredRequest): void {
    host.queues[laneOf(target)].take();
    this.waiting--;
  }

  /** Makes a request that was taken the next of its lane, so that a long queue does not hold it up again. */
  putBack(request: StoredRequest, now: number): void {
    const lane = laneOf(request.target);
    this.queued(request.host, lane, now);
    this.active.get(request.host)?.queues[lane].putFirst(request);
  }

  /** The host that has been due the longest. The caller must `wake` it again. */
  nextDue(now: number): Host | undefined {
    while ((this.nextWakeAt() ?? Number.POSITIVE_INFINITY) <= now) {
      const { host } = this.heap.pop() as { host: Host };
      host.wakeAt = undefined;
      if (host.notBefore <= now && this.canSend(host)) return host;
      this.wake(host, now);
    }
    return undefined;
  }

  nextWakeAt(): number | undefined {
    // An entry is out of date if its host has since been given an earlier one.
    for (let top = this.heap.peek(); top && top.at !== top.host.wakeAt; top = this.heap.peek()) this.heap.pop();
    return this.heap.peek()?.at;
  }

  /** Starts the host's clock for a request that is being let out. Gives true if it wants to hear of the real start. */
  sending(host: Host, id: number, now: number, crawlDelayMs: number): boolean {
    host.inFlight++;
    host.pace.sentAt = now;
    host.pace.crawlDelayMs = crawlDelayMs;
    this.pace(host);
    host.pauseUntil(now + host.backOff.gapMs);
    if (Math.max(this.http.delay, crawlDelayMs) >= LEAST_WATCHED_GAP_MS) host.starting = id;
    return host.starting === id;
  }

  /** Requests that were held up must not go out together, so the gap begins again, less what is usual for the way. */
  started(host: Host, id: number, now: number): void {
    if (host.starting !== id) return;
    host.starting = undefined;
    const { pace } = host;
    const lateMs = Math.max(0, now - pace.sentAt - (pace.until - pace.sentAt) * USUAL_WAY);
    pace.sentAt += lateMs;
    pace.until += lateMs;
    this.wake(host, now);
  }

  /** It holds even for the gaps that have begun. */
  setPace(http: Pace, now: number): void {
    this.http = http;
    this.editedAt = now;
    for (const host of this.active.values()) {
      this.pace(host);
      this.wake(host, now);
    }
  }

  /** Takes out the waiting requests that `drop` gives true for. */
  prune(drop: (request: StoredRequest) => boolean, now: number): void {
    for (const host of [...this.active.values()]) {
      for (const queue of host.queues) {
        const dropped = queue.prune(drop);
        this.waiting -= dropped;
      }
      this.wake(host, now);
    }
  }

  answered(host: Host, now: number): void {
    host.inFlight--;
    this.wake(host, now);
  }

  /** Gives the host a place in the heap, at `earliest` or as soon after as its clock allows, if it can send at all. */
  wake(host: Host, earliest: number): void {
    if (host.waiting === 0 && host.inFlight === 0) {
      this.active.delete(host.name);
      this.idle.set(host.name, host);
    }
    if (!this.canSend(host)) return;
    const at = Math.max(earliest, host.notBefore);
    if (host.wakeAt !== undefined && host.wakeAt <= at) return;
    host.wakeAt = at;
    this.heap.push({ at, host });
  }

  private pace({ pace }: Host): void {
    const { delay, jitter } = this.http;
    pace.until = pace.sentAt + Math.max(delay * (1 + jitter * (2 * Math.random() - 1)), pace.crawlDelayMs);
  }

  private canSend(host: Host): boolean {
    const isFull = host.inFlight >= (host.isWary ? 1 : this.http.concurrency);
    return (
      host.waiting > 0 && !isFull && !host.isShelved && host.starting === undefined && !host.robotsFetch?.isInFlight
    );
  }
}
