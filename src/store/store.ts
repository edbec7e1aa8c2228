import { join } from 'node:path';
import type { Database } from 'better-sqlite3';
import { CookieTable } from './cookies.js';
import { Log } from './log.js';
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
  private readonly logs: Log[];
  private readonly readFact;
  private readonly writeFact;
  private readonly totalChanges;
  private committedChanges: unknown;

  constructor(
    private readonly db: Database,
    dir: string,
  ) {
    this.readFact = db.prepare('SELECT value FROM facts WHERE name = ?').pluck();
    this.writeFact = db.prepare('INSERT OR REPLACE INTO facts VALUES (?, ?)');
    this.totalChanges = db.prepare('SELECT total_changes()').pluck();
    const [records, parts] = ['records', 'parts'].map((name) => new Log(db, name, join(dir, `${name}.log`))) as [
      Log,
      Log,
    ];
    this.logs = [records, parts];
    this.requests = new RequestTable(db);
    this.records = new RecordTable(db, records, this.fact<number>('records') ?? 0);
    this.parts = new PartTable(db, parts);
    this.cookies = new CookieTable(db);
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

  /** Makes the next commit cheap, where it would have much to keep. Undefined if there is no need. */
  syncLogs(): Promise<unknown> | undefined {
    const large = this.logs.filter((log) => log.isWorthSyncing);
    return large.length === 0 ? undefined : Promise.all(large.map((log) => log.sync()));
  }

  commit(): void {
    for (const log of this.logs) log.prepareCommit();
    this.setFact('records', this.records.count);
    this.db.exec('COMMIT; BEGIN');
    this.committedChanges = this.totalChanges.get();
    this.records.committed = this.records.count;
    for (const log of this.logs) log.committed = log.size;
  }

  /** Whatever was not committed is dropped. */
  close(): void {
    this.db.close();
    for (const log of this.logs) log.close();
  }
}
