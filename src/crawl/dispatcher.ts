import { originOf } from '../page/url.js';
import { LIMITS } from '../rule/defaults.js';
import type { StoredRequest } from '../store/requests.js';

import type { Answer, Outcome, Request } from '../visit/messages.js';
import { NOT_SENT } from '../visit/runner.js';
import type { Bans } from './bans.js';
import { chainLength, mayExtendChain, noteAnswer } from './chains.js';
import type { Copy } from './copy.js';
import type { Emitter } from './events.js';
import { clock, type Host } from './host.js';
import type { Job } from './job.js';
import { Losses, WORKER_LOST } from './losses.js';
import type { Outgoing } from './outgoing.js';
import type { Earlier, Recall } from './recall.js';
import { RecentMap } from './recent-map.js';
import { hostPauseMs } from './retries.js';
import { beginRobotsFetch, receiveRobots } from './robots-fetch.js';
import type { Scheduler } from './scheduler.js';
import type { Control, Session } from './session.js';
import type { Settler } from './settler.js';
import { FORBIDDEN, type Tally } from './tally.js';

/** So that a long queue which robots.txt forbids does not keep the thread from everything else. */
const MOST_IN_ONE_GO = 2_000;

/** Enough to keep the threads busy while the coordinator commits, and few enough to bound memory. */
const MOST_UNREAD = 48;

const LOGGED_OUT = {
  cause: 'logged out',
  message: 'it showed no session, even just after logging in',
  isPassing: false,
};

const SUSPECT_WAIT_MS = 50;

/** Trouble on this machine, which every later request would meet too. */
const STOPS_THE_CRAWL = /^(?:disk unusable|browser did not start)$/;

interface Flight {
  host: Host;
  /** Absent for robots.txt. */
  request: StoredRequest | undefined;
  /** Of a chain, only the last does. */
  holdsHost: boolean;
  isUnread: boolean;
  /** In its chain, from 1. */
  place: number;
  sentAt: number;
  proxy: string | undefined;
  outset: Outset;
  /** What a 304 would confirm. */
  earlier: Earlier | undefined;
}

/** How things stood before a request's first redirect. A ban or a login page at its end belongs to that moment. */
interface Outset {
  host: Host;
  sentAt: number;
  /** The session's. */
  generation: number;
}

export interface Gates {
  job: Job;
  scheduler: Scheduler;
  outgoing: Outgoing;
  settler: Settler;
  recall: Recall;
  copy: Copy | undefined;
  tally: Tally;
  bans: Bans;
  session: Session | undefined;
  control: Control;
  events: Emitter;
}

/** Lets requests out as their hosts allow, robots.txt first, and keeps track of those in flight. */
export class Dispatcher {
  private readonly flights = new Map<number, Flight>();
  /** Of the requests that have just been redirected. */
  private readonly outsets = new RecentMap<number, Outset>(LIMITS.inFlight * 4);
  /** Pages that have come in and wait to be read. */
  private unread = 0;
  /** Requests for robots.txt are not stored, and count down from -1. */
  private lastRobotsId = 0;

  private refusalOf: ((request: StoredRequest) => string | undefined) | undefined;
  private readonly losses = new Losses();

  constructor(private readonly gates: Gates) {}

  get inFlight(): number {
    return this.flights.size;
  }

  get idsInFlight(): number[] {
    return [...this.flights.keys()];
  }

  /** How many more may be let out. `runnersRoom` is given by a runner that has a limit of its own. */
  roomWith(runnersRoom: number | undefined): number {
    const { session, job } = this.gates;
    if (session?.isLoggingIn) return 0;
    return (
      runnersRoom ??
      (this.unread < MOST_UNREAD ? Math.max(LIMITS.inFlight, job.plan.rule.http.concurrency) - this.flights.size : 0)
    );
  }

