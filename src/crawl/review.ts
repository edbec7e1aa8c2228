// Sets a pass beside the last good one: what is new, what has changed, what stays and what is gone.
import { setImmediate as yieldToEvents } from 'node:timers/promises';
import type { Entry, Ledger, StoredEntry } from '../store/ledger.js';
import { BY_CONTENT, type RecordLabel } from '../store/records.js';
import { contentHash, fieldsOf, findMoved, identityOf, kindOf } from './content.js';
import type { Baseline, Pass } from './history.js';
import { Retention } from './retention.js';
import { tallyOf } from './tally.js';

export interface Changes {
  new: number;
  changed: number;
  gone: number;
}

/** What a ledger adds up to. */
export interface Review {
  changes: Changes;
  /** By table, the records that are output though the pass did not find them. */
  kept: [table: string, count: number][];
  /** Records that it neither found nor outputs, but cannot call gone. */
  aside: number;
  /** The fields that plugins added, to any record that it has. */
  addedFields: string[];
}

export interface Earlier {
  baseline: Baseline | undefined;
  /** Of later passes whose changes a target may have had. What they said and is no longer so must be set right. */
  strays: Ledger[];
}

/** A table that missed some passes still learns of a record that went within this time. */
const GONE_REMEMBERED_MS = 30 * 24 * 3_600_000;
const RECORDS_AT_ONCE = 2_000;

export const reviewOf = (ledger: Ledger) => ledger.facts.get('review') as Review;

/** Fills the pass's ledger. Rejects if the signal stops it. */
export async function review(
  pass: Pass,
  ledger: Ledger,
  { baseline, strays }: Earlier,
  isTrial: boolean,
  signal: AbortSignal,
): Promise<void> {
  const reviewer = new Reviewer(pass, ledger, baseline, strays);
  let count = 0;
  for (const work of isTrial
    ? [reviewer.found()]
    : [reviewer.found(), reviewer.notFound(), reviewer.notFoundStrays()]) {
    for (const _record of work) {
      if (++count % RECORDS_AT_ONCE > 0) continue;
      await yieldToEvents();
      signal.throwIfAborted();
    }
  }
  reviewer.sumUp();
}

/** Each generator does one record a turn. */
class Reviewer {
  private readonly changes: Changes = { new: 0, changed: 0, gone: 0 };
  private readonly kept = new Map<string, number>();
  private aside = 0;
  private readonly retention: Retention;
  /** A byte for each of the baseline's entries. */
  private readonly isFound: Uint8Array;

  constructor(
    private readonly pass: Pass,
    private readonly ledger: Ledger,
    private readonly baseline: Baseline | undefined,
    private readonly strays: Ledger[],
  ) {
    this.retention = new Retention(pass, baseline?.info);
    this.isFound = new Uint8Array((baseline?.ledger.size ?? 0) + 1);
  }

  *found(): Generator<void> {
    const { info, store } = this.pass;
    const now = info.startedAt;
    for (const { label, span } of store.records.all()) {
      const line = () => store.records.log.read(...span);
      const { identity, nth, alias, before } = this.identify(label, line);
      if (before) this.isFound[before.seq] = 1;
      const isNew = !before || before.standing === 'gone' || before.standing === 'stray';
      const change = isNew ? 'new' : this.differs(before, line()) ? 'changed' : this.strayChange(identity, nth);
      if (change) this.changes[change]++;
      const [firstSeen, changedAt] = [before?.firstSeen ?? now, before && !change ? before.changedAt : now];
      const { table, page } = label;
      const entry: Entry = {
        identity,
        nth,
        table,
        page,
        alias,
        standing: 'found',
        change,
        firstSeen,
        lastSeen: now,
        changedAt,
        ruleVersion: store.versions.at(span[0]).version,
        vars: info.fingerprints.vars,
      };
      yield this.ledger.add(entry, span);
    }
  }

