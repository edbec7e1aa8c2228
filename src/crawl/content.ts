// What makes a record the same one, and what makes it unchanged.
import { hash } from 'node:crypto';
import type { Fields } from '../extract/context.js';
import { isFilled, RESERVED } from '../extract/fields.js';
import type { Entry, Ledger, StoredEntry } from '../store/ledger.js';
import { BY_CONTENT, BY_PAGE, type RecordLabel } from '../store/records.js';
import { textOfLine } from '../visit/messages.js';

export const digest = (text: string) => hash('sha256', text).slice(0, 32);

export const fieldsOf = (line: Uint8Array | string): Fields => JSON.parse(textOfLine(line));

/** Of the extracted values alone, so that neither a new address nor a new, empty field changes it. */
export function contentHash(fields: Fields, ignored: string[]): string {
  const names = Object.keys(fields).filter(
    (name) => isFilled(fields[name]) && !RESERVED.includes(name) && !ignored.includes(name),
  );
  return digest(JSON.stringify(names.sort().map((name) => [name, fields[name]])));
}

/** `hashContent` is called only for a row that has nothing else to be known by. */
export function identityOf({ table, page, knownBy }: RecordLabel, hashContent: () => string): string {
  const rest = knownBy === BY_PAGE ? page : knownBy === BY_CONTENT ? hashContent() : '';
  return `${table}\t${knownBy}${rest}`;
}

/** `BY_PAGE`, `BY_CONTENT`, or the `[` that begins a key. */
export function kindOf({ identity, table }: Entry): string {
  return identity[table.length + 1] as string;
}

/** The record of a whole page stays the same one when a redirect to that page comes, goes or changes. */
export function findMoved(ledger: Ledger, label: RecordLabel): StoredEntry | undefined {
  const { table, page, alias, knownBy } = label;
  if (knownBy !== BY_PAGE) return undefined;
  const redirected = ledger.findByAlias(table, alias ?? page);
  if (redirected && kindOf(redirected) === BY_PAGE) return redirected;
  return alias === null ? undefined : ledger.find(identityOf({ ...label, page: alias }, String), 1);
}
