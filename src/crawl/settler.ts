import { typeNamed } from '../extract/plan.js';
import type { Failure } from '../fetch/failure.js';
import { hostOf } from '../page/url.js';
import type { Span } from '../store/log.js';
import { isPart, type KeptLinks, type StoredRequest, type Target } from '../store/requests.js';
import type { Store } from '../store/store.js';
import type { Answer, Ending, OutcomeHarvest, PageOutcome } from '../visit/messages.js';
import type { Copy } from './copy.js';
import type { Doubts } from './doubts.js';
import type { Emitter } from './events.js';
import type { Frontier } from './frontier.js';
import { isFurtherPage } from './further-pages.js';
import { clock } from './host.js';
import type { Job } from './job.js';
import type { Joiner } from './joiner.js';
import type { KnownRows } from './known-rows.js';
import { bringsNews, nextTarget } from './paging.js';
import type { Recorder } from './recorder.js';
import type { Redirector } from './redirector.js';
import { followRedirect, restarted } from './redirects.js';
import { retryWaitMs } from './retries.js';
import {
  countFailure,
  countFlaw,
  countIn,
  LIST_AT_LIMIT,
  LIST_BROKEN,
  LIST_CUT,
  LIST_KNOWN,
  type Tally,
} from './tally.js';
import type { Sighting } from './traps.js';

/** The parts of the coordinator that an outcome touches. */
export interface Books {
  job: Job;
  store: Store;
  frontier: Frontier;
  redirector: Redirector;
  recorder: Recorder;
  joiner: Joiner;
  /** Absent unless the rule has `stopAfterKnown`. */
  known: KnownRows | undefined;
  doubts: Doubts;
  /** Only for a mirror. */
  copy: Copy | undefined;
  tally: Tally;
  events: Emitter;
}

/** Applies an outcome to the store: records, new requests and the request's fate, all in the open transaction. */
export class Settler {
  constructor(private readonly books: Books) {}

  settle(request: StoredRequest, outcome: Answer): void {
    if (outcome.kind === 'failed') this.fail(request, outcome.failure, outcome);
    else if (outcome.kind === 'skipped')
      this.skip(request, outcome.reason ?? 'not a page', outcome.contentType, this.noteVisit(request, outcome));
    else if (outcome.kind === 'empty') this.skip(request, 'no results');
    else if (outcome.kind === 'redirect') this.redirect(request, outcome);
    else if (outcome.kind === 'file') this.keepFile(request, outcome);
    else {
      const rival = this.books.redirector.rivalOf(request);
      if (rival !== undefined) this.dropAsRepeat(request, request.target, rival);
      else if (outcome.kind === 'page') this.read(request, outcome);
      else if (outcome.kind === 'sitemap') this.readSitemap(request, outcome);
    }
  }

  /** Puts it back as it was first asked for, with no try spent. */
  askAgain(request: StoredRequest): void {
    const target = restarted(request.target);
    this.books.frontier.requeue({ ...request, target, host: hostOf(target.url), due: clock() });
  }

  /** For a waiting request that an edit has put out of scope. It ends as if it had never been let in. */
  prune(request: StoredRequest, reason: string): void {
    const { tally, store, joiner } = this.books;
    countIn(tally.skipped, reason, request.target.url);
    store.requests.end(request.id, 'skipped', reason);
    joiner.addEnd(request, {});
  }

  skip(request: StoredRequest, reason: string, message?: string, visit?: Span): void {
    const { tally, store, joiner } = this.books;
    countIn(tally.skipped, reason, request.target.url, message);
    store.requests.end(request.id, 'skipped', reason, visit);
    joiner.addEnd(request, { hasFailed: true });
  }

