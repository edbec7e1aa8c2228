import { CssSelector } from '../page/css/selector.js';
import type { Node } from '../page/node.js';
import { elementsIn, isLink, lineage, lineOf, linkAt, sampleOf, select } from './elements.js';
import { nameOfText, unusedName } from './field-names.js';
import { likeElements, namedRows, rowsAround } from './likeness.js';
import { nextFor } from './next-link.js';
import { selectorOfAll, selectorOfOne } from './page-selector.js';
import { chainOf, imageSteps, textSteps } from './readings.js';
import { seatOf, selectorInRows } from './row-selector.js';

/** `field` is the value for the rule: a selector, a list of steps, or `{ get, all }`. */
export type FieldDraft = { name: string; field: unknown };

type FieldOptions = { read?: 'text' | 'link' | 'image' | 'html'; taken?: string[]; all?: boolean };

/** How a rule reaches an element, and what else it finds that way. */
interface Route {
  selector: string;
  found: Node[];
  /** The row that the element lies in, if it does. */
  row: Node | undefined;
  /** The steps that come before the selector. */
  lead: unknown[];
}

/** Values are judged in this many rows. */
const ROWS_READ = 200;

const PLURALS = new Map([
  ['text', 'tags'],
  ['category', 'categories'],
  ...['tag', 'link', 'image', 'author', 'title', 'label'].map((name) => [name, `${name}s`] as const),
]);

const elementAt = (node: Node) => lineage(node)[0] ?? (elementsIn(node, 1)[0] as Node);

export function routeTo(element: Node, rows: Node[] | undefined, all = false): Route {
  const seat = rows && seatOf(element, new Set(rows));
  if (!rows || !seat) {
    const found = all ? likeElements(element) : [element];
    const selector = all ? selectorOfAll(found) : selectorOfOne(element);
    return { selector, found: sampleOf(found, ROWS_READ), row: undefined, lead: rows?.length ? ['page'] : [] };
  }
  const selector = selectorInRows(element, rows, all ? likeElements(element, seat.top) : undefined) as string;
  const compiled = new CssSelector(selector);
  const found = sampleOf(rows, ROWS_READ).flatMap((row) => compiled.select(row, [], all ? 5 : 1));
  return { selector, found, row: seat.top, lead: [] };
}

/** The link around a whole row, which no selector from the row can reach. */
function isAroundRow(link: Node, node: Node, rows: Node[] | undefined): boolean {
  return lineage(node, link).some((inner) => rows?.includes(inner)) && lineage(node).includes(link);
}

/** A field for an element: relative to its row if there are rows, or else to the page. */
export function pickField(node: Node, rows: Node[] | undefined, options: FieldOptions = {}): FieldDraft {
  const clicked = elementAt(node);
  const { read = clicked.name === 'img' ? 'image' : 'text', taken = [], all = false } = options;
  const inner = { link: () => linkAt(clicked), image: () => elementsIn(clicked).find(({ name }) => name === 'img') };
  const element = (read === 'link' || read === 'image' ? inner[read]() : undefined) ?? clicked;
  if (read === 'link' && isAroundRow(element, clicked, rows))
    return { name: unusedName('link', taken), field: [{ closest: 'a' }, 'url'] };

  const { selector, found, row, lead } = routeTo(element, rows, all);
  const steps = {
    text: () => textSteps(found),
    link: () => ['url'],
    image: () => imageSteps(found),
    html: () => ['html'],
  }[read]();
  const chain = lead.length > 0 ? [...lead, { css: selector }, ...steps] : chainOf(selector, steps);
  const name =
    read === 'link' || read === 'image' ? read : nameOfText(element, found.map(lineOf).filter(Boolean), row, taken);
  const plural = all ? (PLURALS.get(name) ?? name) : name;
  return { name: unusedName(plural, taken), field: all ? { get: chain, all } : chain };
}

/** The rows of a list, from the same thing in two of them. Undefined if the two are not alike. */
export function pickRows(a: Node, b: Node): { rows: string; nodes: Node[] } | undefined {
  const found = rowsAround(elementAt(a), elementAt(b));
  if (found === undefined) return undefined;
  const inner = namedRows(found);
  const holdsBoth = [a, b].every((node) => lineage(node).some((around) => inner.includes(around)));
  const rows = selectorOfAll(holdsBoth ? inner : found);
  return { rows, nodes: select(rows, a.root) };
}

/** The selector of the link at an element: in its row, or else of all the links like it on the page. */
export function pickLink(node: Node, rows: Node[] | undefined): string | undefined {
  const link = linkAt(elementAt(node));
  if (link === undefined) return undefined;
  if (rows?.length) return isAroundRow(link, node, rows) ? '(ancestor::a)[last()]' : selectorInRows(link, rows);
  return selectorOfAll(linksLike(link));
}

/** The links that play the same part in the rows of the nearest list. */
function linksLike(link: Node): Node[] {
  const like = likeElements(link).filter(isLink);
  const others = [
    ...like,
    ...select('a[href]', link.root)
      .filter((one) => one.order > link.order)
      .slice(0, 30),
  ];
  for (const other of sampleOf(
    others.filter((one) => one !== link),
    60,
  )) {
    const rows = rowsAround(link, other);
    const selector = rows && rows.length > 2 ? selectorInRows(link, rows) : undefined;
    if (!rows || selector === undefined) continue;
    const compiled = new CssSelector(selector);
    return rows.flatMap((row) => compiled.select(row, [], 1));
  }
  return like;
}

/** The rule's `next` for a link to the next page, or for the number of that page. */
export function pickNext(node: Node): unknown | undefined {
  const link = linkAt(elementAt(node));
  return link && nextFor(link);
}
