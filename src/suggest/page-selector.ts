import { CssSelector } from '../page/css/selector.js';
import type { Node } from '../page/node.js';
import { isUsable, writtenClasses } from './class-names.js';
import { byLabel, type Choice, cheapestFirst, compoundsOf, joined, placesOf, tagOf } from './compounds.js';
import { commonAncestor, elementsIn, lineage, sampleOf, select, siblingsOf } from './elements.js';

const MOST_ANCESTORS = 12;
const MOST_COMPOUNDS = 4;
const MOST_FILTERS = 20;
/** A chain of `>` is spelt out for this many levels. */
const LONGEST_CHAIN = 4;
/** Of `div`, `p` and the like, which on another page will match something else. */
const VAGUE = /^(?!h1$|main$|article$)[a-z\d]+(?::|$)/;

const matching = ({ text }: Choice, nodes: Node[]) => {
  const selector = new CssSelector(text);
  return nodes.every((node) => selector.matches(node));
};

/** What may stand in front of the element's own compound, each with its combinator. */
function contextsOf(element: Node): Choice[] {
  const ancestors = lineage(element).slice(1, -1);
  const contexts: Choice[] = [];
  let chain = { text: ' > ', cost: 0.2 };
  const near: Choice[] = [];
  for (const [level, ancestor] of ancestors.entries()) {
    const compounds = compoundsOf(ancestor).slice(0, level < MOST_ANCESTORS ? MOST_COMPOUNDS : 1);
    if (level >= MOST_ANCESTORS && !compounds[0]?.text.startsWith('#')) continue;
    for (const compound of [...compounds, ...byLabel(ancestor)]) {
      const far = { text: `${compound.text} `, cost: compound.cost + level * 0.05 };
      contexts.push(far, ...near.map((inner) => joined(far, '', inner)));
      if (level < LONGEST_CHAIN) contexts.push(joined(compound, '', chain));
    }
    if (level < 2) near.push(...compounds.slice(0, 2).map((one) => joined(one, '', chain)));
    chain = { text: ` > ${tagOf(ancestor)}${chain.text}`, cost: chain.cost + 0.6 };
  }
  return contexts;
}

/** Tests that might tell rows from the headings and separators among them. */
function filtersFor(row: Node, strangers: Node[]): Choice[] {
  const inside = elementsIn(row, 30)
    .slice(1)
    .flatMap((element) => compoundsOf(element).slice(0, 2));
  const theirs = sampleOf(strangers, 6).flatMap((stranger) => [
    ...writtenClasses(stranger)
      .filter(isUsable)
      .map((name) => `.${name}`),
    ...elementsIn(stranger, 4)
      .slice(1)
      .map((element) => `:has(${compoundsOf(element)[0]?.text})`),
    // Among links to files, those that sort the list or lead up.
    ...(/^[?/.]/.exec(stranger.attribute('href') ?? '') ?? []).map((start) => `[href^="${start}"]`),
  ]);
  const own = row.attributes.filter(({ name }) => isUsable(name) && name !== 'style');
  return cheapestFirst([
    // Every row will have its link and its heading; a badge may be there only today.
    ...inside.map(({ text, cost }) => ({ text: `:has(${text})`, cost: /^(?:a|td|h\d)$/.test(text) ? 0.8 : cost })),
    ...theirs.map((text) => ({ text: `:not(${text})`, cost: 1.5 })),
    ...own.map(({ name }) => ({ text: `[${name}]`, cost: 1.6 })),
    ...['a[href]', 'td + td', 'td + td + td'].map((text) => ({ text: `:has(${text})`, cost: 1.7 })),
    ...[':not(:first-child)', ':not(:last-child)', ':not(:empty)'].map((text) => ({ text, cost: 2 })),
    { text: ':not(:first-child, :last-child)', cost: 3 },
  ]);
}

/** One test that leaves out all the strangers; or two, as for a table with both a heading and a pager. */
function filterFor(targets: Node[], strangers: Node[]): Choice | undefined {
  const letsThrough = ({ text }: Choice, nodes: Node[]) => {
    const selector = new CssSelector(text);
    return nodes.filter((node) => selector.matches(node));
  };
  const sample = sampleOf(strangers, 200);
  const filters = filtersFor(targets[0] as Node, strangers)
    .map((filter) => ({ filter, left: letsThrough(filter, sample) }))
    .filter(({ filter, left }) => left.length < sample.length && matching(filter, sampleOf(targets)));
  const pairs = filters.flatMap(({ filter, left }, at) =>
    left.length === 0
      ? filter
      : filters
          .slice(at + 1)
          .filter((other) => !other.left.some((node) => left.includes(node)))
          .map((other) => joined(filter, '', other.filter)),
  );
  return cheapestFirst(pairs)
    .slice(0, MOST_FILTERS)
    .find((filter) => letsThrough(filter, strangers).length === 0 && matching(filter, targets));
}