  /** The requests that may be sent now. */
  takeDue(runnersRoom: number | undefined): Request[] {
    const { scheduler, job } = this.gates;
    const room = this.roomWith(runnersRoom);
    const longest = chainLength(job, room + this.flights.size, scheduler.activeHosts);
    const requests: Request[] = [];
    for (let turn = 0; turn < MOST_IN_ONE_GO && requests.length < room; turn++) {
      const now = clock();
      const host = scheduler.nextDue(now);
      if (host === undefined) break;
      const next = host.peek(now);
      const head = typeof next !== 'number' && this.losses.mustWait(next.id) ? now + SUSPECT_WAIT_MS : next;
      const request = typeof head === 'number' ? undefined : this.release(host, head, now);
      if (request) {
        requests.push(request);
        this.extendChain(requests, host, Math.min(longest, room - requests.length + 1), now);
      }
      scheduler.wake(host, typeof head === 'number' ? head : now);
    }
    return requests;
  }

  /** Drops the waiting requests that an edited scope refuses. Those in flight are judged if they come round again. */
  prune(refusalOf: (request: StoredRequest) => string | undefined): void {
    this.refusalOf = refusalOf;
    this.gates.scheduler.prune((request) => this.isPruned(request), clock());
  }

  started(id: number): void {
    const flight = this.flights.get(id);
    if (flight) this.gates.scheduler.started(flight.host, id, clock());
  }

  /** The host has sent its page, so it may be asked for another while this one is read. */
  answered(id: number): void {
    const flight = this.flights.get(id);
    if (!flight?.holdsHost) return;
    flight.holdsHost = false;
    this.unread++;
    flight.isUnread = true;
    this.gates.scheduler.answered(flight.host, clock());
  }

  /** It is made again with no try spent, unless it seems to be what ends the workers. */
  lose(id: number): void {
    const host = this.flights.get(id)?.host;
    if (host) host.quickAnswers = 0;
    this.receive({ id, kind: 'failed', failure: WORKER_LOST }, this.losses.note(id));
  }

  /** `isStale`: only its cookies count, and the request is made again. */
  receive(outcome: Outcome, isStale = false): void {
    const flight = this.flights.get(outcome.id);
    if (flight === undefined) return;
    this.flights.delete(outcome.id);
    const { job, scheduler, outgoing, settler, recall, tally, session, events } = this.gates;
    const { host, request, proxy } = flight;
    const now = clock();
    scheduler.started(host, outcome.id, now);
    this.losses.noteEnded(outcome.id);
    // A late answer from an ended session must not replace the cookies of the new one.
    if (outcome.cookies && flight.outset.generation === (session?.generation ?? 0))
      outgoing.cookies.absorb(outcome.cookies);

    const failure = outcome.kind === 'failed' ? outcome.failure : undefined;
    const isVoid = isStale || failure?.cause === NOT_SENT.cause;
    if (!isVoid) noteAnswer(host, outcome, now - flight.sentAt, flight.place);
    const isProxyAtFault = failure?.cause === 'proxy failed';
    if (proxy !== undefined && !isProxyAtFault) outgoing.proxies.noteSuccess(proxy);
    if (proxy !== undefined && !isVoid && (failure || outcome.kind === 'blocked'))
      outgoing.proxies.noteDoubt(proxy, outcome.id);
    const hasOtherProxy = isProxyAtFault && outgoing.proxies.noteFailure(proxy as string, now);
    if (outcome.kind === 'failed' && failure?.isPassing) host.pauseUntil(now + hostPauseMs(outcome.retryAfterMs ?? 0));

    if (request === undefined)
      receiveRobots(host, hasOtherProxy || isVoid ? undefined : outcome, job.plan.rule.http, events);
    else if (isVoid) scheduler.putBack(request, now);
    else if (hasOtherProxy) settler.askAgain(request);
    else {
      host.backOff.note(failure, flight.sentAt, now);
      if (failure) host.pauseUntil(now + host.backOff.gapMs);
      recall.keep(request.target, outcome);
      const isConfirmed = outcome.kind === 'unchanged' && flight.earlier;
      if (isConfirmed) tally.pagesUnchanged++;
      const answer = isConfirmed ? isConfirmed.answer() : outcome;
      this.pass(flight.outset, request, this.gates.copy?.keep(request.target, answer) ?? answer, now);
    }
    if (flight.holdsHost) scheduler.answered(host, clock());
    if (flight.isUnread) this.unread--;
  }

