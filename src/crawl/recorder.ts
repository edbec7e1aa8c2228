import { type Plan, typeNamed } from '../extract/plan.js';
import type { RecordTable } from '../store/records.js';
import type { Target } from '../store/requests.js';
import type { OutcomeRecord } from '../visit/messages.js';
import type { Identity } from './identity.js';
import { countRecord, type Tally } from './tally.js';

/** Stores each record once: once for its key, or else once for its row of its page. */
export class Recorder {
  /** With named types, one page can be asked for in two ways that both give the same type's records. */
  private readonly mayReadPagesTwice: boolean;

  constructor(
    private readonly plan: Plan,
    private readonly identity: Identity,
    private readonly table: RecordTable,
    private readonly tally: Tally,
    private readonly limit: number,
  ) {
    this.mayReadPagesTwice = plan.selectable.length > 0 || plan.layouts.size > 0;
  }

  get isFull(): boolean {
    return this.table.count >= this.limit;
  }

  /** What `add` needs to know of a record's page. */
  pageKey(target: Target): string | undefined {
    return this.mayReadPagesTwice ? this.identity.resourceKey(target) : undefined;
  }

  /** Gives true if it was stored. */
  add({ type, line, key, row, unfilled, added }: OutcomeRecord, page: string | undefined): boolean {
    if (this.isFull) return false;
    const table = typeNamed(this.plan, type).table as string;
    const rowIdentity = page === undefined ? null : `${page} ${type} ${row}`;
    const isNew = this.table.add(key === undefined ? rowIdentity : `${table} ${key}`, line);
    if (isNew) countRecord(this.tally, type, unfilled, added);
    else if (key !== undefined) this.tally.keyCollisions++;
    return isNew;
  }
}
