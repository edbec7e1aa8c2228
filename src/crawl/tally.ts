import type { Flaw } from '../extract/context.js';
import { type Plan, typeNamed } from '../extract/plan.js';
import type { Store } from '../store/store.js';
import type { OutcomeRecord } from '../visit/messages.js';

/** Things of one kind that happened, with the first few of them. */
export interface Group {
  cause: string;
  count: number;
  samples: { url: string; message: string }[];
}

export const LIST_CUT = 'its next page failed';

export const LIST_BROKEN = 'it broke off before its end';
export const LIST_KNOWN = 'it came to rows that an earlier pass had (stopAfterKnown)';
export const LIST_AT_LIMIT = 'next.limit was reached';
export const PAST_PAGE_LIMIT = 'past scope.pages';
export const TOO_DEEP = 'deeper than scope.depth';
export const FORBIDDEN = 'forbidden by robots.txt';

export const SAMPLES = 3;

/** The records in which a field found no value. */
interface Gap {
  unfilled: number;
  defaulted: number;
  urls: string[];
}

/** The counts of a pass. It is plain data, saved with every commit, so a resumed pass reports on the whole. */
export interface Tally {
  pagesRead: number;
  /** Pages and files that gave 304. */
  pagesUnchanged: number;
  /** Requests that are queued or in flight. */
  waiting: number;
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
  keptWhole: number;
  droppedByPlugins: number;
  /** The fields that plugins have added to records. */
  addedFields: string[];
  /** By page type: its records and, by field, how many of them lack it. */
  types: [type: string, counts: { records: number; gaps: [field: string, gap: Gap][] }][];
  failures: Group[];
  flaws: Group[];
  skipped: Group[];
  listEnds: Group[];
  /** Pages on which a page type found nothing. */
  silences: Group[];
  /** Lists that stop at known rows, and whose first page has lost its rows. */
  emptiedLists: Group[];
  /** How far down such a list the next pass must go to try again what failed, in pages before it. */
  deepestTrouble: number | null;
}

/** As of the last commit. */
export function tallyOf(store: Store): Tally {
  return store.facts.get<Tally>('tally') ?? emptyTally();
}

function emptyTally(): Tally {
  const requests = { pagesRead: 0, pagesUnchanged: 0, filesSaved: 0, pagesFailed: 0, deadLinks: 0, bytes: 0 };
  const queue = { waiting: 0, sideRequests: 0, retries: 0, deepestTrouble: null };
  const records = { blankRows: 0, keyCollisions: 0, incomplete: 0, keptWhole: 0, droppedByPlugins: 0 };
  const groups = { failures: [], flaws: [], skipped: [], listEnds: [], silences: [], emptiedLists: [] };
  return { ...requests, ...queue, ...records, ...groups, addedFields: [], types: [] };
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

export function countRecord(tally: Tally, record: OutcomeRecord, urlFor: (field: string) => string): void {
  for (const name of record.added ?? []) if (!tally.addedFields.includes(name)) tally.addedFields.push(name);
  const [, counts] = entryOf(tally.types, record.type, { records: 0, gaps: [] });
  counts.records++;
  for (const kind of ['unfilled', 'defaulted'] as const) {
    for (const field of record[kind] ?? []) {
      const [, gap] = entryOf<Gap>(counts.gaps, field, { unfilled: 0, defaulted: 0, urls: [] });
      gap[kind]++;
      if (gap.urls.length < SAMPLES) gap.urls = [...new Set([...gap.urls, urlFor(field).slice(0, 500)])];
    }
  }
}

/** The records so far lack the fields that an edit adds. */
export function countAddedFields(tally: Tally, before: Plan, after: Plan): void {
  for (const [type, { records, gaps }] of tally.types) {
    const earlier = typeNamed(before, type).columns.map(({ name }) => name);
    for (const { name } of typeNamed(after, type).columns)
      if (!earlier.includes(name))
        entryOf<Gap>(gaps, name, { unfilled: 0, defaulted: 0, urls: [] })[1].unfilled = records;
  }
}
