import type { Continuation } from '../extract/continuation.js';
import { typeNamed } from '../extract/plan.js';
import type { Link } from '../extract/request-template.js';
import { LIMITS } from '../rule/defaults.js';
import { type Draft, FIRST_PAGE, type Outline, type Part, type PartTable, UNREACHABLE } from '../store/parts.js';
import { isPart, type StoredRequest, type Target, type Trail } from '../store/requests.js';
import type { OutcomeHarvest, OutcomeRow } from '../visit/messages.js';
import type { Finisher } from './finisher.js';
import type { Frontier } from './frontier.js';
import type { Job } from './job.js';
import { countIn, type Tally } from './tally.js';

type Open = NonNullable<OutcomeHarvest['open']>;

/** Pages with no text, such as those of a gallery, are alike without being the end. */
const MOST_SLIGHT_REPEATS = 10;

const isAsked = (id: number | undefined) => id !== undefined;

/**
 * Queues the pages and files that records need, and knows when a record has them all.
 * A part never waits for anything, and a record waits only for requests, all of which end: so nothing can deadlock.
 */
export class Joiner {
  constructor(
    private readonly job: Job,
    private readonly parts: PartTable,
    private readonly frontier: Frontier,
    private readonly finisher: Finisher,
    private readonly tally: Tally,
  ) {}

  /** Begins a record for each row. */
  addDrafts(
    request: StoredRequest,
    { rows, continuation, url }: Open,
    { page, alias }: Pick<Draft['origin'], 'page' | 'alias'>,
  ): void {
    const { parts, job } = this;
    for (const row of rows) {
      const [id, lastBefore] = [parts.nextDraftId(), this.frontier.lastId];
      const { outline, body } = this.partOf(request, [row], continuation, id);
      const type = typeNamed(job.plan, row.type);
      const self = type.merged.includes(type)
        ? job.identity.requestKey({ ...request.target, as: type.as, purpose: 'merge' })
        : undefined;
      const waits = this.need(id, outline, lastBefore);
      const draft = {
        origin: { url, row: row.row, request: request.id, page, alias, self, version: job.version },
        outline,
        body,
      };
      parts.addDraft(id, waits, draft);
      if (waits === 0) this.finisher.finish(id, draft);
    }
  }

  addPage(request: StoredRequest, opens: Open[]): void {
    const rows = ([] as OutcomeRow[]).concat(...opens.map((open) => open.rows));
    const continuation = opens.find((open) => open.continuation)?.continuation;
    this.end(request.id, this.partOf(request, rows, continuation, request.target.recordId));
  }

  /** For a part that gave no fields. */
  addEnd({ id, target }: StoredRequest, outline: Outline): void {
    if (isPart(target)) this.end(id, { outline, body: '' });
  }

  private end(request: number, part: Part): void {
    this.parts.addPart(request, part);
    for (const [id, before] of this.parts.waitingFor(request)) {
      const waits = before - 1 + this.need(id, part.outline, this.frontier.lastId);
      if (waits === 0) this.finisher.finish(id);
      else if (waits !== before) this.parts.setWaits(id, waits);
    }
  }

  /**
   * Notes all that a draft needs through this outline, and gives how many of those requests are yet to end.
   * Those after `lastBefore` have only just been queued.
   */
  private need(draft: number, first: Outline, lastBefore: number): number {
    const outlines = [first];
    let waits = 0;
    const note = (id: number) => {
      if (id <= FIRST_PAGE || !this.parts.addNeed(id, draft)) return;
      const outline = id > lastBefore ? undefined : this.parts.outlineOf(id);
      if (outline) outlines.push(outline);
      else waits++;
    };
    for (const { rows = [], further, files, sameAs } of outlines) {
      for (const { merges } of rows) for (const ids of merges) ids.forEach(note);
      for (const { id } of further ?? []) note(id);
      files?.forEach(note);
      if (sameAs !== undefined) note(sameAs);
    }
    return waits;
  }

  private partOf(
    request: StoredRequest,
    rows: OutcomeRow[],
    continuation: Continuation | undefined,
    recordId: number | undefined,
  ): Part {
    const { plan, hooks } = this.job;
    const ask = (target: Target) => this.frontier.addPart(hooks ? { ...target, recordId } : target, request);
    const merges = request.target.trail?.merges ?? 0;
    const askToMerge = (link: Link) =>
      merges >= LIMITS.mergeDepth ? UNREACHABLE : ask({ ...link, purpose: 'merge', trail: { merges: merges + 1 } });
    const body = rows.map(({ fields }) => fields).join('');
    const outline: Outline = {
      rows: rows.map(({ type, merges, missing }) => ({
        type,
        missing,
        merges: merges.map((links) => links.map(askToMerge).filter(isAsked)),
      })),
    };
    if (continuation) {
      outline.contentHash = continuation.contentHash;
      outline.isSlight = continuation.isSlight;
      if (continuation.isLimited) outline.mostPages = continuation.most;
      outline.further = this.furtherPages(request.target, continuation, ask);
    }
    if (plan.downloads)
      outline.files = plan.files
        .ordersIn(body)
        .map((file) => ask({ url: file.url, purpose: 'download', file }))
        .filter(isAsked);
    return { outline, body };
  }

  private furtherPages(
    here: Target,
    { links, contentHash, isSlight, isGuess, most, isLimited }: Continuation,
    ask: (target: Target) => number | undefined,
  ) {
    const { identity } = this.job;
    const before: Trail = here.purpose === 'continue' ? (here.trail as Trail) : { merges: here.trail?.merges };
    const repeats = before.contentHash === contentHash ? (before.repeats ?? 0) + 1 : 0;
    if (repeats >= (isSlight && !isGuess ? MOST_SLIGHT_REPEATS : 1)) {
      if (links.length > 0 && !isGuess)
        countIn(this.tally.listEnds, 'a further page only repeated the one before', here.url);
      return [];
    }
    const { firstPage = identity.resourceKey(here), pages = 1 } = before;
    let counted = here.pageNumber ?? 1;
    return links.flatMap((link, index) => {
      const { pageNumber } = link;
      if (identity.resourceKey(link) === firstPage) return { id: FIRST_PAGE, pageNumber };
      counted = pageNumber ?? (isGuess || links.length === 1 ? counted + 1 : Math.max(pages, index) + 1);
      if (pages >= most || (isLimited && counted > most)) {
        countIn(
          this.tally.listEnds,
          isLimited ? 'continue.limit was reached' : `a record ran past ${most} pages`,
          here.url,
        );
        return isLimited ? [] : { id: UNREACHABLE };
      }
      const trail: Trail = {
        merges: before.merges,
        firstPage,
        pages: pages + 1,
        contentHash,
        repeats,
        ...(isGuess && { isGuess }),
      };
      return [ask({ ...link, pageNumber: counted, purpose: 'continue', trail })]
        .filter(isAsked)
        .map((id) => ({ id, pageNumber }));
    });
  }
}