/** The compounds that fit all the targets; those that fit none of their other siblings, if there are any such. */
function ownCompounds(targets: Node[]): Choice[] {
  const [first] = targets as [Node];
  const wanted = new Set(targets);
  const families = new Set(targets.map(siblingsOf));
  const others = [...families].flat().filter((sibling) => !wanted.has(sibling));
  const shared = [...compoundsOf(first), ...placesOf(first)].filter((one) => matching(one, targets));
  const exact = shared.slice(0, 2 * MOST_COMPOUNDS).flatMap((compound) => {
    const selector = new CssSelector(compound.text);
    const strangers = others.filter((other) => selector.matches(other));
    if (strangers.length === 0) return compound;
    if (targets.length === 1) return [];
    const filter = filterFor(targets, strangers);
    return filter ? joined(compound, '', filter) : [];
  });
  return exact.length > 0 ? exact : shared.length > 0 ? shared.slice(0, 1) : [{ text: '*', cost: 3 }];
}

/** The cheapest selector that fits the targets, and no element that `isRival` names. */
function search(targets: Node[], owns: Choice[], isRival: (node: Node) => boolean): string | undefined {
  const [first] = targets as [Node];
  const contexts = contextsOf(first);
  const rivals = new Map<string, Node[]>();
  const ownOf = new Map<string, string>();
  const choices = owns.flatMap((own) => {
    const alone = { ...own, cost: own.cost + (VAGUE.test(own.text) && !own.text.includes(':contains') ? 2 : 0) };
    const all = [alone, ...contexts.map((context) => joined(context, '', own))];
    for (const { text } of all) ownOf.set(text, own.text);
    return all;
  });
  return cheapestFirst(choices).find(({ text }) => {
    const own = ownOf.get(text) as string;
    if (!rivals.has(own)) rivals.set(own, select(own, first.root).filter(isRival));
    const known = rivals.get(own) as Node[];
    const selector = new CssSelector(text);
    const at = known.findIndex((rival) => selector.matches(rival));
    // The rival that beat one selector is the likeliest to beat the next.
    if (at > 0) [known[0], known[at]] = [known[at] as Node, known[0] as Node];
    return at === -1 && targets.every((target) => selector.matches(target));
  })?.text;
}

/** The last resort: the way down from an ancestor that has a name of its own, by position. */
function pathTo(element: Node): string {
  const steps = [];
  for (const node of lineage(element)) {
    const [named] = compoundsOf(node);
    if (named && /^[#.[]/.test(named.text) && select(named.text, node.root, 2).length === 1)
      return [named.text, ...steps].join(' > ');
    const isAlone = siblingsOf(node).every((sibling) => sibling === node || sibling.name !== node.name);
    steps.unshift(isAlone ? tagOf(node) : (placesOf(node)[0] as Choice).text);
    if (node.name === 'body') break;
  }
  return steps.join(' > ');
}

/** A selector whose first match on the page is this element. */
export function selectorOfOne(element: Node): string {
  const owns = [...compoundsOf(element).slice(0, 2 * MOST_COMPOUNDS), ...byLabel(element)].filter((one) =>
    matching(one, [element]),
  );
  const isEarlier = (node: Node) => node.order < element.order;
  return (
    search([element], owns, (node) => node !== element) ??
    search([element], [...owns, ...placesOf(element)], isEarlier) ??
    pathTo(element)
  );
}

/** A selector for these elements, which are alike. It matches others too only if nothing simple tells them apart. */
export function selectorOfAll(targets: Node[]): string {
  const [first] = targets as [Node];
  const wanted = new Set(targets);
  const owns = ownCompounds(targets);
  const exact = search(targets, owns, (node) => !wanted.has(node));
  if (exact !== undefined && exact.split(/ > | /).length <= LONGEST_CHAIN) return exact;
  // A class that a few more elements have is a better guide than a long way down to just these.
  const [named] = owns.filter(({ text }) => /^\w*\./.test(text));
  if (named && select(named.text, first.root).length <= targets.length * 1.25) return named.text;
  const long = exact ?? pathToAll(targets, owns[0] as Choice);
  const matched = new Set(select(long, first.root));
  const loose = search(targets, owns, (node) => !matched.has(node));
  return loose !== undefined && loose.length < long.length ? loose : long;
}

function pathToAll(targets: Node[], own: Choice): string {
  const [first] = targets as [Node];
  const holder = targets.length > 1 ? commonAncestor(first, targets.at(-1) as Node) : (first.parent as Node);
  const between = lineage(first, holder).slice(1).reverse().map(tagOf);
  const path = { text: [pathTo(holder), ...between, own.text].filter(Boolean).join(' > '), cost: 0 };
  return matching(path, targets) ? path.text : `${pathTo(holder)} ${own.text}`;
}
