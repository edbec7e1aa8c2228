import type { Flaw } from '../extract/context.js';

/** Things of one kind that happened, with the first few of them. */
export interface Group {
  cause: string;
  count: number;
  samples: { url: string; message: string }[];
}

export const LIST_CUT = 'its next page failed';

const SAMPLES = 3;

/** The counts of a pass. It is plain data, saved with every commit, so a resumed pass reports on the whole. */
export interface Tally {
  pagesRead: number;
  filesSaved: number;
  pagesFailed: number;
  /** Requests that `scope.pages` does not count: parts of records, and sitemaps. */
  sideRequests: number;
  /** Of those that failed, the discovered links that gave 404 or 410. */
  deadLinks: number;
  bytes: number;
  retries: number;
  blankRows: number;
  keyCollisions: number;
  incomplete: number;
  droppedByPlugins: number;
  /** The fields that plugins have added to records. */
  addedFields: string[];
  /** By page type: its records and, by field, how many of them lack it. */
  types: [type: string, counts: { records: number; unfilled: [field: string, count: number][] }][];
  failures: Group[];
  flaws: Group[];
  skipped: Group[];
  listEnds: Group[];
}

export function emptyTally(): Tally {
  const requests = { pagesRead: 0, filesSaved: 0, pagesFailed: 0, sideRequests: 0, deadLinks: 0, bytes: 0, retries: 0 };
  const records = { blankRows: 0, keyCollisions: 0, incomplete: 0, droppedByPlugins: 0, addedFields: [], types: [] };
  return { ...requests, ...records, failures: [], flaws: [], skipped: [], listEnds: [] };
}

export function countIn(groups: Group[], cause: string, url: string, message = ''): void {
  let group = groups.find((known) => known.cause === cause);
  if (group === undefined) {
    group = { cause, count: 0, samples: [] };
    groups.push(group);
  }
  group.count++;
  const isNewSample = group.samples.length < SAMPLES && !group.samples.some((sample) => sample.url === url);
  if (isNewSample) group.samples.push({ url: url.slice(0, 500), message: message.slice(0, 500) });
}

export function countFailure(tally: Tally, { cause, message }: { cause: string; message: string }, url: string): void {
  tally.pagesFailed++;
  countIn(tally.failures, cause, url, message);
}

export function countFlaw(tally: Tally, { cause, type, field, step, message }: Flaw, url: string): void {
  countIn(tally.flaws, `${cause}: ${type}.${field}, at ${step}`, url, message);
}

function entryOf<T>(entries: [string, T][], name: string, initial: T): [string, T] {
  const known = entries.find(([key]) => key === name);
  if (known === undefined) entries.push([name, initial]);
  return known ?? (entries.at(-1) as [string, T]);
}

export function countRecord(tally: Tally, type: string, unfilled: string[] = [], added: string[] = []): void {
  for (const name of added) if (!tally.addedFields.includes(name)) tally.addedFields.push(name);
  const [, counts] = entryOf(tally.types, type, { records: 0, unfilled: [] });
  counts.records++;
  for (const field of unfilled) entryOf(counts.unfilled, field, 0)[1]++;
}
