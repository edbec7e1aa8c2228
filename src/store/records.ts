import type { Database } from 'better-sqlite3';

export interface RecordBatch {
  count: number;
  /** JSON Lines in UTF-8, as they are output. */
  lines: Buffer;
}

const BATCH_RECORDS = 1_000;
const BATCH_BYTES = 512 << 10;

export class RecordTable {
  private readonly insert;
  private readonly sizes;
  private readonly lines;
  /** Ids run from 1 with no gaps. */
  count: number;
  /** Outputs may read this far. */
  committed: number;

  constructor(db: Database) {
    this.insert = db.prepare('INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?)');
    const range = 'FROM records WHERE id > ? AND id <= ?';
    this.sizes = db.prepare(`SELECT octet_length(line) ${range} ORDER BY id`).pluck();
    // One buffer for a batch: making one for each record costs more than storing it did.
    this.lines = db.prepare(`SELECT CAST(group_concat(line, '') AS BLOB) ${range}`).pluck();
    this.count = (db.prepare('SELECT max(id) FROM records').pluck().get() as number | null) ?? 0;
    this.committed = this.count;
  }

  /** Gives false, and stores nothing, if a record of this identity is already there. */
  add(table: string, identity: string | null, line: string): boolean {
    const isNew = this.insert.run(this.count + 1, table, identity, line).changes > 0;
    if (isNew) this.count++;
    return isNew;
  }

  /** The next committed records after the first `cursor`. There must be some. */
  after(cursor: number): RecordBatch {
    const sizes = this.sizes.all(cursor, Math.min(cursor + BATCH_RECORDS, this.committed)) as number[];
    let count = 0;
    for (let bytes = 0; count < sizes.length && bytes < BATCH_BYTES; count++) bytes += sizes[count] as number;
    return { count, lines: this.lines.get(cursor, cursor + count) as Buffer };
  }
}
