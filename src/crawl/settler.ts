import { typeNamed } from '../extract/plan.js';
import type { Failure } from '../fetch/failure.js';
import { hostOf } from '../page/url.js';
import { isPart, type KeptLinks, type StoredRequest, type Target } from '../store/requests.js';
import type { Store } from '../store/store.js';
import type { Ending, Outcome, OutcomeHarvest, PageOutcome } from '../visit/messages.js';
import type { Emitter } from './events.js';
import type { Frontier } from './frontier.js';
import { isFurtherPage } from './further-pages.js';
import { clock } from './host.js';
import type { Job } from './job.js';
import type { Joiner } from './joiner.js';
import { bringsNews, nextTarget } from './paging.js';
import type { Recorder } from './recorder.js';
import type { Redirector } from './redirector.js';
import { followRedirect, restarted } from './redirects.js';
import { retryWaitMs } from './retries.js';
import { countFailure, countFlaw, countIn, LIST_CUT, type Tally } from './tally.js';

/** The parts of the coordinator that an outcome touches. */
export interface Ledger {
  job: Job;
  store: Store;
  frontier: Frontier;
  redirector: Redirector;
  recorder: Recorder;
  joiner: Joiner;
  tally: Tally;
  events: Emitter;
}

/** Applies an outcome to the store: records, new requests and the request's fate, all in the open transaction. */
export class Settler {
  constructor(private readonly ledger: Ledger) {}

  settle(request: StoredRequest, outcome: Outcome): void {
    if (outcome.kind === 'failed') this.fail(request, outcome.failure, outcome);
    else if (outcome.kind === 'skipped') this.skip(request, 'not a page', outcome.contentType);
    else if (outcome.kind === 'redirect') this.redirect(request, outcome);
    else if (outcome.kind === 'file') this.keepFile(request, outcome);
    else {
      const rival = this.ledger.redirector.rivalOf(request);
      if (rival !== undefined) this.dropAsRepeat(request, request.target, rival);
      else if (outcome.kind === 'page') this.read(request, outcome);
      else if (outcome.kind === 'sitemap') this.readSitemap(request, outcome);
    }
  }

  /** Puts it back as it was first asked for, with no try spent. */
  askAgain(request: StoredRequest): void {
    const target = restarted(request.target);
    this.ledger.frontier.requeue({ ...request, target, host: hostOf(target.url), due: clock() });
  }

  skip(request: StoredRequest, reason: string, message?: string): void {
    const { tally, store, joiner } = this.ledger;
    countIn(tally.skipped, reason, request.target.url, message);
    store.requests.end(request.id, 'skipped', reason);
    joiner.addEnd(request, { hasFailed: true });
  }

