// What passes between the coordinator and `visit`. All of it is plain data, so it can cross threads and machines.
import type { Flaw, ListPosition } from '../extract/context.js';
import type { Continuation } from '../extract/continuation.js';
import type { FileOrder } from '../extract/file-tokens.js';
import type { Listing, NextLink } from '../extract/paging.js';
import type { Link } from '../extract/request-template.js';
import type { Sitemap } from '../extract/sitemap.js';
import type { BrowserCookie } from '../fetch/browser/renderer.js';
import type { Failure } from '../fetch/failure.js';
import type { Reach } from '../fetch/http.js';
import type { Vars } from '../rule/schema.js';
import type { PluginResponse, Role } from './plugins/types.js';

/** What a response is wanted for, other than records and links of its own. */
export type Purpose = 'merge' | 'continue' | 'download' | 'sitemap' | 'login' | 'robots' | 'rule' | CopyPurpose;

/** For a mirror: what a page needs, and a page that the rule's own links do not lead to. */
export type CopyPurpose = 'asset' | 'copy';

/** What is asked for. */
export interface Order extends Link {
  purpose?: Purpose;
  /** Its place in a paged list, from the second page on. */
  position?: ListPosition;
  file?: FileOrder;
  /** The first record that waits for it. */
  recordId?: number;
  /** What was asked for before the first redirect. `url` is the latest hop. */
  asked?: Link;
  /** What a mirror knows of the link. The engine only carries it. */
  need?: object;
}

export interface Request extends Order {
  id: number;
  /** Whether the rule names the host, which may then be sent secrets. */
  isTrusted: boolean;
  reach: Reach;
  /** It shares a host's slot with the request before it in its batch, and waits for the answer to that. */
  follows?: true;
  /** Its host's clock waits to hear that it has really been sent. */
  isPaced?: true;
  /** The Cookie header, one character a byte. */
  cookie?: string;
  proxy?: string;
  /** The values that take the places of the secrets' tokens. */
  secrets?: Vars;
  /** For a download: the same for all the addresses that the crawl takes for one, so that it can be resumed. */
  fileKey?: string;
  /** Where a file lies until it is whole, if not beside where it will be. */
  partsDir?: string | undefined;
  /** Of the version that an earlier pass had. */
  validators?: Validators | undefined;
  /** Whether the page is wanted for the response store. */
  keeps?: true;
  /** The page from the response store, which is read in place of fetching. */
  stored?: KeptPage;
  /** Only if there are plugins. */
  forPlugins?: { role: Role; from: string | null };
  /** Only if the rule renders. */
  forBrowser?: BrowserBrief;
  /** Only if the response belongs in a mirror's copy. */
  forCopy?: object;
}

/** Either may be empty. */
export type Validators = [etag: string, lastModified: string];

/** A page as the response store has it. */
export interface KeptPage {
  kind: 'kept';
  /** Where a plugin sent the request, and the charset that one chose. */
  movedTo: string | undefined;
  charset: string | undefined;
  status: number;
  headers: Record<string, string>;
  fetchedAt: number;
  /** Set if secrets were taken out of the body, which is then in UTF-8. */
  decodedFrom: string | undefined;
  /** Compressed, as is `rendered`. */
  body: Uint8Array;
  rendered?: Uint8Array;
  renderedUrl?: string;
}

/** What a page in the browser needs of the crawl's scope and cookies. */
export interface BrowserBrief {
  cookies: BrowserCookie[];
  /** A regex for the hosts that get the rule's headers, and may be at any address. */
  named: string;
  /** For all other hosts. */
  reach: Reach;
}

export interface OutcomeRecord {
  type: string;
  /** A line of JSON, ready to store and to write: the coordinator never parses it. Bytes come from a thread or an earlier pass. */
  line: string | Uint8Array;
  /** Where the store has put it. */
  span?: [start: number, end: number] | undefined;
  key?: string;
  row: number;
  /** The fields that have no value. */
  unfilled?: string[];
  /** The fields that have their `default`. */
  defaulted?: string[];
  /** The fields that a plugin added. */
  added?: string[];
}

export const textOfLine = (line: OutcomeRecord['line']) =>
  typeof line === 'string' ? line : Buffer.from(line.buffer, line.byteOffset, line.length).toString();

/** See `OpenRow`. */
export interface OutcomeRow {
  type: string;
  row: number;
  /** See `packFields`. */
  fields: string;
  merges: Link[][];
  missing?: Flaw[];
}

/** What one page type made of a page. See `Harvest`, of which this is the portable form. */
export interface OutcomeHarvest {
  type: string;
  records: OutcomeRecord[];
  open?: { url: string; rows: OutcomeRow[]; continuation: Continuation | undefined };
  /** A bare URL stands for `{ url }`. Most links are no more than that, and strings cross threads much faster. */
  links: (string | Link)[];
  next?: NextLink;
  isAtLimit?: boolean;
  rowHashes?: string[][];
  listing?: Listing;
  blankRows?: number;
}

/** A response that holds nothing to read. */
export type Ending =
  | { kind: 'text'; text: string }
  | { kind: 'sitemap'; bytes: number; sitemap: Sitemap }
  /** `path` is null if a plugin cancelled it. `shown` is what records say in its place. */
  | { kind: 'file'; bytes: number; path: string | null; shown?: string | undefined }
  | { kind: 'redirect'; status: number; location: string }
  /** With a `reason`, `contentType` says more of that. */
  | { kind: 'skipped'; status: number; contentType: string; reason?: string }
  | { kind: 'blocked' | 'expired'; retryAfterMs?: number | undefined }
  /** A search engine's 404 that says that nothing was found. */
  | { kind: 'empty' }
  /** A 304, to a request with validators. */
  | { kind: 'unchanged' }
  /** `hasAdvanced`: more of a file is on disk than before. */
  | { kind: 'failed'; failure: Failure; retryAfterMs?: number | undefined; hasAdvanced?: boolean };

export interface PageOutcome {
  kind: 'page';
  status: number;
  bytes: number;
  harvests: OutcomeHarvest[];
  flaws: Flaw[];
  /** Records that a plugin dropped. */
  dropped?: number;
  /** For `processRecord`, on records that are whole only later. */
  response?: PluginResponse;
}

/** Set-Cookie lines, each with the URL that set it. */
export type SetCookies = [url: string, line: string][];

/** What became of a request. */
export type Answer = (PageOutcome | Ending) & {
  validators?: Validators | undefined;
  /** Whether a mirror has it as a file. */
  isCopied?: true;
  /** What the `Copier` has to say of it. It is not stored with the pass. */
  copy?: object | undefined;
};

export type Outcome = Answer & { id: number; cookies?: SetCookies | undefined; kept?: KeptPage | undefined };

export const failed = (failure: Failure): Ending => ({ kind: 'failed', failure });
