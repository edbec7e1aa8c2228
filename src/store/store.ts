import type { Database } from 'better-sqlite3';
import { CookieTable } from './cookies.js';
import { PartTable } from './parts.js';
import { RecordTable } from './records.js';
import { RequestTable } from './requests.js';

/**
 * One pass's state. A transaction is always open, and is committed only between outcomes,
 * so a page's records, its new requests and its "done" mark reach the disk together or not at all.
 */
export class Store {
  readonly requests: RequestTable;
  readonly records: RecordTable;
  readonly parts: PartTable;
  readonly cookies: CookieTable;
  private readonly readFact;
  private readonly writeFact;
  private readonly totalChanges;
  private committedChanges: unknown;

  constructor(private readonly db: Database) {
    this.requests = new RequestTable(db);
    this.records = new RecordTable(db);
    this.parts = new PartTable(db);
    this.cookies = new CookieTable(db);
    this.readFact = db.prepare('SELECT value FROM facts WHERE name = ?').pluck();
    this.writeFact = db.prepare('INSERT OR REPLACE INTO facts VALUES (?, ?)');
    this.totalChanges = db.prepare('SELECT total_changes()').pluck();
    db.exec('BEGIN');
  }

  fact<T>(name: string): T | undefined {
    const json = this.readFact.get(name) as string | undefined;
    return json === undefined ? undefined : JSON.parse(json);
  }

  setFact(name: string, value: unknown): void {
    this.writeFact.run(name, JSON.stringify(value));
  }

  get hasChanges(): boolean {
    return this.totalChanges.get() !== this.committedChanges;
  }

  commit(): void {
    this.db.exec('COMMIT; BEGIN');
    this.committedChanges = this.totalChanges.get();
    this.records.committed = this.records.count;
  }

  /** Whatever was not committed is dropped. */
  close(): void {
    this.db.close();
  }
}
