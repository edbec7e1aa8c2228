// Fields on their way from one page to a record that is made elsewhere. Most long values arrive unread,
// so each value has a line of its own, and a long one stays the JSON that it will be output as.
import { type Json, JsonText, stringifyJson } from '../page/json.js';
import type { Fields } from './context.js';

const LONG_CHARACTERS = 200;

/** Packed rows can be joined into one text. */
export function packFields(fields: Fields): string {
  let text = `${JSON.stringify(Object.keys(fields))}\n`;
  for (const value of Object.values(fields)) text += `${stringifyJson(value)}\n`;
  return text;
}

export function unpackRows(text: string): Fields[] {
  const lines = text.split('\n');
  const rows = [];
  for (let at = 0; at < lines.length - 1; ) {
    const fields: Fields = {};
    for (const name of JSON.parse(lines[at++] as string)) {
      const line = lines[at++] as string;
      fields[name] = line.length < LONG_CHARACTERS ? JSON.parse(line) : (new JsonText(line) as unknown as Json);
    }
    rows.push(fields);
  }
  return rows;
}
