import { shortHash } from '../extract/paging.js';
import type { Link } from '../extract/request-template.js';
import { hostOf } from '../page/url.js';
import { UNREACHABLE } from '../store/parts.js';
import {
  isAside,
  type KeptLinks,
  laneOf,
  type RequestTable,
  type StoredRequest,
  type Target,
} from '../store/requests.js';
import type { Store } from '../store/store.js';
import type { Copy } from './copy.js';
import type { Emitter } from './events.js';
import { clock } from './host.js';
import type { Job } from './job.js';
import { Judge, type Verdict } from './judge.js';
import { MetLinks } from './met-links.js';
import type { Scheduler } from './scheduler.js';
import { countFailure, countIn, PAST_PAGE_LIMIT, type Tally, TOO_DEEP } from './tally.js';
import { type Sighting, TrapGuard } from './traps.js';

/** The way into the crawl: scope, depth, page limit and the seen set. */
export class Frontier {
  private readonly maxDepth: number;
  private readonly maxPages: number;
  private judge: Judge;
  private readonly table: RequestTable;
  private met = new MetLinks();

  constructor(
    private readonly job: Job,
    private readonly store: Store,
    private readonly scheduler: Scheduler,
    private readonly tally: Tally,
    private readonly events: Emitter,
    private readonly copy: Copy | undefined,
  ) {
    const { depth, pages } = job.plan.rule.scope;
    this.maxDepth = depth ?? Number.POSITIVE_INFINITY;
    this.maxPages = pages ?? Number.POSITIVE_INFINITY;
    this.judge = new Judge(job, copy);
    this.table = store.requests;
  }

  get isFull(): boolean {
    return this.table.count - this.tally.sideRequests >= this.maxPages;
  }

  get lastId(): number {
    return this.table.count;
  }

  addStarts(links: Link[]): void {
    this.admitAll(links, 0, null);
  }

  /** Queues what is new among a page's links. Without a sighting they cannot be traps. */
  addLinks(from: StoredRequest, links: KeptLinks, sighting?: Sighting): void {
    const guard =
      sighting && this.job.plan.rule.scope.traps !== false ? new TrapGuard(from.target, sighting) : undefined;
    if (this.maxDepth === Number.POSITIVE_INFINITY) {
      this.spread(from.id, from.depth, links, guard);
      return;
    }
    this.table.keepLinks(from.id, links);
    // A shorter way to a page may turn up after the page was read. Its links then get another chance.
    const pending = [{ id: from.id, depth: this.table.depthOf(from.id), links }];
    for (const { id, depth, links: kept } of pending)
      this.spread(id, depth, kept, id === from.id ? guard : undefined, pending);
  }

  /** A request that redirected to a page already seen may be a shorter way to it. */
  noteShortCut(request: StoredRequest, target: Target): void {
    if (this.maxDepth !== Number.POSITIVE_INFINITY) this.addLinks(request, { deeper: [], level: [target] });
  }

  /** The request for a part of a record, whatever the depth and page limits; undefined if the rule keeps it out. */
  addPart(target: Target, from: StoredRequest): number | undefined {
    const [verdict] = this.judge.verdictsOn([target], false) as [Verdict];
    if (!('key' in verdict)) {
      this.turnAway(target.url, from.id, verdict);
      return 'refusal' in verdict && verdict.refusal !== 'URL too long' ? undefined : UNREACHABLE;
    }
    return this.enqueue(verdict.key, target, from.depth, from.id) ? this.table.count : this.table.ownerOf(verdict.key);
  }

  /** Queues what a mirror's file needs, whatever the depth and page limits. */
  addAssets(from: StoredRequest, assets: Target[]): void {
    const unmet = assets.filter(({ url }) => this.met.meet(`${url} for asset`, 0));
    for (const [index, verdict] of this.judge.verdictsOn(unmet, false).entries()) {
      const target = unmet[index] as Target;
      if ('key' in verdict) this.enqueue(verdict.key, target, from.depth, from.id);
      else this.turnAway(target.url, from.id, verdict);
    }
  }

  /** Links that were refused until now get another chance. */
  noteWiderScope(): void {
    this.met = new MetLinks();
  }

  /** Takes in a scope that has been edited, and gives what says why it refuses a waiting request. */
  noteEditedScope(): (request: StoredRequest) => string | undefined {
    this.judge = new Judge(this.job, this.copy);
    this.noteWiderScope();
    return ({ target, from }: StoredRequest) => {
      const [verdict] = this.judge.verdictsOn([target], from === null) as [Verdict];
      return 'refusal' in verdict ? verdict.refusal : undefined;
    };
  }

