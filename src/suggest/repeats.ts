import type { Node } from '../page/node.js';
import { classesOf, isAboutLooks, isUsable } from './class-names.js';
import { childElements, groupsOf } from './elements.js';
import { isDeclaredMargin, type Survey } from './survey.js';

/** Pieces of a sentence, or no content at all. */
const NEVER_ROWS = /^(?:br|hr|em|i|b|strong|u|sup|sub|code|img|input|label|option|th|thead|col|pre|body)$/;

/** Elements of one kind hold the same things, so their children may be parts of one list. */
export function kindOf(element: Node): string {
  const id = element.attribute('id');
  const name = classesOf(element).find((one) => !isAboutLooks(one));
  return `${element.name}.${name ?? (id && isUsable(id) && !/\d/.test(id) ? id : '')}`;
}

/** The tags of its first children and theirs, which tell a title's row from the summary's row under it. */
export function outlineOf(element: Node): string {
  const firstOf = (node: Node) => childElements(node).slice(0, 4);
  return firstOf(element)
    .map((child) => `${child.name}(${firstOf(child).map(({ name }) => name)})`)
    .join();
}

const groupingsOf = (element: Node) => [
  element.name,
  `${element.name}>${outlineOf(element)}`,
  ...classesOf(element).map((name) => `${element.name}.${name}`),
];

/**
 * Every set of elements that might be the rows of a list, as its parts: one for each parent. Each element is in only a
 * few sets, so there is about as much to look at as the page is long.
 */
export function* repeatsIn(survey: Survey): Generator<Node[][]> {
  const hasContent = (element: Node) => survey.of(element).text > 0 || survey.of(element).hasImage;
  const waiting = [[survey.root]];
  for (const parents of waiting) {
    const children = parents.flatMap(childElements).filter(hasContent);
    for (const kind of groupsOf(children, (child) => [kindOf(child)]).values()) waiting.push(kind);
    if (children.length <= parents.length) continue;
    const seen = new Set<string>();
    const eligible = children.filter((child) => !NEVER_ROWS.test(child.name) && !isDeclaredMargin(child));
    for (const group of groupsOf(eligible, groupingsOf).values()) {
      const identity = `${group.length} ${group[0]?.order} ${group.at(-1)?.order}`;
      const parts = [...groupsOf(group, ({ parent }) => [parent]).values()];
      if (parts.length < group.length && seen.size < seen.add(identity).size) yield parts;
    }
  }
}
