import { originOf } from '../page/url.js';
import { LIMITS } from '../rule/defaults.js';
import type { StoredRequest } from '../store/requests.js';
import type { Outcome, Request } from '../visit/messages.js';
import type { Emitter } from './events.js';
import { clock, type Host, type RobotsFetch } from './host.js';
import type { Job } from './job.js';
import { toRequest } from './outgoing.js';
import { followRedirect } from './redirects.js';
import { hostPauseMs, retryWaitMs } from './retries.js';
import { ROBOTS_REDIRECTS, RobotsRules } from './robots.js';
import type { Scheduler } from './scheduler.js';
import type { Settler } from './settler.js';

/** So that a long queue which robots.txt forbids does not keep the thread from everything else. */
const MOST_IN_ONE_GO = 2_000;

/** Enough to keep the threads busy while the coordinator commits, and few enough to bound memory. */
const MOST_UNREAD = 48;

/** Lets requests out as their hosts allow, robots.txt first, and keeps track of those in flight. */
export class Dispatcher {
  private readonly flights = new Map<number, { host: Host; request: StoredRequest | undefined; holdsHost: boolean }>();
  /** Pages that have come in and wait to be read. */
  private unread = 0;
  /** Requests for robots.txt are not stored, and count down from -1. */
  private lastRobotsId = 0;

  constructor(
    private readonly job: Job,
    private readonly scheduler: Scheduler,
    private readonly settler: Settler,
    private readonly events: Emitter,
  ) {}

  get inFlight(): number {
    return this.flights.size;
  }

  get hasRoom(): boolean {
    return (
      this.unread < MOST_UNREAD && this.flights.size < Math.max(LIMITS.inFlight, this.job.plan.rule.http.concurrency)
    );
  }

  /** The requests that may be sent now. */
  takeDue(): Request[] {
    const requests: Request[] = [];
    for (let turn = 0; turn < MOST_IN_ONE_GO && this.hasRoom; turn++) {
      const now = clock();
      const host = this.scheduler.nextDue(now);
      if (host === undefined) break;
      const head = host.peek(now);
      const request = typeof head === 'number' ? undefined : this.release(host, head, now);
      if (request) requests.push(request);
      this.scheduler.wake(host, typeof head === 'number' ? head : now);
    }
    return requests;
  }

  /** The host has sent its page, so it may be asked for another while this one is read. */
  answered(id: number): void {
    const flight = this.flights.get(id);
    if (!flight?.holdsHost) return;
    flight.holdsHost = false;
    this.unread++;
    this.scheduler.answered(flight.host, clock());
  }

  receive(outcome: Outcome): void {
    const flight = this.flights.get(outcome.id);
    if (flight === undefined) return;
    this.flights.delete(outcome.id);
    const { host, request } = flight;
    if (outcome.kind === 'failed' && outcome.failure.isPassing)
      host.pauseUntil(clock() + hostPauseMs(outcome.retryAfterMs ?? 0));
    if (request) this.settler.settle(request, outcome);
    else this.receiveRobots(host, host.robotsFetch as RobotsFetch, outcome);
    if (flight.holdsHost) this.scheduler.answered(host, clock());
    else this.unread--;
  }

  /** What to send for the head of a host's queue: the request itself, robots.txt first, or nothing. */
  private release(host: Host, head: StoredRequest, now: number): Request | undefined {
    const { plan, scope } = this.job;
    const origin = originOf(head.target.url);
    const rules = host.robots.get(origin);
    if (plan.rule.http.robots && (rules === undefined || rules.expiresAt < now)) {
      host.robotsFetch ??= {
        origin,
        target: { url: `${origin}/robots.txt`, isRobots: true },
        attempts: 0,
        isInFlight: false,
      };
      host.robotsFetch.isInFlight = true;
      this.launch(--this.lastRobotsId, host, undefined, now, 0);
      return toRequest(this.lastRobotsId, host.robotsFetch.target, null, plan, scope);
    }
    this.scheduler.take(host);
    if (rules?.failure) this.settler.fail(head, rules.failure);
    else if (rules?.allows(head.target.url) === false) this.settler.skip(head, 'forbidden by robots.txt');
    else {
      this.launch(head.id, host, head, now, rules?.crawlDelayMs ?? 0);
      return toRequest(head.id, head.target, head.from, plan, scope);
    }
    return undefined;
  }

  private launch(id: number, host: Host, request: StoredRequest | undefined, now: number, crawlDelayMs: number): void {
    this.flights.set(id, { host, request, holdsHost: true });
    this.scheduler.sending(host, now, crawlDelayMs);
  }

  private receiveRobots(host: Host, fetch: RobotsFetch, outcome: Outcome): void {
    const { http } = this.job.plan.rule;
    const now = clock();
    fetch.isInFlight = false;
    if (outcome.kind === 'redirect') {
      const next = followRedirect(fetch.target, outcome.status, outcome.location, ROBOTS_REDIRECTS);
      if (!('cause' in next)) {
        fetch.target = next;
        return;
      }
    }
    if (outcome.kind === 'failed') {
      const { cause, message } = outcome.failure;
      const retryInMs = retryWaitMs(outcome.failure, fetch.attempts++, http.retries, outcome.retryAfterMs);
      if (retryInMs !== undefined) {
        host.pauseUntil(now + retryInMs);
        this.events.emit('failure', { url: fetch.target.url, cause, message, retryInMs });
        return;
      }
    }
    const rules =
      outcome.kind === 'failed'
        ? RobotsRules.afterFailure(fetch.origin, outcome.failure, now)
        : RobotsRules.parse(
            fetch.origin,
            outcome.kind === 'robots' ? outcome.text : '',
            http.userAgent[0] as string,
            now,
          );
    if (rules.crawlDelayMs > http.delay)
      this.events.emit('notice', `robots.txt of ${host.name} asks for ${rules.crawlDelayMs / 1000}s between requests.`);
    host.robots.set(fetch.origin, rules);
    host.robotsFetch = undefined;
  }
}
