import { contentHash, digest, fieldsOf } from '../crawl/content.js';
import type { Pass } from '../crawl/history.js';
import { reviewOf } from '../crawl/review.js';
import { tallyOf } from '../crawl/tally.js';
import type { Fields } from '../extract/context.js';
import { type RecordShape, VERSION_MARK } from '../extract/shape.js';
import type { Ledger, StoredEntry } from '../store/ledger.js';
import type { Source } from './publisher.js';
import type { DeliveredRecord, GoneRecord } from './sink.js';

const BATCH_BYTES = 512 << 10;
/** The `}` and the line break. */
const LINE_END_BYTES = 2;

const idOf = ({ identity, nth }: StoredEntry) => digest(`${identity}\t${nth}`);

/** Its hashes are made only when they are asked for: a table's first look at the records needs none. */
class LedgerRecord implements DeliveredRecord {
  readonly table: string;
  readonly fields: Fields;
  readonly firstSeen: number;
  readonly lastSeen: number;
  readonly changedAt: number;
  readonly ruleVersion: string;

  constructor(
    private readonly entry: StoredEntry,
    line: Buffer,
    private readonly ignored: string[],
  ) {
    this.fields = fieldsOf(line);
    ({
      table: this.table,
      firstSeen: this.firstSeen,
      lastSeen: this.lastSeen,
      changedAt: this.changedAt,
      ruleVersion: this.ruleVersion,
    } = entry);
  }

  get id(): string {
    return idOf(this.entry);
  }

  get hash(): string {
    return contentHash(this.fields, this.ignored);
  }
}

function stamped({ info }: Pass, lines: Buffer, version: string): Buffer {
  if (!info.shape.marks.includes(VERSION_MARK)) return lines;
  return Buffer.from(lines.toString('latin1').replaceAll('}\n', `,"${VERSION_MARK}":"${version}"}\n`), 'latin1');
}

/** The records that a pass has found and committed so far. */
export function foundIn(pass: Pass): Source {
  const { records, versions } = pass.store;
  return {
    get committed() {
      return records.log.committed;
    },
    read(cursor) {
      const { version, end } = versions.at(cursor);
      const lines = records.log.linesFrom(cursor, end);
      return [stamped(pass, lines, version), cursor + lines.length];
    },
  };
}

/** A pass as its outputs get it. With no ledger, it is just the records that the pass found. */
export class Edition {
  readonly addedFields: string[];

  constructor(
    private readonly pass: Pass,
    private readonly ledger: Ledger | undefined,
    private readonly isChangesOnly: boolean,
  ) {
    this.addedFields = (ledger ? reviewOf(ledger) : tallyOf(pass.store)).addedFields;
  }

  /** Two editions with the same name have the same lines. */
  get name(): string {
    const { info, store } = this.pass;
    return JSON.stringify([
      info.number,
      store.records.log.committed,
      this.isChangesOnly,
      this.ledger && reviewOf(this.ledger),
    ]);
  }

  get shape(): RecordShape {
    const { shape } = this.pass.info;
    const tables = shape.tables.map(({ name, fields }) => {
      const added = this.addedFields.filter((field) => !fields.some((own) => own.name === field));
      return { name, fields: [...fields, ...added.map((field) => ({ name: field, kind: 'any' as const }))] };
    });
    return { ...shape, tables };
  }

  *lines(): Generator<Buffer> {
    const source = foundIn(this.pass);
    for (let cursor = 0; !this.isChangesOnly && cursor < source.committed; ) {
      const [lines, next] = source.read(cursor);
      cursor = next;
      yield lines;
    }
    yield* this.linesAfterLog();
  }

  /** What could not go out while the crawl ran. */
  *linesAfterLog(): Generator<Buffer> {
    const { ledger, isChangesOnly } = this;
    if (ledger === undefined) return;
    let [batch, bytes] = [[] as Buffer[], 0];
    for (const entry of ledger.entries(isChangesOnly ? 'changes' : 'kept')) {
      const line = stamped(this.pass, ledger.lineOf(entry), entry.ruleVersion);
      if (isChangesOnly) batch.push(line.subarray(0, -LINE_END_BYTES), Buffer.from(`,"_change":"${entry.change}"}\n`));
      else batch.push(line);
      bytes += line.length;
      if (bytes < BATCH_BYTES) continue;
      yield Buffer.concat(batch);
      [batch, bytes] = [[], 0];
    }
    if (bytes > 0) yield Buffer.concat(batch);
  }

  *records(): Generator<DeliveredRecord> {
    const ledger = this.ledger as Ledger;
    for (const entry of ledger.entries('current'))
      yield new LedgerRecord(entry, ledger.lineOf(entry), this.pass.info.ignored);
  }

  *gone(): Generator<GoneRecord> {
    const tables = new Set(this.pass.info.shape.tables.map(({ name }) => name));
    for (const entry of (this.ledger as Ledger).entries('gone'))
      if (tables.has(entry.table)) yield { table: entry.table, id: idOf(entry), goneAt: entry.changedAt };
  }
}
