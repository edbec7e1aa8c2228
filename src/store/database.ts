import { mkdirSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Database } from 'better-sqlite3';
import { fileErrorCause, UsageError } from '../rule/errors.js';
import { Store } from './store.js';

const require = createRequire(import.meta.url);

const FORMAT_VERSION = 1;

const SCHEMA = `
  CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

  CREATE TABLE requests (
    id INTEGER PRIMARY KEY,
    host TEXT NOT NULL,
    lane INTEGER NOT NULL,    -- 0 a redirect, 1 a part of a record, 2 a page
    url TEXT NOT NULL,
    details TEXT,             -- JSON: method, body, type, place in a list, redirects
    depth INTEGER NOT NULL,
    parent INTEGER,           -- the request whose page had the link; null for a start
    due REAL,                 -- when it may be sent; null once it has ended
    attempts INTEGER NOT NULL DEFAULT 0,
    fate TEXT,
    note TEXT,
    links TEXT                -- JSON, kept only under a depth limit
  );
  CREATE INDEX waiting ON requests (host, lane, due) WHERE due IS NOT NULL;

  -- Keys begin with the URL, so a host's keys lie together and inserts stay fast as the table grows.
  CREATE TABLE seen (key TEXT PRIMARY KEY, request INTEGER NOT NULL) WITHOUT ROWID;

  CREATE TABLE list_items (list INTEGER, hash TEXT, PRIMARY KEY (list, hash)) WITHOUT ROWID;

  -- What a merged page, a further page or a download gave. A row is there once its request has ended.
  -- Its fields are in the log of parts.
  CREATE TABLE parts (request INTEGER PRIMARY KEY, outline TEXT NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL);
  -- Records that wait for parts.
  CREATE TABLE drafts (id INTEGER PRIMARY KEY, waits INTEGER NOT NULL, outline TEXT NOT NULL, body TEXT NOT NULL);
  CREATE TABLE needs (request INTEGER, draft INTEGER, PRIMARY KEY (request, draft)) WITHOUT ROWID;
  -- The pages on which drafts began, kept only for a plugin's processRecord.
  CREATE TABLE responses (request INTEGER PRIMARY KEY, response TEXT NOT NULL);

  CREATE TABLE cookies (site TEXT PRIMARY KEY, jar TEXT NOT NULL);

  CREATE TABLE identities (identity TEXT PRIMARY KEY) WITHOUT ROWID;

  -- The files beside the database: how long each is, and the end that the disk may not have yet.
  CREATE TABLE logs (name TEXT PRIMARY KEY, size INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE log_ends (log TEXT NOT NULL, start INTEGER NOT NULL, bytes BLOB NOT NULL);

  PRAGMA user_version = ${FORMAT_VERSION};
`;

/** A state folder, held by this process alone. */
export class StateFolder {
  private readonly lock: Database;
  private readonly path: string;

  constructor(readonly dir: string) {
    this.path = join(dir, 'state.db');
    try {
      // It holds the cookies of a session.
      mkdirSync(dir, { recursive: true, mode: 0o700 });
      // SQLite's own file lock ends with the process, however that ends.
      this.lock = connect(join(dir, 'lock'));
    } catch (error) {
      throw new UsageError(`cannot keep state in ${dir}: ${fileErrorCause(error)}`);
    }
    try {
      this.lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    } catch {
      this.lock.close();
      throw new UsageError(`another run is using ${dir}; wait for it, or give this one its own --state`);
    }
  }

  open(): Store {
    const db = connect(this.path);
    try {
      const version = db.pragma('user_version', { simple: true });
      if (version !== 0 && version !== FORMAT_VERSION)
        throw new Error(`it is in format ${version}, from a newer Windrow`);
      // NORMAL survives a killed process whole. A power cut may lose the last commits, whose pages are then fetched again.
      db.exec('PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL');
      if (version === 0) db.exec(`BEGIN; ${SCHEMA} COMMIT`);
      return new Store(db, this.dir);
    } catch (error) {
      db.close();
      throw new UsageError(`cannot use ${this.path}: ${(error as Error).message}; --fresh discards it`);
    }
  }

  /** The database must be closed. Its journal goes first, so that it can never be applied to a new file. */
  erase(): void {
    for (const ending of ['-wal', '-shm', '']) rmSync(this.path + ending, { force: true });
  }

  release(): void {
    this.lock.close();
  }
}

function connect(path: string): Database {
  const Sqlite = require('better-sqlite3') as typeof import('better-sqlite3');
  return new Sqlite(path, { timeout: 0 });
}

/** A full or failing disk, as opposed to a fault in Windrow. */
export function isDiskError(error: unknown): boolean {
  return /^SQLITE_(?:FULL|IOERR|CANTOPEN|READONLY)|^E(?:NOSPC|DQUOT|FBIG|IO|ROFS)$/.test(
    (error as { code?: string }).code ?? '',
  );
}