  /** Hands an outcome to the settler, unless it shows trouble that is no fault of the page. */
  private pass({ host, sentAt, generation }: Outset, request: StoredRequest, outcome: Answer, now: number): void {
    const { settler, bans, session, control } = this.gates;
    const { url } = request.target.asked ?? request.target;
    if (outcome.kind === 'blocked') {
      bans.note(host, url, sentAt, now);
      settler.askAgain(request);
    } else if (outcome.kind === 'failed' && STOPS_THE_CRAWL.test(outcome.failure.cause)) {
      settler.askAgain(request);
      control.stop(`${outcome.failure.cause}: ${outcome.failure.message}`);
    } else if (
      outcome.kind === 'expired' ||
      (outcome.kind === 'redirect' && session?.isLoginPage(outcome.location, url))
    ) {
      if (session?.noteExpiry(request.id, url, generation, this.gates.scheduler.waiting)) settler.askAgain(request);
      else settler.fail(request, LOGGED_OUT);
    } else {
      if (outcome.kind === 'redirect') this.outsets.set(request.id, { host, sentAt, generation });
      else if (outcome.kind !== 'failed') {
        bans.noteWelcome(host, sentAt);
        session?.noteWelcome(request.id, generation);
      }
      settler.settle(request, outcome);
    }
  }

  /** Adds to the last of `requests` those that may follow it in its slot. */
  private extendChain(requests: Request[], host: Host, longest: number, now: number): void {
    for (let length = 1; length < longest && mayExtendChain(this.gates.job, host, now); length++) {
      const last = requests.at(-1) as Request;
      const head = host.peek(now);
      const next = typeof head === 'number' || last.purpose === 'download' ? undefined : this.release(host, head, now);
      if (next === undefined) return;
      next.follows = true;
      requests.push(next);
      (this.flights.get(next.id) as Flight).place = length + 1;
      (this.flights.get(last.id) as Flight).holdsHost = false;
      host.inFlight--;
    }
  }

  private isPruned(request: StoredRequest): boolean {
    const reason = this.refusalOf?.(request);
    if (reason !== undefined) this.gates.settler.prune(request, reason);
    return reason !== undefined;
  }

  /** What to send for the head of a host's queue: the request itself, robots.txt first, or nothing. */
  private release(host: Host, head: StoredRequest, now: number): Request | undefined {
    const { job, scheduler, outgoing, settler, recall } = this.gates;
    if (this.isPruned(head)) {
      scheduler.take(host, head);
      return undefined;
    }
    const recalled = recall.insteadOf(head.target);
    if (recalled !== undefined) {
      scheduler.take(host, head);
      if (recalled.kind === 'kept')
        return this.launch(
          { ...outgoing.toRequest(head.id, head.target, head.from), stored: recalled },
          host,
          head,
          now,
        );
      if (recalled.kind === 'forbidden') settler.skip(head, FORBIDDEN);
      else settler.settle(head, recalled);
      return undefined;
    }

    const origin = originOf(head.target.url);
    const rules = host.robots.get(origin);
    if (job.plan.rule.http.robots && (rules === undefined || rules.expiresAt < now))
      return this.launch(
        outgoing.toRequest(--this.lastRobotsId, beginRobotsFetch(host, origin), null),
        host,
        undefined,
        now,
      );
    scheduler.take(host, head);
    if (rules?.failure) settler.fail(head, rules.failure);
    else if (rules?.allows(head.target.url) === false) {
      recall.keep(head.target, { kind: 'forbidden' });
      settler.skip(head, FORBIDDEN);
    } else
      return this.launch(outgoing.toRequest(head.id, head.target, head.from), host, head, now, rules?.crawlDelayMs);
    return undefined;
  }

  private launch(
    sent: Request,
    host: Host,
    request: StoredRequest | undefined,
    now: number,
    crawlDelayMs = 0,
  ): Request {
    const { session, scheduler, recall } = this.gates;
    const outset = (sent.asked && this.outsets.get(sent.id)) ?? {
      host,
      sentAt: now,
      generation: session?.generation ?? 0,
    };
    const earlier = request && recall.prepare(sent, request.target, request.from === null);
    this.flights.set(sent.id, {
      host,
      request,
      holdsHost: true,
      isUnread: false,
      place: 1,
      sentAt: now,
      proxy: sent.proxy,
      outset,
      earlier,
    });
    if (scheduler.sending(host, sent.id, now, crawlDelayMs)) sent.isPaced = true;
    this.losses.noteSent(sent.id);
    return sent;
  }
}
