import type { Database } from 'better-sqlite3';

export interface StoredRecord {
  id: number;
  table: string;
  /** The record's JSON in UTF-8. JSON Lines output needs no more than these bytes. */
  json: Buffer;
}

const BATCH_BYTES = 1 << 20;

export class RecordTable {
  private readonly insert;
  private readonly range;
  /** Ids run from 1 with no gaps. */
  count: number;
  /** Outputs may read this far. */
  committed: number;

  constructor(db: Database) {
    this.insert = db.prepare('INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?)');
    this.range = db.prepare('SELECT id, "table", CAST(json AS BLOB) AS json FROM records WHERE id > ? AND id <= ?');
    this.count = (db.prepare('SELECT max(id) FROM records').pluck().get() as number | null) ?? 0;
    this.committed = this.count;
  }

  /** Gives false, and stores nothing, if a record of this identity is already there. */
  add(table: string, identity: string | null, json: string): boolean {
    const isNew = this.insert.run(this.count + 1, table, identity, json).changes > 0;
    if (isNew) this.count++;
    return isNew;
  }

  /** The next batch of committed records. Empty if there are none. */
  after(cursor: number): StoredRecord[] {
    const batch: StoredRecord[] = [];
    let bytes = 0;
    for (const record of this.range.iterate(cursor, this.committed) as Iterable<StoredRecord>) {
      batch.push(record);
      bytes += record.json.length + 200;
      if (bytes >= BATCH_BYTES) break;
    }
    return batch;
  }
}
