import { familyOf } from '../page/css/positions.js';
import { CssSelector } from '../page/css/selector.js';
import type { Node } from '../page/node.js';
import { visibleText } from '../page/text.js';
import { Kind } from '../page/tree.js';

export const isElement = (node: Node | null | undefined): node is Node => node?.kind === Kind.Element;
export const isHeading = (node: Node) => /^h[1-6]$/.test(node.name);
export const isCell = (node: Node) => node.name === 'td' || node.name === 'th';
/** As a price is, once it has been lowered. */
export const isStruck = (node: Node) => lineage(node).some(({ name }) => /^(?:del|s|strike)$/.test(name));
export const childElements = (node: Node) => node.children.filter(isElement);
/** With the element itself. */
export const siblingsOf = (element: Node) => familyOf(element).elements;

export const squeezed = (text: string) => text.replace(/\s+/g, ' ').trim();
export const lineOf = (node: Node) => squeezed(visibleText(node));

/** Length by what a text says: a Chinese character tells as much as two letters, or more. */
export const widthOf = (text: string) => text.length + (text.match(/[\u2e80-\ud7af]/g)?.length ?? 0);

export const select = (selector: string, scope: Node, limit?: number) =>
  new CssSelector(selector).select(scope, [], limit);

/** The element and those around it, innermost first, up to but without `top`. */
export function lineage(node: Node, top: Node | null = null): Node[] {
  const line = [];
  for (let above: Node | null = node; above !== null && above !== top; above = above.parent)
    if (isElement(above)) line.push(above);
  return line;
}

export function commonAncestor(a: Node, b: Node): Node {
  const aroundA = new Set(lineage(a));
  return lineage(b).find((node) => aroundA.has(node)) ?? a.root;
}

/** The elements of a subtree in document order, its root included. */
export function elementsIn(root: Node, limit = Number.POSITIVE_INFINITY): Node[] {
  const found = [];
  for (let node: Node | null = root; node !== null && found.length < limit; node = node.following(root))
    if (isElement(node)) found.push(node);
  return found;
}

export function neighbour(element: Node, side: 'previous' | 'next'): Node | undefined {
  let sibling = element[side];
  while (sibling !== null && sibling.kind !== Kind.Element) sibling = sibling[side];
  return sibling ?? undefined;
}

/** A link to another page, as opposed to an anchor or a button for a script. */
export function isLink(node: Node): boolean {
  return node.name === 'a' && !/^\s*(?:$|#|javascript:)/i.test(node.attribute('href') ?? '');
}

export const linkAt = (node: Node) => lineage(node).find(isLink) ?? elementsIn(node).find(isLink);

/** What a link says if it is only a picture. */
export function captionOf(link: Node): { element: Node; attribute: string; text: string } | undefined {
  for (const element of elementsIn(link, 5)) {
    const attribute = element.name === 'img' ? 'alt' : 'title';
    const text = squeezed(element.attribute(attribute) ?? '');
    if (text !== '') return { element, attribute, text };
  }
  return undefined;
}

/** At most `count` items, evenly spread, so that work on rows does not grow with their number. */
export function sampleOf<T>(items: T[], count = 40): T[] {
  if (items.length <= count) return items;
  // The remainder shifts the picks, which would otherwise keep in step with rows that alternate.
  return Array.from({ length: count }, (_, at) => {
    const [from, to] = [at, at + 1].map((part) => Math.floor((part * items.length) / count)) as [number, number];
    return items[from + (at % (to - from))] as T;
  });
}

export const sumOf = <T>(items: T[], value: (item: T) => number) => items.reduce((sum, item) => sum + value(item), 0);
export const meanOf = <T>(items: T[], value: (item: T) => number) => sumOf(items, value) / (items.length || 1);
export const shareOf = <T>(items: T[], holds: (item: T) => unknown) => meanOf(items, (item) => (holds(item) ? 1 : 0));

/** The first of the items with the highest score. */
export function bestOf<T>(items: Iterable<T>, score: (item: T) => number): T | undefined {
  let best: { item: T; score: number } | undefined;
  for (const item of items) {
    const own = score(item);
    if (best === undefined || own > best.score) best = { item, score: own };
  }
  return best?.item;
}

export function groupsOf<T, Key>(items: Iterable<T>, keysOf: (item: T) => Key[]): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    for (const key of keysOf(item)) {
      const group = groups.get(key);
      if (group) group.push(item);
      else groups.set(key, [item]);
    }
  }
  return groups;
}
