import { shortHash } from '../extract/extract.js';
import type { Link } from '../extract/request-template.js';
import { hostOf } from '../page/url.js';
import type { KeptLinks, RequestTable, StoredRequest, Target } from '../store/requests.js';
import type { Outcome } from '../visit/messages.js';
import { clock } from './host.js';
import type { Job } from './job.js';
import { Judge } from './judge.js';
import { RecentMap } from './recent-map.js';
import type { Scheduler } from './scheduler.js';
import { countIn, type Tally } from './tally.js';

const RECENT_LINKS = 30_000;

/** The way into the crawl: scope, depth, page limit and the seen set. */
export class Frontier {
  private readonly maxDepth: number;
  private readonly maxPages: number;
  private readonly judge: Judge;
  /** Links met lately, each with the least depth at which it was met. Most links of a page are among them. */
  private recent = new RecentMap<string, number>(RECENT_LINKS);

  constructor(
    private readonly job: Job,
    private readonly table: RequestTable,
    private readonly scheduler: Scheduler,
    private readonly tally: Tally,
  ) {
    const { depth, pages } = job.plan.rule.scope;
    this.maxDepth = depth ?? Number.POSITIVE_INFINITY;
    this.maxPages = pages ?? Number.POSITIVE_INFINITY;
    this.judge = new Judge(job);
  }

  get isFull(): boolean {
    return this.table.count >= this.maxPages;
  }

  /** Has the links of several pages judged at once, before they are added. */
  expect(outcomes: Outcome[]): void {
    const unmet = [];
    for (const outcome of outcomes) {
      for (const { links } of outcome.kind === 'page' ? outcome.harvests : []) {
        for (const link of links) if (this.recent.get(cacheKeyOf(link)) === undefined) unmet.push(link);
      }
    }
    this.judge.ahead(unmet, false);
  }

  addStarts(links: Link[]): void {
    this.judge.ahead(links, true);
    for (const link of links) this.admit(link, 0, null);
  }

  /** Queues what is new among a page's links. */
  addLinks(from: StoredRequest, links: KeptLinks): void {
    if (this.maxDepth === Number.POSITIVE_INFINITY) {
      this.spread(from.id, from.depth, links);
      return;
    }
    this.table.keepLinks(from.id, links);
    // A shorter way to a page may turn up after the page was read. Its links then get another chance.
    const pending = [{ id: from.id, depth: this.table.depthOf(from.id), links }];
    for (const { id, depth, links: kept } of pending) this.spread(id, depth, kept, pending);
  }

  /** The keys of the links that are in scope. */
  keysOf(links: (string | Link)[]): string[] {
    return this.judge.verdictsOn(links, false).flatMap((verdict) => ('key' in verdict ? verdict.key : []));
  }

  /** Sends a request on to where it was redirected. It stays one request, and claims each address on its way. */
  redirect(request: StoredRequest, target: Target): void {
    const isStart = request.from === null;
    if (isStart && this.job.scope.addStartRedirect(target.url)) {
      // Links to that host were refused until now.
      this.recent = new RecentMap(RECENT_LINKS);
      this.judge.ahead([], false);
    }
    const verdict = this.judge.verdictOn(target, isStart);
    if ('refusal' in verdict) {
      countIn(
        this.tally.skipped,
        `redirected out of scope (${verdict.refusal})`,
        request.target.url,
        `to ${target.url}`,
      );
      this.table.end(request.id, 'skipped', `redirected out of scope to ${target.url}`);
      return;
    }
    const owner = this.table.claim(verdict.key, request.id) ? request.id : this.finalOwnerOf(verdict.key);
    if (owner === request.id) {
      this.requeue({ ...request, host: hostOf(target.url), target, due: clock(), attempts: 0 });
      return;
    }
    this.table.end(request.id, 'repeat', String(owner));
    if (this.maxDepth !== Number.POSITIVE_INFINITY) this.addLinks(request, { deeper: [], level: [target] });
  }

  requeue(request: StoredRequest): void {
    this.table.requeue(request);
    this.scheduler.queued(request.host, request.due);
  }

  /** Two pages that redirect to each other must not each be dropped as a repeat of the other. */
  private finalOwnerOf(key: string): number {
    let owner = this.table.ownerOf(key) as number;
    for (let next = this.table.repeatOf(owner); next !== undefined; next = this.table.repeatOf(owner)) owner = next;
    return owner;
  }

  private spread(id: number, depth: number, { deeper, level }: KeptLinks, raised?: Raised[]): void {
    for (const target of level) this.admit(target, depth, id, raised);
    for (const link of deeper) {
      const cacheKey = cacheKeyOf(link);
      const metAt = this.recent.get(cacheKey);
      if (metAt !== undefined && (raised === undefined || metAt <= depth)) continue;
      this.recent.set(cacheKey, depth);
      this.admit(link, depth + 1, id, raised);
    }
  }

  private admit(link: string | Target, depth: number, parent: number | null, raised?: Raised[]): void {
    const target = typeof link === 'string' ? { url: link } : link;
    const verdict = this.judge.verdictOn(link, parent === null);
    let refusal = 'refusal' in verdict ? verdict.refusal : undefined;
    if ('key' in verdict) {
      const [host, due] = [hostOf(target.url), clock()];
      const limit = depth > this.maxDepth ? 'deeper than scope.depth' : this.isFull ? 'past scope.pages' : undefined;
      if (limit === undefined && this.table.add(verdict.key, host, target, depth, parent, due))
        this.scheduler.queued(host, due);
      else if (limit !== undefined || raised !== undefined) {
        const owner = this.table.ownerOf(verdict.key);
        const links = owner === undefined ? undefined : this.table.lowerDepth(owner, depth);
        if (owner === undefined) refusal = limit;
        else if (links) raised?.push({ id: owner, depth, links });
      }
    }
    if (refusal !== undefined) countIn(this.tally.skipped, refusal, target.url);
  }
}

/** A page that has come nearer to a start, with its links. */
interface Raised {
  id: number;
  depth: number;
  links: KeptLinks;
}

function cacheKeyOf(link: string | Link): string {
  if (typeof link === 'string') return link;
  return `${link.url} ${link.as ?? ''} ${link.method ?? ''} ${link.body === undefined ? '' : shortHash(link.body)}`;
}