  fail(request: StoredRequest, failure: Failure, { retryAfterMs = 0, hasAdvanced = false } = {}): void {
    const { tally, job, frontier, store, joiner, events } = this.books;
    const { cause, message, status } = failure;
    const { url, trail, list, purpose } = request.target;
    const attempts = hasAdvanced ? 0 : request.attempts;
    const retryInMs = retryWaitMs(failure, attempts, job.plan.rule.http.retries, retryAfterMs);
    if (retryInMs !== undefined) {
      tally.retries++;
      frontier.requeue({ ...request, due: clock() + retryInMs, attempts: attempts + 1 });
      events.emit('failure', { url, cause, message, retryInMs });
      return;
    }
    const isMissing = status === 404 || status === 410;
    const weight = this.books.copy?.weightOf(request.target, failure);
    const isGone = (isMissing || weight !== undefined) && request.from !== null;
    store.requests.end(request.id, isMissing ? 'missing' : 'failed', `${cause}: ${message}`);
    this.books.doubts.noteFailure(request, isMissing);
    if (isGone && (trail?.isGuess || weight === 'none')) {
      joiner.addEnd(request, {});
      return;
    }
    if (isGone) tally.deadLinks++;
    else if (list !== undefined || purpose === 'sitemap') countIn(tally.listEnds, LIST_CUT, url, cause);
    countFailure(
      tally,
      { cause, message: status === undefined || request.from === null ? message : `linked from ${request.from}` },
      url,
    );
    events.emit('failure', { url, cause, message });
    joiner.addEnd(request, { hasFailed: true, ...(isMissing && purpose === 'merge' && { isMissing }) });
  }

  private redirect(request: StoredRequest, outcome: Answer & { kind: 'redirect' }): void {
    const { job, redirector, frontier, store, joiner } = this.books;
    const { status, location } = outcome;
    store.requests.setVisit(request.id, this.noteVisit(request, outcome));
    const target = followRedirect(request.target, status, location, job.plan.rule.http);
    if ('cause' in target) {
      this.fail(request, target);
      return;
    }

    const turn = redirector.turn(request, target, status);
    if (outcome.isCopied) this.addLinks(request, outcome, { deeper: [], level: [] });
    if (turn.kind === 'goes on')
      frontier.requeue({ ...request, host: hostOf(target.url), target, due: clock(), attempts: 0 });
    else if (turn.kind === 'repeat') this.dropAsRepeat(request, target, turn.owner);
    else {
      frontier.turnAway(target.url, request.id, turn.verdict, `redirected from ${request.target.url}`);
      store.requests.end(request.id, 'skipped', `redirected out of scope to ${target.url}`);
      joiner.addEnd(request, { hasFailed: true });
    }
  }

  private dropAsRepeat(request: StoredRequest, target: Target, owner: number): void {
    const { tally, store, frontier, joiner } = this.books;
    store.requests.end(request.id, 'repeat', String(owner));
    joiner.addEnd(request, { sameAs: owner });
    if (isPart(target)) return;
    countIn(tally.skipped, 'redirected to a page already seen', target.asked?.url ?? target.url, `to ${target.url}`);
    frontier.noteShortCut(request, target);
  }

  private keepFile(request: StoredRequest, outcome: Ending & { kind: 'file' }): void {
    const { tally, store, joiner } = this.books;
    const { path, shown, bytes } = outcome;
    if (path === null) countIn(tally.skipped, 'cancelled by a plugin', request.target.url);
    else tally.filesSaved++;
    tally.bytes += bytes;
    store.requests.end(request.id, path === null ? 'skipped' : 'read', path, this.noteVisit(request, outcome));
    joiner.addEnd(request, path === null ? {} : { file: { path, shown } });
  }

  /** What a sitemap lists is as near to the start as the sitemap is. */
  private readSitemap(request: StoredRequest, outcome: Ending & { kind: 'sitemap' }): void {
    const { sitemap } = outcome;
    const { as } = request.target;
    const typed = as === undefined ? {} : { as };
    const pages = sitemap.pages.map((url): Target => ({ url, ...typed }));
    const sitemaps = sitemap.sitemaps.map((url): Target => ({ url, ...typed, purpose: 'sitemap' }));
    if (sitemap.isCutShort) countIn(this.books.tally.listEnds, LIST_BROKEN, request.target.url);
    this.books.frontier.addLinks(request, { deeper: [], level: [...pages, ...sitemaps] });
    this.noteRead(request, outcome, 0);
  }