  fail(request: StoredRequest, failure: Failure, { retryAfterMs = 0, hasAdvanced = false } = {}): void {
    const { tally, job, frontier, store, joiner, events } = this.ledger;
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
    const isGone = request.from !== null && (status === 404 || status === 410);
    store.requests.end(request.id, 'failed', `${cause}: ${message}`);
    if (isGone && trail?.isGuess) {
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
    joiner.addEnd(request, { hasFailed: true });
  }

  private redirect(request: StoredRequest, { status, location }: Ending & { kind: 'redirect' }): void {
    const { job, redirector, frontier, store, joiner } = this.ledger;
    const target = followRedirect(request.target, status, location, job.plan.rule.http.redirects);
    if ('cause' in target) {
      this.fail(request, target);
      return;
    }
    const turn = redirector.turn(request, target, status);
    if (turn.kind === 'goes on')
      frontier.requeue({ ...request, host: hostOf(target.url), target, due: clock(), attempts: 0 });
    else if (turn.kind === 'repeat') this.dropAsRepeat(request, target, turn.owner);
    else {
      frontier.turnAway(target.url, turn.verdict, `redirected from ${request.target.url}`);
      store.requests.end(request.id, 'skipped', `redirected out of scope to ${target.url}`);
      joiner.addEnd(request, { hasFailed: true });
    }
  }

  private dropAsRepeat(request: StoredRequest, target: Target, owner: number): void {
    const { tally, store, frontier, joiner } = this.ledger;
    store.requests.end(request.id, 'repeat', String(owner));
    joiner.addEnd(request, { sameAs: owner });
    if (isPart(target)) return;
    countIn(tally.skipped, 'redirected to a page already seen', target.asked?.url ?? target.url, `to ${target.url}`);
    frontier.noteShortCut(request, target);
  }

  private keepFile(request: StoredRequest, { path, shown, bytes }: Ending & { kind: 'file' }): void {
    const { tally, store, joiner } = this.ledger;
    if (path === null) countIn(tally.skipped, 'cancelled by a plugin', request.target.url);
    else tally.filesSaved++;
    tally.bytes += bytes;
    store.requests.end(request.id, path === null ? 'skipped' : 'read', path);
    joiner.addEnd(request, path === null ? {} : { file: { path, shown } });
  }

  /** What a sitemap lists is as near to the start as the sitemap is. */
  private readSitemap(request: StoredRequest, { sitemap, bytes }: Ending & { kind: 'sitemap' }): void {
    const { as } = request.target;
    const typed = as === undefined ? {} : { as };
    const pages = sitemap.pages.map((url): Target => ({ url, ...typed }));
    const sitemaps = sitemap.sitemaps.map((url): Target => ({ url, ...typed, purpose: 'sitemap' }));
    this.ledger.frontier.addLinks(request, { deeper: [], level: [...pages, ...sitemaps] });
    this.noteRead(request, { status: 200, bytes }, 0);
  }

  private read(request: StoredRequest, outcome: PageOutcome): void {
    const { job, tally, store, frontier, joiner } = this.ledger;
    const { id, target } = request;
    const { harvests } = outcome;
    const recordsBefore = store.records.count;

    const list = target.list ?? id;
    const hasNext = harvests.some(({ next }) => next !== undefined);
    const isStale = (hasNext || target.list !== undefined) && !bringsNews(list, harvests, store.requests, frontier);
    if (isStale && hasNext) countIn(tally.listEnds, 'the page had no new row or link', target.url);
    if (outcome.response) store.parts.addResponse(id, outcome.response);

    const links: KeptLinks = { deeper: [], level: [] };
    let gaveRows = false;
    for (const harvest of isStale && target.list !== undefined ? [] : harvests) {
      if (!isPart(target)) gaveRows = this.record(request, harvest) || gaveRows;
      links.deeper = links.deeper.length === 0 ? harvest.links : links.deeper.concat(harvest.links);
      if (harvest.next && !isStale) links.level.push(nextTarget(harvest.next, target, list, job.identity));
      if (harvest.isAtLimit) countIn(tally.listEnds, 'next.limit was reached', target.url);
    }
    if (isPart(target))
      joiner.addPage(
        request,
        harvests.map(({ open }) => open).filter((open) => open !== undefined),
      );
    else for (const { blankRows = 0 } of harvests) tally.blankRows += blankRows;
    tally.droppedByPlugins += outcome.dropped ?? 0;
    for (const flaw of outcome.flaws) countFlaw(tally, flaw, target.url);
    const isBarren = !gaveRows && job.plan.tables.size > 0;
    frontier.addLinks(request, links, { isBarren, bytes: outcome.bytes });
    this.noteRead(request, outcome, store.records.count - recordsBefore);
  }

  /** Gives true if the harvest had anything to record. */
  private record(request: StoredRequest, { type, records, open }: OutcomeHarvest): boolean {
    if (records.length === 0 && open === undefined) return false;
    const { job, store, recorder, joiner, tally } = this.ledger;
    const winner = typeNamed(job.plan, records[0]?.type ?? open?.rows[0]?.type ?? type);
    if (isFurtherPage(request, winner, open?.continuation, job.identity, store.requests)) {
      countIn(tally.skipped, 'a further page of another record', request.target.url);
      return false;
    }
    const page = recorder.pageKey(request.target);
    for (const record of records) recorder.add(record, page);
    if (open) joiner.addDrafts(request, open, page);
    return true;
  }

  private noteRead(
    { id, target }: StoredRequest,
    { status, bytes }: Pick<PageOutcome, 'status' | 'bytes'>,
    records: number,
  ): void {
    const { tally, store, events } = this.ledger;
    tally.pagesRead++;
    tally.bytes += bytes;
    store.requests.end(id, 'read');
    events.emit('page', { url: target.url, status, records });
  }
}
