// What passes between the coordinator and `visit`. All of it is plain data, so it can cross threads and machines.
import type { Flaw, ListPosition } from '../extract/context.js';
import type { NextLink } from '../extract/paging.js';
import type { Link } from '../extract/request-template.js';
import type { Failure } from '../fetch/failure.js';

export interface Request extends Link {
  id: number;
  /** robots.txt is fetched like a page but comes back as text. */
  isRobots?: boolean;
  /** Its place in a paged list, from the second page on. */
  position?: ListPosition;
}

export interface OutcomeRecord {
  type: string;
  /** A line of JSON, ready to store and to write: the coordinator never parses it. */
  line: string;
  key?: string;
  row: number;
  /** The fields that have no value. */
  unfilled?: string[];
}

/** What one page type made of a page. See `Harvest`, of which this is the portable form. */
export interface OutcomeHarvest {
  type: string;
  records: OutcomeRecord[];
  /** A bare URL stands for `{ url }`. Most links are no more than that, and strings cross threads much faster. */
  links: (string | Link)[];
  next?: NextLink;
  isAtLimit?: boolean;
  /** Only in a paged list: for each row, hashes by which to know it again on a later page. */
  rowHashes?: string[][];
  blankRows?: number;
}

export type Outcome = { id: number } & (
  | { kind: 'page'; status: number; bytes: number; harvests: OutcomeHarvest[]; flaws: Flaw[] }
  | { kind: 'robots'; text: string }
  | { kind: 'redirect'; status: number; location: string }
  | { kind: 'skipped'; status: number; contentType: string }
  | { kind: 'failed'; failure: Failure; retryAfterMs?: number | undefined }
);