  *notFound(): Generator<void> {
    const { baseline, ledger } = this;
    if (baseline === undefined) return;
    const now = this.pass.info.startedAt;
    for (const before of baseline.ledger.entries('all')) {
      yield;
      if (this.isFound[before.seq]) continue;
      if (before.standing === 'gone') {
        if (now - before.changedAt < GONE_REMEMBERED_MS) ledger.add({ ...before, change: null }, null);
        continue;
      }
      this.carry(before, baseline.ledger, this.isSurrounded(before));
    }
  }

  *notFoundStrays(): Generator<void> {
    for (const stray of this.strays) {
      for (const entry of stray.entries('changes')) {
        yield;
        if (entry.change === 'new' && !this.ledger.find(entry.identity, entry.nth))
          this.carry({ ...entry, standing: 'stray' }, stray, false);
      }
    }
  }

  sumUp(): void {
    const { pass, ledger, baseline, changes, kept, aside } = this;
    ledger.marks.addAll(pass.store.marks);
    if (baseline && this.retention.stoppedAtKnown) ledger.marks.addAll(baseline.ledger.marks);
    const earlierFields = baseline && kept.size + changes.gone + aside > 0 ? reviewOf(baseline.ledger).addedFields : [];
    const addedFields = [...new Set([...tallyOf(pass.store).addedFields, ...earlierFields])];
    ledger.facts.set('review', { changes, kept: [...kept], aside, addedFields } satisfies Review);
  }

  private carry(entry: StoredEntry, from: Ledger, isOffItsPage: boolean): void {
    const standing = this.retention.standingOf(entry, isOffItsPage);
    if (standing === 'kept') this.kept.set(entry.table, (this.kept.get(entry.table) ?? 0) + 1);
    else if (standing === 'gone') this.changes.gone++;
    else this.aside++;
    const ending = standing === 'gone' ? { change: standing, changedAt: this.pass.info.startedAt } : { change: null };
    this.ledger.add({ ...entry, standing, ...ending }, this.withTableMark(entry, from.lineOf(entry)));
  }

  private strayChange(identity: string, nth: number): 'changed' | null {
    return this.strays.some((stray) => stray.find(identity, nth)?.change) ? 'changed' : null;
  }

  private identify(label: RecordLabel, line: () => Buffer) {
    const earlier = this.baseline?.ledger;
    const identity = identityOf(label, () => contentHash(fieldsOf(line()), this.pass.info.ignored));
    const nth = this.ledger.countOf(identity) + 1;
    const before = earlier?.find(identity, nth);
    const moved = earlier && !before ? findMoved(earlier, label) : undefined;
    if (moved === undefined || this.isFound[moved.seq]) return { identity, nth, alias: label.alias, before };
    return { identity: moved.identity, nth: moved.nth, alias: label.alias ?? label.page, before: moved };
  }

  /** Whether the rows on both sides of a row with no key were found. Then it has not been pushed on to a page that was not read. */
  private isSurrounded(entry: StoredEntry): boolean {
    const { ledger, info } = this.baseline as Baseline;
    const { seq, page } = entry;
    // Records that wait for other pages are not stored in the order of their rows.
    if (kindOf(entry) !== BY_CONTENT || info.shape.marks.includes('_incomplete') || !this.isFound[seq + 1])
      return false;
    return ledger.pageAt(seq + 1) === page && (this.isFound[seq - 1] === 1 || ledger.pageAt(seq - 1) !== page);
  }

  private differs(before: StoredEntry, line: Buffer): boolean {
    const earlier = (this.baseline as Baseline).ledger.lineOf(before);
    const hashOf = (text: Buffer) => contentHash(fieldsOf(text), this.pass.info.ignored);
    return !earlier.equals(line) && hashOf(earlier) !== hashOf(line);
  }

  /** The rule may have gained or lost a second table since the record was made. */
  private withTableMark({ table }: Entry, line: Buffer): Buffer {
    const isMixed = ({ info }: Pass) => info.shape.marks.includes('_table');
    if (isMixed(this.pass) === isMixed(this.baseline ?? this.pass)) return line;
    return Buffer.from(`${JSON.stringify({ ...fieldsOf(line), _table: isMixed(this.pass) ? table : undefined })}\n`);
  }
}
