import type { Node } from '../page/node.js';
import { ownText } from '../page/text.js';
import { classesOf, isAboutLooks } from './class-names.js';
import { labelBefore } from './compounds.js';
import {
  childElements,
  commonAncestor,
  elementsIn,
  isCell,
  isElement,
  isHeading,
  isLink,
  lineage,
  lineOf,
  neighbour,
  sampleOf,
  shareOf,
  siblingsOf,
  sumOf,
} from './elements.js';
import { dateIn, shapeOf } from './shapes.js';

const FEATURE_REACH = 60;

/** What an element is built of. Rows of one list have most of this in common. */
export function featuresOf(element: Node): Set<string> {
  const inside = elementsIn(element, FEATURE_REACH).slice(1);
  return new Set(inside.flatMap((node) => [node.name, ...classesOf(node).map((name) => `.${name}`)]));
}

export function isBuiltAlike(a: Node, b: Node): boolean {
  const [ofA, ofB] = [featuresOf(a), featuresOf(b)];
  const shared = [...ofA].filter((feature) => ofB.has(feature)).length;
  return 2 * shared >= 0.6 * (ofA.size + ofB.size);
}

const namesOf = (element: Node) => classesOf(element).filter((name) => !isAboutLooks(name));

/** The same tag, and classes that do not say that they are different things. */
export function isSameKind(a: Node, b: Node): boolean {
  if (a.name !== b.name) return false;
  const [ofA, ofB] = [namesOf(a), namesOf(b)];
  return ofA.length === 0 || ofB.length === 0 || ofA.some((name) => ofB.includes(name));
}

/** The element with the siblings that are like it; if it has none, with the like ones inside its parent's siblings. */
export function likeElements(element: Node, within: Node | null = null): Node[] {
  const line = lineage(element, within).slice(0, 4);
  const isTwin = (model: Node) => (other: Node) =>
    isSameKind(model, other) && (namesOf(model).length === 0) === (namesOf(other).length === 0);
  for (const [level, ancestor] of line.entries()) {
    let found = siblingsOf(ancestor).filter(isTwin(ancestor));
    for (const step of line.slice(0, level).reverse()) found = found.flatMap(childElements).filter(isTwin(step));
    if (found.length > 1) return found;
  }
  return [element];
}

/** Whether an element is one of several whole items in `outer`, as a card is in a line of a grid. */
function isItemOf(element: Node, outer: Node): boolean {
  const family = siblingsOf(element).filter((sibling) => sibling.name === element.name && lineOf(sibling) !== '');
  const items = family.filter((sibling) => isSameKind(element, sibling) && isBuiltAlike(element, sibling));
  const isWhole =
    element.name === 'li' ||
    element.name === 'tr' ||
    (featuresOf(element).size > 1 && (elementsIn(element, FEATURE_REACH).some(isLink) || namesOf(element).length > 0));
  if (!isWhole || items.length < 2 || (isCell(element) && items.length < family.length)) return false;
  return sumOf(items, (item) => lineOf(item).length) > 0.6 * lineOf(outer).length;
}

/** Whether the way down from `top` holds an element of each kind in turn. */
function holdsPath(top: Node, path: Node[]): boolean {
  let found = [top];
  for (const step of path) found = found.flatMap(childElements).filter((child) => isSameKind(step, child));
  return found.length > 0;
}

