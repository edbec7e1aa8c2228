import { existsSync } from 'node:fs';
import type { Database } from 'better-sqlite3';
import { checkDatabase, draftDatabase, openDatabase } from './database.js';

export interface RuleVersion {
  version: number;
  /** Null if the rule was deleted. */
  text: string | null;
  savedAt: string;
  /** `file`: someone changed the file itself. */
  origin: 'api' | 'file';
}

type StoredRun = { id: number; rule: string; status: string };

/** A server's rule versions, runs and schedules. Each change is on the disk when its method returns. */
export class WorkbenchStore<Run extends StoredRun = StoredRun, Schedule = unknown> {
  private readonly db: Database;

  constructor(path: string) {
    if (!existsSync(path)) draftDatabase(path, 'workbench').finish();
    checkDatabase(path, true);
    this.db = openDatabase(path, 'workbench');
    this.db.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL');
  }

  /** Of every rule that there has ever been. */
  latestVersions(): (RuleVersion & { rule: string })[] {
    const sql = 'SELECT rule, max(version) AS version, text, savedAt, origin FROM versions GROUP BY rule';
    return this.db.prepare<[], RuleVersion & { rule: string }>(sql).all();
  }

  /** Newest first. */
  versionsOf(rule: string): Omit<RuleVersion, 'text'>[] {
    const sql = 'SELECT version, savedAt, origin FROM versions WHERE rule = ? AND text NOT NULL ORDER BY version DESC';
    return this.db.prepare<[string], RuleVersion>(sql).all(rule);
  }

  version(rule: string, version: number): RuleVersion | undefined {
    const sql = 'SELECT version, text, savedAt, origin FROM versions WHERE rule = ? AND version = ?';
    return this.db.prepare<[string, number], RuleVersion>(sql).get(rule, version);
  }

  addVersion(rule: string, { version, text, savedAt, origin }: RuleVersion): void {
    this.db.prepare('INSERT INTO versions VALUES (?, ?, ?, ?, ?)').run(rule, version, text, savedAt, origin);
  }

  /** Gives its id. */
  addRun(run: Omit<Run, 'id'>): number {
    const insert = this.db.prepare('INSERT INTO runs (rule, status, info) VALUES (?, ?, ?)');
    return Number(insert.run(run.rule, run.status, JSON.stringify(run)).lastInsertRowid);
  }

  putRun(run: Run): void {
    this.db.prepare('UPDATE runs SET status = ?, info = ? WHERE id = ?').run(run.status, JSON.stringify(run), run.id);
  }

  removeRun(id: number): void {
    this.db.prepare('DELETE FROM runs WHERE id = ?').run(id);
  }

  /** Oldest first. */
  runs(): Run[] {
    const rows = this.db.prepare<[], { id: number; info: string }>('SELECT id, info FROM runs ORDER BY id').all();
    return rows.map(({ id, info }) => ({ ...JSON.parse(info), id }));
  }

  schedules(): [rule: string, schedule: Schedule][] {
    const rows = this.db.prepare<[], { rule: string; info: string }>('SELECT rule, info FROM schedules').all();
    return rows.map(({ rule, info }) => [rule, JSON.parse(info)]);
  }

  putSchedule(rule: string, schedule: Schedule): void {
    this.db.prepare('INSERT OR REPLACE INTO schedules VALUES (?, ?)').run(rule, JSON.stringify(schedule));
  }

  removeSchedule(rule: string): void {
    this.db.prepare('DELETE FROM schedules WHERE rule = ?').run(rule);
  }

  close(): void {
    this.db.close();
  }
}
