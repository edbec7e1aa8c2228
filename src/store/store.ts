import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Database } from 'better-sqlite3';
import { CookieTable } from './cookies.js';
import { beginWriting, checkDatabase, draftDatabase, endWriting, openDatabase } from './database.js';
import { Facts } from './facts.js';
import { Log } from './log.js';
import { MarkTable } from './marks.js';
import { PartTable } from './parts.js';
import { RecordTable } from './records.js';
import { RefusalLog } from './refusals.js';
import { RequestQueries } from './request-queries.js';
import { RequestTable } from './requests.js';
import { VersionTable } from './versions.js';
import { VisitLog } from './visits.js';

const LOGS = ['records', 'labels', 'parts', 'visits', 'refusals'];
const databaseIn = (dir: string) => join(dir, 'pass.db');

/**
 * One pass's state. While it is written, a transaction is always open, and is committed only between outcomes,
 * so a page's records, its new requests and its "done" mark reach the disk together or not at all.
 */
export class Store {
  readonly facts: Facts;
  readonly requests: RequestTable;
  readonly queries: RequestQueries;
  readonly records: RecordTable;
  readonly versions: VersionTable;
  readonly parts: PartTable;
  readonly visits: VisitLog;
  readonly refusals: RefusalLog;
  readonly marks: MarkTable;
  readonly doubts: MarkTable;
  readonly cookies: CookieTable;
  private readonly logs: Log[];
  private readonly totalChanges;
  private committedChanges: unknown;
  private isWriting = false;

  /** Replaces whatever is in the folder. */
  static create(dir: string): Store {
    rmSync(dir, { recursive: true, force: true });
    mkdirSync(dir, { mode: 0o700 });
    draftDatabase(databaseIn(dir), 'pass').finish();
    return Store.open(dir, false);
  }

  /** For reading, as of now, even beside a running crawl. `isThorough`: look for damage in all of it. */
  static open(dir: string, isThorough: boolean): Store {
    checkDatabase(databaseIn(dir), isThorough, (db) => {
      for (const name of LOGS) {
        const log = new Log(db, name, dir);
        try {
          log.verify();
        } finally {
          log.close();
        }
      }
    });
    return new Store(openDatabase(databaseIn(dir), 'pass'), dir);
  }

  private constructor(
    private readonly db: Database,
    readonly dir: string,
  ) {
    db.exec('BEGIN');
    this.facts = new Facts(db);
    this.totalChanges = db.prepare('SELECT total_changes()').pluck();
    this.logs = LOGS.map((name) => new Log(db, name, dir));
    const [records, labels, parts, visits, refusals] = this.logs as [Log, Log, Log, Log, Log];
    this.requests = new RequestTable(db);
    this.queries = new RequestQueries(db);
    this.records = new RecordTable(db, records, labels, this.facts.get<number>('records') ?? 0);
    this.versions = new VersionTable(db);
    this.parts = new PartTable(db, parts);
    this.visits = new VisitLog(visits, records);
    this.refusals = new RefusalLog(refusals);
    this.marks = new MarkTable(db);
    this.doubts = new MarkTable(db, 'doubts');
    this.cookies = new CookieTable(db);
  }

  beginWriting(): void {
    this.db.exec('COMMIT');
    this.isWriting = true;
    beginWriting(this.db);
    for (const log of this.logs) log.beginWriting();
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
    this.facts.set('records', this.records.count);
    this.db.exec('COMMIT; BEGIN');
    this.committedChanges = this.totalChanges.get();
    this.records.committed = this.records.count;
    for (const log of this.logs) log.committed = log.size;
  }

  /** After a failure, when it will only be read. */
  dropUncommitted(): void {
    if (this.db.inTransaction) this.db.exec('ROLLBACK');
  }

  /** Makes all that is committed outlast a power cut. */
  async seal(): Promise<void> {
    await this.syncLogs();
    this.db.exec('COMMIT; PRAGMA synchronous = FULL; BEGIN');
    this.facts.set('sealedAt', Date.now());
    this.commit();
  }

  /** Whatever was not committed is dropped. */
  close(): void {
    if (this.isWriting) endWriting(this.db);
    else this.db.close();
    for (const log of this.logs) log.close();
  }
}
