import type { Json } from '../../page/json.js';

/** A thing that a page describes, in the style of JSON-LD. */
export type Item = Record<string, Json>;

export function isItem(value: Json | undefined): value is Item {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A name that occurs once has its value, and one that repeats has a list. */
export function toItem(properties: [name: string, value: Json][]): Item {
  const lists = new Map<string, Json[]>();
  for (const [name, value] of properties) if (!lists.get(name)?.push(value)) lists.set(name, [value]);
  return Object.fromEntries(Array.from(lists, ([name, list]) => [name, list.length > 1 ? list : (list[0] as Json)]));
}

/** `https://schema.org/Product` is `Product`, as JSON-LD writes it. */
export function shortName(name: string): string {
  return name.replace(/^(?:https?:\/\/(?:www\.)?schema\.org\/|schema:)/i, '');
}
