import { layoutsOf, type Plan, typeNamed } from '../extract/plan.js';
import type { Json } from '../page/json.js';
import { BY_CONTENT, BY_PAGE, type RecordLabel } from '../store/records.js';
import type { OutcomeRecord } from '../visit/messages.js';
import { fieldsOf, findMoved, identityOf } from './content.js';
import type { Baseline, Pass } from './history.js';
import { countRecord, type Tally } from './tally.js';

/** Where a record comes from. */
export interface Origin {
  /** The key of the page that it began on. */
  page: string;
  alias: RecordLabel['alias'];
  /** Of the rule that read that page. */
  version: string;
  /** The address of the page that should have given a field. */
  urlFor(field: string): string;
  /** For a record of several requests: a hash of what its own page gave. */
  rowHash?(): string;
  isIncomplete?: boolean;
  /** What it lacks will not come back, so an earlier whole version takes what its own page now says. */
  mayUpdate?: boolean;
}

/** Stores each record once: once for its key, or else once for its row of its page. */
export class Recorder {
  /** With named types, one page can be asked for in two ways that both give the same type's records. */
  private mayReadPagesTwice = false;
  /** The types whose records are each the only one of their page. */
  private wholePages = new Set<string>();

  constructor(
    private plan: Plan,
    private readonly pass: Pass,
    private readonly baseline: Baseline | undefined,
    private readonly tally: Tally,
  ) {
    this.adopt(plan);
  }

  adopt(plan: Plan): void {
    this.plan = plan;
    this.mayReadPagesTwice = plan.selectable.length > 0 || plan.layouts.size > 0;
    const types = [plan.top, ...plan.types.values()];
    const inRows = new Set(types.flatMap((type) => (type.rows ? layoutsOf(type) : [])));
    this.wholePages = new Set(types.filter((type) => !inRows.has(type)).map(({ name }) => name));
  }

  get isFull(): boolean {
    const { info, store } = this.pass;
    return info.limit !== undefined && store.records.count >= info.limit;
  }

  isRowOfMany(type: string): boolean {
    return !this.wholePages.has(type);
  }

  add(record: OutcomeRecord, origin: Origin): void {
    if (this.isFull) return;
    const { type, line, key, row } = record;
    const { page, alias } = origin;
    const table = typeNamed(this.plan, type).table as string;
    const knownBy = key ?? (this.wholePages.has(type) ? BY_PAGE : BY_CONTENT + (origin.rowHash?.() ?? ''));
    const label = { table, page, alias, knownBy };
    const earlier = origin.isIncomplete ? this.earlierWhole(label) : undefined;
    const whole = earlier && origin.mayUpdate ? this.updated(earlier, record) : earlier;
    const rowIdentity = this.mayReadPagesTwice ? `${page} ${type} ${row}` : null;
    record.span = this.pass.store.records.add(
      key === undefined ? rowIdentity : `${table} ${key}`,
      whole ?? line,
      label,
    );
    if (record.span === undefined) {
      if (key !== undefined) this.tally.keyCollisions++;
      return;
    }
    this.pass.store.versions.note(record.span[0], origin.version);
    countRecord(this.tally, record, origin.urlFor);
    if (whole) this.tally.keptWhole++;
    else if (origin.isIncomplete) this.tally.incomplete++;
  }

  private updated(earlier: Buffer, { type, line }: OutcomeRecord): string {
    const { columns, merged } = typeNamed(this.plan, type);
    const [fields, fresh] = [fieldsOf(earlier), fieldsOf(line)];
    const isMerged = (name: string) => merged.some(({ own }) => own.some((column) => column.name === name));
    for (const { name } of columns) if (!isMerged(name) && name in fresh) fields[name] = fresh[name] as Json;
    return `${JSON.stringify(fields)}\n`;
  }

  /** An incomplete record never replaces a whole one. */
  private earlierWhole(label: RecordLabel): Buffer | undefined {
    const { baseline, pass } = this;
    if (baseline?.info.fingerprints.reading !== pass.info.fingerprints.reading) return undefined;
    const entry = baseline.ledger.find(identityOf(label, String), 1) ?? findMoved(baseline.ledger, label);
    const line =
      entry && entry.standing !== 'gone' && entry.standing !== 'stray' ? baseline.ledger.lineOf(entry) : undefined;
    return line && !fieldsOf(line)._incomplete ? line : undefined;
  }
}
