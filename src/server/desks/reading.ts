// The desk that reads what runs have stored.

import { join } from 'node:path';
import { RecentMap } from '../../crawl/recent-map.js';
import type { RecordShape } from '../../extract/shape.js';
import { type Explanation, why } from '../../library/why.js';
import { type ParsedRecord, parseLines } from '../../output/output.js';
import { suggest, UsageError } from '../../rule/errors.js';
import { mapStrings } from '../../rule/secrets.js';
import { RESULT_SHAPE, toLines } from '../../search/rows.js';
import type { SearchAnswer } from '../../search/types.js';
import type { Call } from '../desk.js';
import { exportFile } from './export-file.js';
import { folder } from './folder.js';
import type { Filter } from './record-filter.js';
import { RecordIndex } from './record-index.js';
import { withoutFolder } from './refusal.js';
import type { RecordsFile } from './running.js';
import { type SentRule, secretsFor, sourceOf } from './sent-rule.js';

export interface RecordsPage {
  columns: string[];
  records: ParsedRecord[];
  /** Of the records that pass the filter. */
  total: number;
  /** False if the time ran out; asking again counts on. */
  isCounted: boolean;
}

interface Selection extends Filter {
  file: RecordsFile;
}

const indexes = new RecentMap<string, RecordIndex>(32);

function select({ file, q, table }: Selection): { index: RecordIndex; shape: RecordShape } {
  const { tables } = file.shape;
  const chosen = tables.filter(({ name }) => table === undefined || name === table);
  if (table !== undefined && chosen.length === 0)
    throw new UsageError(
      `there is no table "${table}": ${suggest(
        table,
        tables.map(({ name }) => name),
      )}`,
    );
  const filter = { q, table: chosen.length < tables.length ? table : undefined };
  const key = JSON.stringify([file.name, filter]);
  const index = indexes.get(key) ?? new RecordIndex(join(folder.records, file.name), filter);
  indexes.set(key, index);
  return { index, shape: { ...file.shape, tables: chosen } };
}

export async function records(
  { offset, limit, within, ...selection }: Selection & { offset: number; limit: number; within?: number | undefined },
  { signal }: Call,
): Promise<RecordsPage> {
  const { index, shape } = select(selection);
  const deadline = performance.now() + (within ?? Number.POSITIVE_INFINITY);
  const isCounted = await index.catchUp(() => signal.aborted || performance.now() > deadline);
  const { total } = index;
  const found = [];
  for await (const lines of index.lines(offset, Math.min(total, offset + limit))) found.push(...parseLines(lines));
  const fields = shape.tables.flatMap((table) => table.fields.map(({ name }) => name));
  return { columns: [...new Set([...fields, ...shape.marks])], records: found, total, isCounted };
}

export async function exportRecords({ format, ...selection }: Selection & { format: string }, { signal }: Call) {
  const { index, shape } = select(selection);
  await index.catchUp(() => signal.aborted);
  return exportFile(format, shape, index.lines(0, index.total), signal);
}

export function exportResults({ answer, format }: { answer: SearchAnswer; format: string }, { signal }: Call) {
  return exportFile(format, RESULT_SHAPE, [toLines(answer)], signal);
}

export async function fate({ rule, url }: { rule: SentRule; url: string }): Promise<Explanation> {
  const vars = { ...rule.vars, ...secretsFor(await sourceOf(rule), rule.secrets) };
  return mapStrings(
    await why(folder.ruleFile(rule.name), url, { state: folder.stateOf(rule.name), vars }),
    withoutFolder,
  );
}
