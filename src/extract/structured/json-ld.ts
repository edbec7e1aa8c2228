import { type Json, parseJson } from '../../page/json.js';
import { PageError } from '../../page/page-error.js';
import { type Item, isItem } from './item.js';

/** Comments and CDATA marks in front of the data, and what closes them behind it. */
const OPENING = /^(?:\s|<!\[CDATA\[|\/\*.*?\*\/|\/\/(?:\s*<!\[CDATA\[|[^\n]*)|<!--(?:(?!\s*[[{/]).*?-->)?)*/s;
const CLOSINGS = [';', '-->', ']]>', '//', '/*', '*/'];

/** The items of one script, or undefined if it cannot be read. */
export function readJsonLd(script: string): Item[] | undefined {
  const text = unwrapped(script);
  // Brackets let several objects stand side by side. Without them, the parser forgives what trails the first.
  for (const candidate of [`[${text}\n]`, text]) {
    try {
      return itemsIn(parseJson(candidate));
    } catch (error) {
      if (!(error instanceof PageError)) throw error;
    }
  }
  return undefined;
}

function unwrapped(script: string): string {
  let text = script.replace(OPENING, '');
  for (;;) {
    text = text.trimEnd();
    const closing = CLOSINGS.find((mark) => text.endsWith(mark));
    if (closing === undefined) return text;
    text = text.slice(0, -closing.length);
  }
}

function itemsIn(data: Json | undefined): Item[] {
  if (Array.isArray(data)) return data.flatMap(itemsIn);
  if (!isItem(data)) return [];
  const { '@graph': graph, ...own } = data;
  if (graph === undefined) return Object.keys(data).length > 0 ? [data] : [];
  return '@type' in own ? [own, ...itemsIn(graph)] : itemsIn(graph);
}

/** Puts the item in the place of each `{ "@id": … }` that names one. It goes one step only, since graphs have cycles. */
export function withReferences(items: Item[]): Item[] {
  const byId = new Map(items.filter((item) => '@id' in item && !isReference(item)).map((item) => [item['@id'], item]));
  const fill = (value: Json): Json => {
    if (Array.isArray(value)) return value.map(fill);
    if (!isItem(value)) return value;
    if (isReference(value)) return byId.get(value['@id']) ?? value;
    return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, fill(member)]));
  };
  return byId.size === 0 ? items : (items.map(fill) as Item[]);
}

function isReference(item: Item): boolean {
  return '@id' in item && Object.keys(item).length === 1;
}
