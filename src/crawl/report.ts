import { type Plan, typeNamed } from '../extract/plan.js';
import { DEFAULTS } from '../rule/defaults.js';
import { type Group, LIST_CUT, type Tally } from './tally.js';

export interface TableReport {
  name: string;
  records: number;
  /** `of` counts the records whose type has the field. */
  fields: { name: string; filled: number; of: number }[];
}

export interface Report {
  /** `unmet`: the pass ended but failed `expect`. `stopped`: it can be resumed. */
  status: 'finished' | 'unmet' | 'stopped';
  /** Why it is not `finished`. */
  reasons: string[];
  records: number;
  pages: { read: number; failed: number; waiting: number; retries: number; bytes: number };
  /** Files that were saved. */
  downloads: number;
  tables: TableReport[];
  /** Records that lack a page or a file, and say so in `_incomplete`. */
  incomplete: number;
  droppedByPlugins: number;
  /** Rows in which every field was null. */
  blankRows: number;
  /** Records left out because another had the same key. */
  keyCollisions: number;
  /** Pages that failed for good, by cause. */
  failures: Group[];
  /** Rejected records and unreadable values, by type, field and step. */
  flaws: Group[];
  /** Links that were not fetched or not read, by reason. */
  skipped: Group[];
  /** Why paged lists stopped while they still had a next link. */
  listEnds: Group[];
  /** The files that hold the records; unless the pass finished, their names end in `.partial`. */
  files: string[];
  /** Of this run alone, even if the pass began in an earlier one. */
  elapsedMs: number;
}

/** The parts of a report that come from the pass's counts. */
export function summarise(plan: Plan, tally: Tally, waiting: number) {
  const {
    pagesRead: read,
    pagesFailed: failed,
    retries,
    bytes,
    deadLinks: _deadLinks,
    types: _types,
    sideRequests: _sideRequests,
    addedFields: _addedFields,
    filesSaved: downloads,
    ...asCounted
  } = tally;
  return {
    pages: { read, failed, waiting, retries, bytes },
    downloads,
    tables: tableReports(plan, tally),
    ...asCounted,
  };
}

function tableReports(plan: Plan, tally: Tally): TableReport[] {
  return Array.from(plan.tables, ([table, fieldNames]) => {
    const types = tally.types
      .map(([name, counts]) => ({ ...typeNamed(plan, name), ...counts }))
      .filter((type) => type.table === table);
    const fields = fieldNames.map((name) => {
      const having = types.filter((type) => type.columns.some((column) => column.name === name));
      const of = sum(having.map(({ records }) => records));
      return { name, filled: of - sum(having.map(({ unfilled }) => new Map(unfilled).get(name) ?? 0)), of };
    });
    return { name: table, records: sum(types.map(({ records }) => records)), fields };
  });
}

/** The ways in which a pass falls short of the rule's `expect`. `limit` caps the records that can be asked for. */
export function unmetExpectations(plan: Plan, tally: Tally, limit: number): string[] {
  const { records: asked = plan.tables.size > 0 ? 1 : 0, filled = {}, failures } = plan.rule.expect;
  const tables = tableReports(plan, tally);
  const unmet = [];

  const [records, least] = [sum(tables.map((table) => table.records)), Math.min(asked, limit)];
  if (records < least) unmet.push(`records: ${records}, but at least ${least} expected (expect.records)`);

  for (const [name, share] of Object.entries(filled)) {
    const counts = tables.flatMap(({ fields }) => fields.filter((field) => field.name === name));
    const actual = sum(counts.map((field) => field.filled)) / Math.max(1, sum(counts.map(({ of }) => of)));
    if (actual < share)
      unmet.push(
        `"${name}" is filled in ${percent(actual)} of records, but ${percent(share)} expected (expect.filled)`,
      );
  }

  const [failed, all] = [
    tally.pagesFailed - tally.deadLinks,
    tally.pagesRead + tally.filesSaved + tally.pagesFailed - tally.deadLinks,
  ];
  if (failed > failures * all)
    unmet.push(`${failed} of ${all} pages failed, but at most ${percent(failures)} may (expect.failures)`);
  // One failure hides all the pages after it, so their share cannot be known.
  const [cut] = tally.listEnds.find(({ cause }) => cause === LIST_CUT)?.samples ?? [];
  if (cut && failures <= DEFAULTS.expect.failures)
    unmet.push(`a list was cut short at ${cut.url} by ${cut.message}; a higher expect.failures allows that`);
  return unmet;
}

/** Rounded down, so that 100% means all. */
export function percent(share: number): string {
  return `${Math.floor(share * 1000 + 1e-9) / 10}%`;
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, n) => total + n, 0);
}
