import type { Flaw } from '../extract/context.js';
import { isFilled } from '../extract/fields.js';
import type { Harvest, OpenRow, PageRecord } from '../extract/harvester.js';
import { packFields } from '../extract/packed-fields.js';
import { keyOf } from '../extract/record.js';
import { stringifyJson } from '../page/json.js';
import type { Outcome, OutcomeHarvest, OutcomeRecord, OutcomeRow } from './messages.js';

/** Turns a harvest into plain data that is cheap to send. A record with no key goes to `flaws`. */
export function toPortable(
  { type, records, open, links, next, isAtLimit, rowHashes, listing, blankRows }: Harvest,
  flaws: Flaw[],
): OutcomeHarvest {
  const harvest: OutcomeHarvest = {
    type: type.name,
    records: [],
    links: links.map((link) =>
      (link.as ?? link.method ?? link.headers ?? link.carry ?? link.charset) === undefined ? link.url : link,
    ),
  };
  for (const record of records) {
    const portable = portableRecord(record);
    if ('cause' in portable) flaws.push(portable);
    else harvest.records.push(portable);
  }
  if (open) harvest.open = { ...open, rows: open.rows.map(portableRow) };
  if (next) harvest.next = next;
  if (isAtLimit) harvest.isAtLimit = true;
  if (rowHashes) harvest.rowHashes = rowHashes;
  if (listing) harvest.listing = listing;
  if (blankRows > 0) harvest.blankRows = blankRows;
  return harvest;
}

/** One curly quote makes a string two bytes a character, in every copy on its way to the store. */
export function withEncodedLines(outcomes: Outcome[]): Outcome[] {
  const records = outcomes.flatMap((outcome) =>
    outcome.kind === 'page' ? outcome.harvests.flatMap((harvest) => harvest.records) : [],
  );
  const bytes = Buffer.allocUnsafeSlow(records.reduce((size, { line }) => size + Buffer.byteLength(line), 0));
  let end = 0;
  for (const record of records) {
    const start = end;
    end += bytes.write(record.line as string, start);
    record.line = bytes.subarray(start, end);
  }
  return outcomes;
}

export function portableRecord({ type, fields, row, added }: PageRecord): OutcomeRecord | Flaw {
  const key = keyOf(type, fields);
  if (typeof key === 'object') return key;
  const record: OutcomeRecord = { type: type.name, line: `${stringifyJson(fields)}\n`, row };
  const unfilled = type.columns.filter(({ name }) => !isFilled(fields[name]));
  if (key !== undefined) record.key = key;
  if (unfilled.length > 0) record.unfilled = unfilled.map(({ name }) => name);
  const defaulted = type.columns.filter(
    ({ name, blank }) => blank !== null && isFilled(blank) && fields[name] === blank,
  );
  if (defaulted.length > 0) record.defaulted = defaulted.map(({ name }) => name);
  if (added?.length) record.added = added;
  return record;
}

function portableRow({ type, fields, row, merges, missing }: OpenRow): OutcomeRow {
  const portable: OutcomeRow = { type: type.name, row, fields: packFields(fields), merges };
  if (missing.length > 0) portable.missing = missing;
  return portable;
}