/** All the rows of the list in which two elements play the same part. */
export function rowsAround(a: Node, b: Node): Node[] | undefined {
  const holder = commonAncestor(a, b);
  const [toA, toB] = [a, b].map((node) => lineage(node, holder).reverse()) as [Node[], Node[]];
  const [topA, topB] = [toA[0], toB[0]];
  if (!topA || !topB || topA.name !== topB.name) return undefined;
  // A click lands on the innermost element, and only one of the titles may be in bold.
  const depth = Math.min(toA.length, toB.length);
  const isInStep = toA.slice(1, depth).every((node, at) => isSameKind(node, toB[at + 1] as Node));
  const heading = toA.findLast(isHeading)?.name;
  // A list may mix several layouts, which agree only in their headings.
  const areHeadlines =
    heading !== undefined && a.name === 'a' && b.name === 'a' && toB.findLast(isHeading)?.name === heading;
  const isNamedAlike = areHeadlines || (a.name === b.name && namesOf(a).some((name) => namesOf(b).includes(name)));
  if (!isInStep && !isNamedAlike) return undefined;
  if (!isNamedAlike && shapeOf(lineOf(a)) !== shapeOf(lineOf(b))) return undefined;
  if (!areHeadlines && !isSameKind(topA, topB) && !(depth > 1 && isBuiltAlike(topA, topB))) return undefined;
  if (toA.length !== toB.length && depth === 1 && !isBuiltAlike(topA, topB) && topA.name !== 'li') return undefined;
  if (isCell(topA) && !isItemOf(topA, holder)) return undefined;

  let level = 0;
  for (let at = 1; isInStep && at < depth; at++) if (isItemOf(toA[at] as Node, toA[level] as Node)) level = at;
  const columnOf = (line: Node[]) =>
    line.slice(level + 1).flatMap((node) => (isCell(node) ? siblingsOf(node).indexOf(node) : []))[0];
  if (!isNamedAlike && columnOf(toA) !== columnOf(toB)) return undefined;

  const [rowA, rowB] = [toA[level], toB[level]] as [Node, Node];
  const shared = namesOf(rowA).filter((name) => namesOf(rowB).includes(name));
  const inner = isInStep ? toA.slice(level + 1, depth) : [];
  const hasCounterpart = (node: Node) =>
    areHeadlines ? elementsIn(node).some(({ name }) => name === heading) : holdsPath(node, inner);
  const isRow = (node: Node) =>
    node === rowA ||
    node === rowB ||
    (node.name === rowA.name &&
      (shared.length > 0 && namesOf(node).some((name) => shared.includes(name))
        ? hasCounterpart(node) || isBuiltAlike(node, rowA)
        : (shared.length === 0 || node.name === 'li') && hasCounterpart(node) && isPeer(node, rowA)));

  let holders = partsOfList(holder, topA);
  for (const step of toA.slice(0, level))
    holders = holders.flatMap(childElements).filter((child) => isSameKind(step, child));
  const rows = holders.flatMap(childElements).filter(isRow);
  return rows.includes(rowA) && rows.includes(rowB) ? rows : [rowA, rowB].sort((x, y) => x.order - y.order);
}

const isDatedLink = ({ next }: Node) => next !== null && !isElement(next) && dateIn(lineOf(next)) !== undefined;

/** A table's heading or footer has other cells than its rows, and a separator has no content. */
function isPeer(node: Node, row: Node): boolean {
  if ((lineOf(node) === '' && lineOf(row) !== '') || isHeadingRow(node)) return false;
  if (row.name === 'a' && isDatedLink(row)) return isDatedLink(node);
  const cellsOf = (one: Node) =>
    childElements(one)
      .map(({ name }) => name)
      .join();
  return row.name !== 'tr' || cellsOf(node) === cellsOf(row);
}

/** A list may be broken into several `<ul>`s, or into the lines of a grid, which then stand side by side. */
function partsOfList(holder: Node, row: Node): Node[] {
  if (!isElement(holder)) return [holder];
  return siblingsOf(holder).filter(
    (part) =>
      part === holder ||
      (part.name === holder.name &&
        namesOf(part).join() === namesOf(holder).join() &&
        shareOf(sampleOf(childElements(part), 6), (child) => isSameKind(row, child) && isBuiltAlike(row, child)) >=
          0.5),
  );
}

/** A row of `<th>`s; or a first row of plain words, above one that has links, dates or numbers in their place. */
export function isHeadingRow(row: Node): boolean {
  if (row.name !== 'tr') return false;
  const cells = childElements(row);
  if (row.parent?.name === 'thead' || cells.every(({ name }) => name === 'th')) return true;
  const below = neighbour(row, 'next');
  if (
    below === undefined ||
    cells.length < 2 ||
    siblingsOf(row).find((one) => one.children.filter(isCell).length > 1) !== row
  )
    return false;
  const isPlain = (cell: Node) => /words|blank/.test(shapeOf(lineOf(cell))) && !elementsIn(cell, 5).some(isLink);
  const lower = [below, neighbour(below, 'next')].flatMap((one) => (one ? childElements(one) : []));
  return cells.every((cell) => isPlain(cell) && lineOf(cell).length <= 25) && !lower.every(isPlain);
}

/** One property of a thing, as in `<tr><th>Size</th><td>12</td></tr>`. */
export function isLabelledValue(row: Node): boolean {
  const [first, second, third] = childElements(row);
  if (first === undefined || second === undefined || third !== undefined) return false;
  return labelBefore(second) !== undefined && !elementsIn(first, 5).some(isLink);
}

/** In a grid, each row is a nameless column around a card. The card's name makes the better selector. */
export function namedRows(rows: Node[]): Node[] {
  if (
    rows.some(
      (row) => (row.name !== 'div' && classesOf(row).length === 0) || namesOf(row).length > 0 || row.name === 'tr',
    )
  )
    return rows;
  const cards = rows.flatMap(childElements);
  const name = cards[0] && namesOf(cards[0])[0];
  const isWrapping = (row: Node, at: number) => cards[at]?.parent === row && ownText(row) === '';
  const areCards = name && cards.length === rows.length && cards.every((card) => namesOf(card).includes(name));
  return areCards && rows.every(isWrapping) ? cards : rows;
}