  /** The keys of the links that are in scope. */
  keysOf(links: (string | Link)[]): string[] {
    return this.judge
      .verdictsOn(links.map(toTarget), false)
      .flatMap((verdict) => ('key' in verdict ? verdict.key : []));
  }

  judgeRedirect(request: StoredRequest, target: Target): Verdict {
    const isStart = request.from === null;
    if (isStart && this.job.scope.addStartRedirect(target.url)) this.noteWiderScope();
    return this.judge.verdictsOn([target], isStart)[0] as Verdict;
  }

  requeue(request: StoredRequest): void {
    this.table.requeue(request);
    this.scheduler.queued(request.host, laneOf(request.target), request.due);
  }

  private spread(
    id: number,
    depth: number,
    { deeper, level }: KeptLinks,
    guard: TrapGuard | undefined,
    raised?: Raised[],
  ): void {
    const unmet = [];
    // Without a depth limit, a shorter way makes no difference.
    for (const link of deeper) if (this.met.meet(cacheKeyOf(link), raised ? depth : 0)) unmet.push(toTarget(link));
    // Next pages first: one that is also an ordinary link should keep its place in the list.
    if (level.length > 0) this.admitAll(level, depth, id, raised);
    if (unmet.length > 0) this.admitAll(guard ? this.withoutTraps(unmet, id, guard) : unmet, depth + 1, id, raised);
  }

  private withoutTraps(links: Target[], parent: number, guard: TrapGuard): Target[] {
    const kept = [];
    for (const [index, screened] of guard.screen(links).entries()) {
      const link = links[index] as Target;
      if (typeof screened !== 'string') kept.push(screened);
      else {
        // Another page may link to it in earnest.
        this.met.forget(cacheKeyOf(link));
        this.met.forget(link.url);
        this.turnAway(link.url, parent, { refusal: `a crawler trap: ${screened}` });
      }
    }
    return kept;
  }

  private admitAll(targets: Target[], depth: number, parent: number | null, raised?: Raised[]): void {
    for (const [index, verdict] of this.judge.verdictsOn(targets, parent === null).entries()) {
      const target = targets[index] as Target;
      const limit = 'key' in verdict ? this.admit(verdict.key, target, depth, parent, raised) : undefined;
      if (limit !== undefined) this.turnAway(target.url, parent, { refusal: limit });
      if (!('key' in verdict)) this.turnAway(target.url, parent, verdict);
    }
  }

  turnAway(url: string, parent: number | null, verdict: Exclude<Verdict, { key: string }>, note = ''): void {
    this.store.refusals.add({ url, parent, reason: 'refusal' in verdict ? verdict.refusal : verdict.failure.message });
    if ('refusal' in verdict) {
      countIn(this.tally.skipped, note ? `redirected out of scope (${verdict.refusal})` : verdict.refusal, url, note);
      return;
    }
    const { cause, message } = verdict.failure;
    countFailure(this.tally, verdict.failure, url);
    this.events.emit('failure', { url, cause, message });
  }

  /** Gives the limit that keeps a new link out, if one does. */
  private admit(
    key: string,
    target: Target,
    depth: number,
    parent: number | null,
    raised?: Raised[],
  ): string | undefined {
    const limit = depth > this.maxDepth ? TOO_DEEP : this.isFull ? PAST_PAGE_LIMIT : undefined;
    if (limit === undefined) {
      if (this.enqueue(key, target, depth, parent) || raised === undefined) return undefined;
    }
    const owner = this.table.ownerOf(key);
    if (owner === undefined) return limit;
    const links = raised && this.table.lowerDepth(owner, depth);
    if (links) raised.push({ id: owner, depth, links });
    return undefined;
  }

  private enqueue(key: string, target: Target, depth: number, parent: number | null): boolean {
    if (this.copy?.isNeedless(target)) return false;
    const [host, due] = [hostOf(target.url), clock()];
    const isNew = this.table.add(key, host, target, depth, parent, due);
    if (isNew) this.scheduler.queued(host, laneOf(target), due);
    if (isNew && isAside(target)) this.tally.sideRequests++;
    return isNew;
  }
}

function toTarget(link: string | Link): Target {
  return typeof link === 'string' ? { url: link } : link;
}

/** A page that has come nearer to a start, with its links. */
interface Raised {
  id: number;
  depth: number;
  links: KeptLinks;
}

function cacheKeyOf(link: string | Target): string {
  if (typeof link === 'string') return link;
  return `${link.url} ${link.as ?? link.purpose ?? ''} ${link.method ?? ''} ${link.body === undefined ? '' : shortHash(link.body)}`;
}
