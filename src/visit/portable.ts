import type { Harvest, PageRecord } from '../extract/extract.js';
import { isFilled } from '../extract/fields.js';
import { hashRows } from '../extract/paging.js';
import { stringifyJson } from '../page/json.js';
import type { OutcomeHarvest, OutcomeRecord } from './messages.js';

/** Turns harvests into plain data that is cheap to send. Their nodes must still be readable. */
export function toPortable(harvests: Harvest[], isLaterPage: boolean): OutcomeHarvest[] {
  const isPaged = isLaterPage || harvests.some(({ next }) => next !== undefined);
  return harvests.map((harvest) => portable(harvest, isPaged));
}

function portable(
  { type, records, links, next, isAtLimit, rows, blankRows }: Harvest,
  isPaged: boolean,
): OutcomeHarvest {
  const harvest: OutcomeHarvest = {
    type: type.name,
    records: records.map(portableRecord),
    links: links.map((link) =>
      link.as === undefined && link.method === undefined && link.headers === undefined ? link.url : link,
    ),
  };
  if (next) harvest.next = next;
  if (isAtLimit) harvest.isAtLimit = true;
  if (isPaged) harvest.rowHashes = hashRows(rows);
  if (blankRows > 0) harvest.blankRows = blankRows;
  return harvest;
}

function portableRecord({ type, fields, key, row }: PageRecord): OutcomeRecord {
  const record: OutcomeRecord = { type: type.name, line: `${stringifyJson(fields)}\n`, row };
  const unfilled = type.fieldNames.filter((name) => !isFilled(fields[name]));
  if (key !== undefined) record.key = key;
  if (unfilled.length > 0) record.unfilled = unfilled;
  return record;
}
