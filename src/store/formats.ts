/** The kinds of database in a state folder, the one in a mirror's folder, and the one in a server's. */
export type FileKind = 'catalog' | 'pass' | 'ledger' | 'responses' | 'copy' | 'workbench';

/** What turns each kind of file of the format before into one of this format. */
export type Migration = Partial<Record<FileKind, string>>;

const FACTS = 'CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;';

/** A file's format is the number of these that it has been through. One that has been released must never change. */
export const MIGRATIONS: Migration[] = [
  {
    catalog: `${FACTS}
      CREATE TABLE passes (number INTEGER PRIMARY KEY, info TEXT NOT NULL);`,

    pass: `${FACTS}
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
        links TEXT,               -- JSON, kept only under a depth limit
        visit_start INTEGER,      -- its latest answer, in the log of visits
        visit_end INTEGER
      );
      CREATE INDEX waiting ON requests (host, lane, due) WHERE due IS NOT NULL;

      -- Keys begin with the URL, so a host's keys lie together and inserts stay fast as the table grows.
      CREATE TABLE seen (key TEXT PRIMARY KEY, request INTEGER NOT NULL) WITHOUT ROWID;

      CREATE TABLE list_items (list INTEGER, hash TEXT, PRIMARY KEY (list, hash)) WITHOUT ROWID;
      -- The rows that the next pass will know, kept only for stopAfterKnown.
      CREATE TABLE marks (mark TEXT PRIMARY KEY) WITHOUT ROWID;

      -- Where in the log of records those of each version of the rule begin.
      CREATE TABLE versions (start INTEGER PRIMARY KEY, version TEXT NOT NULL);

      -- The pages that should have given a record, and did not.
      CREATE TABLE doubts (mark TEXT PRIMARY KEY) WITHOUT ROWID;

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
      CREATE TABLE logs (name TEXT PRIMARY KEY, size INTEGER NOT NULL, checksum INTEGER NOT NULL) WITHOUT ROWID;
      CREATE TABLE log_ends (log TEXT NOT NULL, start INTEGER NOT NULL, bytes BLOB NOT NULL);`,

    ledger: `${FACTS}
      CREATE TABLE records (
        seq INTEGER PRIMARY KEY,
        identity TEXT NOT NULL,
        nth INTEGER NOT NULL,     -- tells apart rows with no key that are alike
        "table" TEXT NOT NULL,
        page TEXT NOT NULL,
        alias TEXT,               -- the address that redirected to its page, or the first page merged into it
        standing TEXT NOT NULL,
        change TEXT,
        start INTEGER,            -- in the pass's log of records, if the pass found it
        end INTEGER,
        first_seen INTEGER NOT NULL,
        last_seen INTEGER NOT NULL,
        changed_at INTEGER NOT NULL,
        rule_version TEXT NOT NULL,
        vars TEXT NOT NULL,
        line BLOB                 -- if it was carried over
      );
      CREATE UNIQUE INDEX by_identity ON records (identity, nth);
      CREATE INDEX by_alias ON records (alias) WHERE alias IS NOT NULL;
      CREATE TABLE marks (mark TEXT PRIMARY KEY) WITHOUT ROWID;`,

    responses: `
      CREATE TABLE responses (
        key TEXT NOT NULL UNIQUE,
        pass INTEGER NOT NULL,    -- the last one that had it
        validators TEXT NOT NULL,
        head TEXT NOT NULL,       -- JSON
        body BLOB,                -- gzip
        rendered BLOB
      );`,

    copy: `${FACTS}
      CREATE TABLE entries (
        id INTEGER PRIMARY KEY,
        key TEXT NOT NULL UNIQUE,
        url TEXT NOT NULL,
        path TEXT,                -- null if it leads to another entry
        fold TEXT UNIQUE,         -- the path, as a disk that ignores case has it
        wanted TEXT,              -- the path that it asked for, if it has another
        leadsTo TEXT,             -- the key that it redirects to, or whose file it shares
        version TEXT,             -- of the bytes as served; null for a redirect
        size INTEGER,             -- on disk
        validators TEXT,          -- JSON
        asking TEXT,              -- the fingerprint under which those hold
        source TEXT NOT NULL,     -- the starts that led to it; empty if several sets of them have
        born INTEGER NOT NULL,    -- the editions in which it came, and last changed
        touched INTEGER NOT NULL,
        bearing INTEGER NOT NULL,
        holds INTEGER,            -- a checksum of what its links were written by
        reading TEXT,             -- JSON: how to find its links again
        links TEXT,
        edits TEXT                -- JSON: how to get the bytes as served
      );
      CREATE INDEX leading ON entries (leadsTo) WHERE leadsTo IS NOT NULL;
      CREATE INDEX renamed ON entries (wanted) WHERE wanted IS NOT NULL;
      -- New versions of files, which take their places once their pass has proved good.
      CREATE TABLE waiting (key TEXT PRIMARY KEY, pass TEXT NOT NULL, note TEXT NOT NULL);
      -- What the folder must do to agree with the last commit. With no target, the source is removed.
      CREATE TABLE moves (id INTEGER PRIMARY KEY, source TEXT NOT NULL, target TEXT);
      CREATE TABLE gone (url TEXT PRIMARY KEY, path TEXT NOT NULL) WITHOUT ROWID;
      CREATE TABLE archived (url TEXT PRIMARY KEY, digest TEXT NOT NULL) WITHOUT ROWID;`,

    workbench: `
      CREATE TABLE versions (
        rule TEXT NOT NULL,
        version INTEGER NOT NULL,
        text TEXT,                -- null once the rule is deleted
        savedAt TEXT NOT NULL,
        origin TEXT NOT NULL,     -- api, or file
        PRIMARY KEY (rule, version)
      );
      CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, rule TEXT NOT NULL, status TEXT NOT NULL, info TEXT NOT NULL);
      CREATE INDEX runs_of_rule ON runs (rule);
      CREATE TABLE schedules (rule TEXT PRIMARY KEY, info TEXT NOT NULL);`,
  },
];
