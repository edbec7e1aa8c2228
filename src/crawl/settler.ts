import type { Failure } from '../fetch/failure.js';
import type { KeptLinks, StoredRequest } from '../store/requests.js';
import type { Store } from '../store/store.js';
import type { Outcome } from '../visit/messages.js';
import type { Emitter } from './events.js';
import type { Frontier } from './frontier.js';
import { clock } from './host.js';
import type { Job } from './job.js';
import { bringsNews } from './paging.js';
import type { Recorder } from './recorder.js';
import { followRedirect } from './redirects.js';
import { retryWaitMs } from './retries.js';
import { countIn, LIST_CUT, type Tally } from './tally.js';

/** Applies an outcome to the store: records, new requests and the request's fate, all in the open transaction. */
export class Settler {
  constructor(
    private readonly job: Job,
    private readonly store: Store,
    private readonly frontier: Frontier,
    private readonly recorder: Recorder,
    private readonly tally: Tally,
    private readonly events: Emitter,
  ) {}

  settle(request: StoredRequest, outcome: Outcome): void {
    if (outcome.kind === 'page') this.read(request, outcome);
    else if (outcome.kind === 'failed') this.fail(request, outcome.failure, outcome.retryAfterMs);
    else if (outcome.kind === 'skipped') this.skip(request, 'not a page', outcome.contentType);
    else if (outcome.kind === 'redirect') {
      const next = followRedirect(request.target, outcome.status, outcome.location, this.job.plan.rule.http.redirects);
      if ('cause' in next) this.fail(request, next);
      else this.frontier.redirect(request, next);
    }
  }

  skip({ id, target }: StoredRequest, reason: string, message?: string): void {
    countIn(this.tally.skipped, reason, target.url, message);
    this.store.requests.end(id, 'skipped', reason);
  }

  fail(request: StoredRequest, failure: Failure, retryAfterMs?: number): void {
    const { tally } = this;
    const { cause, message, status } = failure;
    const { url } = request.target;
    const retryInMs = retryWaitMs(failure, request.attempts, this.job.plan.rule.http.retries, retryAfterMs);
    if (retryInMs !== undefined) {
      tally.retries++;
      this.frontier.requeue({ ...request, due: clock() + retryInMs, attempts: request.attempts + 1 });
      this.events.emit('failure', { url, cause, message, retryInMs });
      return;
    }
    tally.pagesFailed++;
    if (request.from !== null && (status === 404 || status === 410)) tally.deadLinks++;
    else if (request.target.list !== undefined) countIn(tally.listEnds, LIST_CUT, url, cause);
    countIn(
      tally.failures,
      cause,
      url,
      status === undefined || request.from === null ? message : `linked from ${request.from}`,
    );
    this.store.requests.end(request.id, 'failed', `${cause}: ${message}`);
    this.events.emit('failure', { url, cause, message });
  }

  private read(request: StoredRequest, { status, bytes, harvests, flaws }: Outcome & { kind: 'page' }): void {
    const { tally, store } = this;
    const { id, target } = request;
    const recordsBefore = store.records.count;
    tally.pagesRead++;
    tally.bytes += bytes;

    const list = target.list ?? id;
    const hasNext = harvests.some(({ next }) => next !== undefined);
    const isStale =
      (hasNext || target.list !== undefined) && !bringsNews(list, harvests, store.requests, this.frontier);
    if (isStale && hasNext) countIn(tally.listEnds, 'the page had no new row or link', target.url);

    const links: KeptLinks = { deeper: [], level: [] };
    for (const harvest of isStale && target.list !== undefined ? [] : harvests) {
      this.recorder.add(target, harvest.records);
      links.deeper = links.deeper.length === 0 ? harvest.links : links.deeper.concat(harvest.links);
      if (harvest.next && !isStale) links.level.push({ ...harvest.next, list });
      if (harvest.isAtLimit) countIn(tally.listEnds, 'next.limit was reached', target.url);
    }
    for (const { blankRows = 0 } of harvests) tally.blankRows += blankRows;
    for (const { cause, type, field, step, message } of flaws)
      countIn(tally.flaws, `${cause}: ${type}.${field}, at ${step}`, target.url, message);
    this.frontier.addLinks(request, links);
    store.requests.end(id, 'read');
    this.events.emit('page', { url: target.url, status, records: store.records.count - recordsBefore });
  }
}
