import type { Continuation } from '../extract/continuation.js';
import { typeNamed } from '../extract/plan.js';
import type { Link } from '../extract/request-template.js';
import { LIMITS } from '../rule/defaults.js';
import { FIRST_PAGE, type Outline, type Part, type PartTable, UNREACHABLE } from '../store/parts.js';
import { isPart, type StoredRequest, type Target, type Trail } from '../store/requests.js';
import type { OutcomeHarvest, OutcomeRow } from '../visit/messages.js';
import type { Finisher } from './finisher.js';
import type { Frontier } from './frontier.js';
import type { Job } from './job.js';
import { countIn, type Tally } from './tally.js';

type Open = NonNullable<OutcomeHarvest['open']>;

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

  /** Begins a record for each row. `page` is the page's key, if it may be read twice. */
  addDrafts(request: StoredRequest, { rows, continuation, url }: Open, page: string | undefined): void {
    const { parts, job } = this;
    for (const row of rows) {
      const id = parts.nextDraftId();
      const { outline, body } = this.partOf(request, [row], continuation, id);
      const type = typeNamed(job.plan, row.type);
      const self = type.merged.includes(type)
        ? job.identity.requestKey({ ...request.target, as: type.as, purpose: 'merge' })
        : undefined;
      const waits = this.need(id, outline);
      parts.addDraft(id, waits, { outline: { ...outline, url, row: row.row, request: request.id, page, self }, body });
      if (waits === 0) this.finisher.finish(id);
    }
  }

  addPage(request: StoredRequest, opens: Open[]): void {
    const rows = opens.flatMap((open) => open.rows);
    const continuation = opens.find((open) => open.continuation)?.continuation;
    this.end(request.id, this.partOf(request, rows, continuation, request.target.recordId));
  }

  /** For a part that gave no fields. */
  addEnd({ id, target }: StoredRequest, outline: Outline): void {
    if (isPart(target)) this.end(id, { outline, body: '' });
  }

  private end(request: number, part: Part): void {
    this.parts.addPart(request, part);
    for (const [draft, before] of this.parts.waitingFor(request)) {
      const waits = before - 1 + this.need(draft, part.outline);
      if (waits === 0) this.finisher.finish(draft);
      else if (waits !== before) this.parts.setWaits(draft, waits);
    }
  }

  /** Notes all that a draft needs through this outline, and gives how many of those requests are yet to end. */
  private need(draft: number, first: Outline): number {
    const outlines = [first];
    let waits = 0;
    for (const { rows = [], further = [], files = [], sameAs = UNREACHABLE } of outlines) {
      for (const id of [
        ...rows.flatMap(({ merges }) => merges.flat()),
        ...further.map((page) => page.id),
        ...files,
        sameAs,
      ]) {
        if (id <= FIRST_PAGE || !this.parts.addNeed(id, draft)) continue;
        const outline = this.parts.outlineOf(id);
        if (outline) outlines.push(outline);
        else waits++;
      }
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
    const ask = (target: Target) => this.frontier.addPart(hooks ? { ...target, recordId } : target, request) ?? [];
    const merges = request.target.trail?.merges ?? 0;
    const askToMerge = ({ pageNumber: _, ...link }: Link) =>
      merges >= LIMITS.mergeDepth ? UNREACHABLE : ask({ ...link, purpose: 'merge', trail: { merges: merges + 1 } });
    const body = rows.map(({ fields }) => fields).join('');
    const outline: Outline = {
      rows: rows.map(({ type, merges, missing }) => ({
        type,
        missing,
        merges: merges.map((links) => links.flatMap(askToMerge)),
      })),
    };
    if (continuation) {
      outline.contentHash = continuation.contentHash;
      if (continuation.isLimited) outline.mostPages = continuation.most;
      outline.further = this.furtherPages(request.target, continuation, ask);
    }
    if (plan.downloads)
      outline.files = plan.files.ordersIn(body).flatMap((file) => ask({ url: file.url, purpose: 'download', file }));
    return { outline, body };
  }

  private furtherPages(
    here: Target,
    { links, contentHash, isGuess, most, isLimited }: Continuation,
    ask: (target: Target) => number | never[],
  ) {
    const { identity } = this.job;
    const before: Trail = here.purpose === 'continue' ? (here.trail as Trail) : { merges: here.trail?.merges };
    if (before.contentHash === contentHash) return [];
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
        ...(isGuess && { isGuess }),
      };
      return [ask({ ...link, pageNumber: counted, purpose: 'continue', trail })]
        .flat()
        .map((id) => ({ id, pageNumber }));
    });
  }
}
