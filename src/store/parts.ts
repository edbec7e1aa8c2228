import type { Database } from 'better-sqlite3';
import type { Flaw } from '../extract/context.js';
import type { Log } from './log.js';

/** Stands, among further pages, for the record's first page. */
export const FIRST_PAGE = 0;
/** Stands for a page or file that was needed but could not be asked for. */
export const UNREACHABLE = -1;

/** How a page hangs together with others, by the ids of their requests. */
export interface Outline {
  rows?: { type: string; merges: number[][]; missing?: Flaw[] | undefined }[];
  further?: { id: number; pageNumber?: number | undefined }[];
  mostPages?: number;
  files?: number[];
  contentHash?: string | undefined;
  isSlight?: boolean;
  /** It redirected to a page that another request has. */
  sameAs?: number;
  hasFailed?: true;
  /** A merged page that gave 404 or 410. */
  isMissing?: boolean;
  /** For a download; absent if it was cancelled. */
  file?: { path: string; shown?: string | undefined };
}

/** What a request gave that records may need. `body` holds its rows' fields, packed. */
export interface Part {
  outline: Outline;
  body: string;
}

/** A record that waits for parts. */
export interface Draft extends Part {
  /** `page` and `alias`: the keys of its page, and of what redirected to that. `self`: the key of that page as a merge, if it may be one. */
  origin: {
    url: string;
    row: number;
    request: number;
    page: string;
    alias: string | null;
    self: string | undefined;
    /** Of the rule that read its page. */
    version: string;
  };
}

/** Half-built records, the parts that they are built of, and which needs which. */
export class PartTable {
  private readonly sql;
  private lastDraftId: number;
  /** A part is mostly wanted right after it has come. */
  private latest: { request: number; part: Part } | undefined;

  constructor(
    db: Database,
    private readonly log: Log,
  ) {
    this.sql = {
      addPart: db.prepare('INSERT OR REPLACE INTO parts VALUES (?, ?, ?, ?)'),
      outline: db.prepare('SELECT outline FROM parts WHERE request = ?').pluck(),
      part: db.prepare('SELECT outline, start, end FROM parts WHERE request = ?').raw(),
      addDraft: db.prepare('INSERT INTO drafts VALUES (?, ?, ?, ?)'),
      draft: db.prepare('SELECT outline, body FROM drafts WHERE id = ?').raw(),
      setWaits: db.prepare('UPDATE drafts SET waits = ? WHERE id = ?'),
      removeDraft: db.prepare('DELETE FROM drafts WHERE id = ?'),
      ready: db.prepare('SELECT id FROM drafts WHERE waits = 0').pluck(),
      addNeed: db.prepare('INSERT OR IGNORE INTO needs VALUES (?, ?)'),
      waitingFor: db.prepare('SELECT id, waits FROM needs JOIN drafts ON id = draft WHERE request = ?').raw(),
      addResponse: db.prepare('INSERT OR REPLACE INTO responses VALUES (?, ?)'),
      response: db.prepare('SELECT response FROM responses WHERE request = ?').pluck(),
    };
    // A finished draft is gone, but its id must not be used again.
    const last = 'SELECT max(coalesce((SELECT max(draft) FROM needs), 0), coalesce((SELECT max(id) FROM drafts), 0))';
    this.lastDraftId = db.prepare(last).pluck().get() as number;
  }

  addPart(request: number, { outline, body }: Part): void {
    const start = this.log.size;
    this.log.append(body);
    this.sql.addPart.run(request, JSON.stringify(outline), start, this.log.size);
    this.latest = { request, part: { outline, body } };
  }

  /** Undefined until the request has ended. */
  outlineOf(request: number): Outline | undefined {
    const json = this.sql.outline.get(request) as string | undefined;
    return json === undefined ? undefined : JSON.parse(json);
  }

  partOf(request: number): Part {
    if (this.latest?.request === request) return this.latest.part;
    const [outline, start, end] = this.sql.part.get(request) as [string, number, number];
    return { outline: JSON.parse(outline), body: this.log.read(start, end).toString() };
  }

  nextDraftId(): number {
    return ++this.lastDraftId;
  }

  /** `waits`: how many of the requests that it needs have not ended. */
  addDraft(id: number, waits: number, { origin, outline, body }: Draft): void {
    this.sql.addDraft.run(id, waits, JSON.stringify([origin, outline]), body);
  }

  draft(id: number): Draft {
    const [json, body] = this.sql.draft.get(id) as [string, string];
    const [origin, outline] = JSON.parse(json);
    return { origin, outline, body };
  }

  setWaits(id: number, waits: number): void {
    this.sql.setWaits.run(waits, id);
  }

  removeDraft(id: number): void {
    this.sql.removeDraft.run(id);
  }

  readyDrafts(): number[] {
    return this.sql.ready.all() as number[];
  }

  /** Gives false if the draft was known to need it, which is what cuts cycles. */
  addNeed(request: number, draft: number): boolean {
    return this.sql.addNeed.run(request, draft).changes > 0;
  }

  waitingFor(request: number): [draft: number, waits: number][] {
    return this.sql.waitingFor.all(request) as [number, number][];
  }

  addResponse(request: number, response: unknown): void {
    this.sql.addResponse.run(request, JSON.stringify(response));
  }

  responseOf<Response>(request: number): Response {
    return JSON.parse(this.sql.response.get(request) as string);
  }
}