  private read(request: StoredRequest, outcome: PageOutcome): void {
    const { job, tally, store, frontier, joiner } = this.books;
    const { id, target } = request;
    const { harvests } = outcome;
    const recordsBefore = store.records.count;

    const list = target.list ?? id;
    const hasNext = harvests.some(({ next }) => next !== undefined);
    const isStale = (hasNext || target.list !== undefined) && !bringsNews(list, harvests, store.requests, frontier);
    if (outcome.response) store.parts.addResponse(id, outcome.response);

    const links: KeptLinks = { deeper: [], level: [] };
    if (isStale) this.endList(request, harvests.find(({ next }) => next)?.next, 'the page had no new row or link');
    let gaveRows = false;
    for (const harvest of harvests) {
      const isEmpty = harvest.records.length === 0 && harvest.open === undefined;
      if (isEmpty && !isPart(target)) this.books.doubts.noteEmpty(request, harvest, outcome.flaws);
      if (isStale && target.list !== undefined) continue;
      if (!isEmpty && !isPart(target)) gaveRows = this.record(request, harvest) || gaveRows;
      links.deeper = links.deeper.length === 0 ? harvest.links : links.deeper.concat(harvest.links);
      const next = this.nextPage(request, harvest, list, isStale);
      if (next) links.level.push(next);
    }
    if (gaveRows) this.books.known?.noteRecordsFrom(target);
    if (isPart(target))
      joiner.addPage(
        request,
        harvests.map(({ open }) => open).filter((open) => open !== undefined),
      );
    else for (const { blankRows = 0 } of harvests) tally.blankRows += blankRows;
    tally.droppedByPlugins += outcome.dropped ?? 0;
    for (const flaw of outcome.flaws) countFlaw(tally, flaw, target.url);
    const isBarren = !gaveRows && job.plan.tables.size > 0;
    this.addLinks(request, outcome, links, { isBarren, bytes: outcome.bytes });
    this.noteRead(request, outcome, store.records.count - recordsBefore);
  }

  /** The rule's own links go first, so that a mirror need not ask for them again. */
  private addLinks(request: StoredRequest, answer: Answer, { deeper, level }: KeptLinks, sighting?: Sighting): void {
    const { copy, frontier } = this.books;
    const more = copy?.linksOf(request, answer);
    if (more?.hasWidened) frontier.noteWiderScope();
    frontier.addLinks(request, { deeper: more ? deeper.concat(more.pages) : deeper, level }, sighting);
    if (more) frontier.addAssets(request, more.assets);
  }

  private nextPage(
    request: StoredRequest,
    harvest: OutcomeHarvest,
    list: number,
    isStale: boolean,
  ): Target | undefined {
    const { job, tally, known } = this.books;
    const { next, isAtLimit, listing, links } = harvest;
    const here = request.target;
    if (isAtLimit) countIn(tally.listEnds, LIST_AT_LIMIT, here.url);
    const offered = next && !isStale ? nextTarget(next, here, list, job.identity) : undefined;
    const taken = listing && known ? known.follow(here, listing, links, offered) : offered;
    if (!taken) this.endList(request, offered, LIST_KNOWN);
    return taken;
  }

  private endList({ id, target }: StoredRequest, next: { url: string } | undefined, cause: string): void {
    if (next === undefined) return;
    countIn(this.books.tally.listEnds, cause, target.url);
    this.books.store.refusals.add({ url: next.url, parent: id, reason: `its list was ended: ${cause}` });
  }

  /** Gives false if the page only continues another's record. */
  private record(request: StoredRequest, harvest: OutcomeHarvest): boolean {
    const { job, store, recorder, joiner, tally } = this.books;
    const { type, records, open } = harvest;
    const winner = typeNamed(job.plan, records[0]?.type ?? open?.rows[0]?.type ?? type);
    if (isFurtherPage(request, winner, open?.continuation, job.identity, store.requests)) {
      countIn(tally.skipped, 'a further page of another record', request.target.url);
      return false;
    }
    const { target } = request;
    const alias = target.asked ? job.identity.resourceKey(restarted(target)) : null;
    const origin = { page: job.identity.resourceKey(target), alias, version: job.version, urlFor: () => target.url };
    for (const record of records) recorder.add(record, origin);
    if (open) joiner.addDrafts(request, open, origin);
    return true;
  }

  private noteRead(
    request: StoredRequest,
    outcome: Answer & { bytes: number; status?: number },
    records: number,
  ): void {
    const { tally, store, events } = this.books;
    tally.pagesRead++;
    tally.bytes += outcome.bytes;
    store.requests.end(request.id, 'read', null, this.noteVisit(request, outcome));
    events.emit('page', { url: request.target.url, status: outcome.status ?? 200, records });
  }

  private noteVisit({ id, target }: StoredRequest, answer: Answer): Span {
    const { visits, queries } = this.books.store;
    return visits.add(target, answer, target.hops === undefined ? undefined : queries.byId(id).visit);
  }
}
