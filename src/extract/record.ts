import { JsonText } from '../page/json.js';
import type { Fields, Flaw } from './context.js';
import { isFilled } from './fields.js';
import type { PageType } from './page-type.js';
import { mixesTables, type Plan } from './plan.js';

export interface Provenance {
  url: string;
  /** The layout that won on a merged page. */
  layout?: string | undefined;
  isIncomplete?: boolean | undefined;
}

/** A whole record: the type's columns in rule order, then what Windrow adds. */
export function composeRecord(
  plan: Plan,
  type: PageType,
  values: Fields,
  { url, layout, isIncomplete }: Provenance,
): Fields {
  const fields: Fields = {};
  for (const { name, blank } of type.columns) {
    const value = values[name];
    fields[name] = Object.hasOwn(values, name) && isFilled(value) ? (value as Fields) : blank;
  }
  fields._url = url;
  if (plan.layouts.has(type)) fields._type = type.name;
  else if (layout !== undefined) fields._type = layout;
  if (mixesTables(plan)) fields._table = type.table;
  if (isIncomplete) fields._incomplete = true;
  return fields;
}

/** The JSON of a record's key, if its type has one; or why the record is rejected. */
export function keyOf({ key, name: type }: PageType, fields: Fields): string | Flaw | undefined {
  if (key === undefined) return undefined;
  const missing = key.find((name) => !isFilled(fields[name]));
  if (missing === undefined) return JSON.stringify(key.map((name) => fields[name]));
  return {
    cause: 'key missing',
    type,
    field: missing,
    step: 'key',
    message: `the key field "${missing}" has no value`,
  };
}

/** `own` over `base`, where it has a value. */
export function overlaid(base: Fields, own: Fields): Fields {
  const fields = { ...base };
  for (const name of Object.keys(own)) if (isFilled(own[name])) fields[name] = own[name] as Fields;
  return fields;
}

/** The fields of several pages of one record. Those with `join` or `all` gather; the others keep their first value. */
export function gathered(pages: Fields[], { columns }: PageType): Fields {
  if (pages.length === 1) return pages[0] as Fields;
  const fields: Fields = Object.assign({}, ...pages.map((page) => overlaid({}, page)).reverse());
  for (const { name, gather } of columns) {
    const values = pages.flatMap((page) =>
      Object.hasOwn(page, name) && isFilled(page[name]) ? [page[name] as Fields] : [],
    );
    if (gather === undefined || values.length === 0) continue;
    const read = values.map((value) => (value instanceof JsonText ? value.toJSON() : value));

    fields[name] = gather === 'list' ? read.flat() : read.join(gather.join);
  }
  return fields;
}
