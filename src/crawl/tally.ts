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
  pagesFailed: number;
  /** Of those that failed, the discovered links that gave 404 or 410. */
  deadLinks: number;
  bytes: number;
  retries: number;
  blankRows: number;
  keyCollisions: number;
  /** By page type: its records and, by field, how many of them lack it. */
  types: [type: string, counts: { records: number; unfilled: [field: string, count: number][] }][];
  failures: Group[];
  flaws: Group[];
  skipped: Group[];
  listEnds: Group[];
}

export function emptyTally(): Tally {
  const counts = { pagesRead: 0, pagesFailed: 0, deadLinks: 0, bytes: 0, retries: 0, blankRows: 0, keyCollisions: 0 };
  return { ...counts, types: [], failures: [], flaws: [], skipped: [], listEnds: [] };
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

function entryOf<T>(entries: [string, T][], name: string, initial: T): [string, T] {
  const known = entries.find(([key]) => key === name);
  if (known === undefined) entries.push([name, initial]);
  return known ?? (entries.at(-1) as [string, T]);
}

export function countRecord(tally: Tally, type: string, unfilled: string[] = []): void {
  const [, counts] = entryOf(tally.types, type, { records: 0, unfilled: [] });
  counts.records++;
  for (const field of unfilled) entryOf(counts.unfilled, field, 0)[1]++;
}
