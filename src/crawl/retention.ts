import type { Entry, Standing } from '../store/ledger.js';
import { BY_CONTENT, BY_PAGE } from '../store/records.js';
import type { Fate } from '../store/requests.js';
import { kindOf } from './content.js';
import type { Pass, PassInfo } from './history.js';
import { LIST_AT_LIMIT, LIST_BROKEN, LIST_KNOWN, PAST_PAGE_LIMIT, tallyOf } from './tally.js';

/** Whether a limit kept the pass from part of the site. */
export function isLimited({ info, store }: Pass): boolean {
  const { listEnds, skipped } = tallyOf(store);
  const isCut = [...listEnds, ...skipped].some(({ cause }) => cause === LIST_AT_LIMIT || cause === PAST_PAGE_LIMIT);
  return isCut || info.isEdited === true || info.limit !== undefined || store.facts.get('isCrawled') === undefined;
}

export const stoppedAtKnown = ({ store }: Pass) => tallyOf(store).listEnds.some(({ cause }) => cause === LIST_KNOWN);

/** Decides what becomes of a record that the last good pass had and this one has not found. A failure is never a deletion. */
export class Retention {
  readonly stoppedAtKnown: boolean;
  private readonly isLimited: boolean;
  private readonly hasFailures: boolean;
  private latest: { page: string; fate: Fate | undefined } | undefined;

  constructor(
    private readonly pass: Pass,
    private readonly baseline: PassInfo | undefined,
  ) {
    const { pagesFailed, deadLinks, listEnds } = tallyOf(pass.store);
    this.hasFailures = pagesFailed > deadLinks || listEnds.some(({ cause }) => cause === LIST_BROKEN);
    this.isLimited = isLimited(pass);
    this.stoppedAtKnown = stoppedAtKnown(pass);
  }

  /** `isOffItsPage`: it is known not to have moved to another page. */
  standingOf(record: Entry, isOffItsPage: boolean): Exclude<Standing, 'found'> {
    const { fingerprints, shape, limit } = this.pass.info;
    // Other vars stand for another part of the site, in which it was not looked for.
    if (record.vars !== fingerprints.vars || !shape.tables.some(({ name }) => name === record.table))
      return record.standing === 'stray' ? 'stray' : 'aside';
    const { page, alias } = record;
    const kind = kindOf(record);
    const fate = this.fateOf(page) ?? (kind === BY_PAGE && alias !== null ? this.fateOf(alias) : undefined);
    const isInDoubt =
      fate === 'skipped' || [page, alias].some((key) => key !== null && this.pass.store.doubts.has(key));
    const isWhole = !(this.hasFailures || this.isLimited || this.stoppedAtKnown);
    if (fate === 'missing' || (isWhole && !isInDoubt)) return 'gone';
    if (record.standing === 'stray') return 'stray';
    if (record.standing === 'aside' || limit !== undefined) return 'aside';
    if (this.stoppedAtKnown) return isOffItsPage ? 'aside' : 'kept';
    if (fate === 'failed') return fingerprints.reading === this.baseline?.fingerprints.reading ? 'kept' : 'aside';
    // With no key, what its page now gives may be the same record with other values.
    if (isInDoubt || (fate === 'read' && (kind === BY_PAGE || kind === BY_CONTENT))) return 'aside';
    return this.hasFailures && !this.isLimited && fingerprints.crawl === this.baseline?.fingerprints.crawl
      ? 'kept'
      : 'aside';
  }

  /** What became of the page in this pass, if it was asked for. */
  private fateOf(page: string): Fate | undefined {
    if (this.latest?.page !== page) {
      const fates = this.pass.store.queries
        .byResource(page)
        .filter(({ wantedAs, target }) => /^(?:$| as )/.test(wantedAs) && target.purpose === undefined)
        .map(({ fate }) => fate);
      this.latest = {
        page,
        fate: (['failed', 'skipped', 'read', 'missing'] as const).find((fate) => fates.includes(fate)),
      };
    }
    return this.latest.fate;
  }
}
