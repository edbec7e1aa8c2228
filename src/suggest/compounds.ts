import { position } from '../page/css/positions.js';
import type { Node } from '../page/node.js';
import { classesOf, isAboutLooks, isUsable, stemOf, writtenClasses } from './class-names.js';
import { bestOf, isCell, lineOf, neighbour } from './elements.js';

/** A selector or a piece of one. The cost says how hard it is to read, and how likely to break. */
export interface Choice {
  text: string;
  cost: number;
}

const TELLING_TAGS = /^(?:h[1-6]|article|main|time|img|table|tbody|tr|li|dl|dt|dd|a|address|cite|blockquote|figure)$/;
const NAMING_ATTRIBUTES = ['itemprop', 'data-testid', 'data-test', 'data-role', 'role', 'rel', 'name'];
const LONGEST_LABEL = 30;

export const tagOf = (element: Node) => element.name.replace(/[^\p{L}\d_-]/gu, '\\$&');
export const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&')}"`;

export const joined = (left: Choice, combinator: string, right: Choice): Choice => ({
  text: left.text + combinator + right.text,
  cost: left.cost + right.cost,
});

/** Each text once, the cheapest first. */
export function cheapestFirst(choices: Choice[]): Choice[] {
  const seen = new Set<string>();
  const priceOf = ({ text, cost }: Choice) => cost + text.length / 100;
  return choices.toSorted((a, b) => priceOf(a) - priceOf(b)).filter(({ text }) => seen.size < seen.add(text).size);
}

/** The ways to describe an element by itself, cheapest first. */
export function compoundsOf(element: Node): Choice[] {
  const tag = tagOf(element);
  const choices = [{ text: tag, cost: TELLING_TAGS.test(tag) || element.tree.isXml ? 1.1 : 1.8 }];
  const id = element.attribute('id');
  if (id && isUsable(id) && !/\d\d|[-_]\d/.test(id)) choices.push({ text: `#${id}`, cost: 0.9 });
  const classes = classesOf(element);
  for (const name of classes) {
    const cost = isAboutLooks(name) ? 2.2 : 1;
    choices.push({ text: `.${name}`, cost }, { text: `${tag}.${name}`, cost: cost + 0.3 });
  }
  for (const name of classes.slice(1, 3)) choices.push({ text: `.${classes[0]}.${name}`, cost: 2.3 });
  for (const name of NAMING_ATTRIBUTES) {
    const value = element.attribute(name);
    if (value && isUsable(value)) choices.push({ text: `[${name}=${value}]`, cost: name === 'itemprop' ? 1 : 1.6 });
  }
  const stem = writtenClasses(element).map(stemOf).find(Boolean);
  if (stem) choices.push({ text: `[class*=${stem}]`, cost: 1.6 });
  return cheapestFirst(choices);
}

/** An element by its place among its siblings. In a table that is its column, which holds from row to row. */
export function placesOf(element: Node): Choice[] {
  const tag = tagOf(element);
  if (isCell(element)) return [{ text: `${tag}:nth-child(${position(element, false, false) + 1})`, cost: 1.7 }];
  const places = [{ text: `${tag}:nth-of-type(${position(element, false, true) + 1})`, cost: 3.2 }];
  return position(element, true, true) === 0 ? [...places, { text: `${tag}:last-of-type`, cost: 3.3 }] : places;
}

/** The element just before this one, if it names it: `<th>Size</th>`, or `<b>Size:</b>`. */
export function labelBefore(element: Node): Node | undefined {
  const before = neighbour(element, 'previous');
  if (before === undefined || before.name === 'a') return undefined;
  const text = lineOf(before);
  if (text.length > LONGEST_LABEL || !/\p{L}/u.test(text)) return undefined;
  return /^(?:th|dt|label)$/.test(before.name) || /[:：]$/.test(text) ? before : undefined;
}

/** A test for a label's or a button's text, by its longest run of plain words: nothing else is safe in `:contains`. */
export function containing(text: string): string {
  return `:contains(${bestOf(text.match(/[\p{L}\d]+(?:\.? [\p{L}\d]+)*/gu) ?? [], (words) => words.length)})`;
}

export function byLabel(element: Node): Choice[] {
  const label = labelBefore(element);
  return label ? [{ text: `${tagOf(label)}${containing(lineOf(label))} + ${tagOf(element)}`, cost: 1.6 }] : [];
}
