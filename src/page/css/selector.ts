import { isTraversal, parse, type Selector, SelectorType, stringify } from 'css-what';
import type { Node } from '../node.js';
import { SelectorError } from '../page-error.js';
import { ElementSearch, type Sketch } from '../search.js';
import { Kind, type Tree } from '../tree.js';
import { adapter } from './adapter.js';
import { compileTest, isScope, lastCompound, SCOPE, type Test } from './matcher.js';
import { unpacked, withRegexesPacked } from './regex-pseudos.js';

const DESCENDANT: Selector = { type: SelectorType.Descendant };

/** Scrapy's endings. After a space, `::text` takes the text of all descendants and not just the element's own. */
type Ending = { kind: 'text' } | { kind: 'allText' } | { kind: 'attr'; name: string };

interface Matcher {
  matches: Test;
  candidates: ElementSearch;
}

/** A CSS selector, compiled once. From an element it works as `querySelectorAll` does, and also reaches siblings. */
export class CssSelector {
  private readonly groups: Selector[][];
  private readonly ending: Ending | undefined;
  private readonly mayMatchScope: boolean;
  /** How many of the following elements a leading `+` or `~` can reach. */
  private readonly siblingReach: number;
  private readonly matchers: (Matcher | undefined)[] = [];
  private readonly scope: Node[] = [null as unknown as Node];

  /** `ignoresCase`: in class names and the values of attributes other than `id`. */
  constructor(text: string, ignoresCase = false) {
    try {
      this.groups = parse(withRegexesPacked(text.trim()));
      if (this.groups.length === 0) throw new Error('it is empty');
      if (ignoresCase) ignoreCaseIn(this.groups);
      const endings = this.groups.map(takeEnding);
      if (new Set(endings.map((ending) => JSON.stringify(ending))).size > 1) {
        throw new Error('its parts end in different ways; use the `or` step for alternatives');
      }
      this.ending = endings[0];
      for (const group of this.groups) {
        if (group.length === 0 || isTraversal(group[0] as Selector)) group.unshift(SCOPE);
        if (isTraversal(group.at(-1) as Selector)) throw new Error('it ends in a combinator');
      }
      this.matchers[0] = this.compile(false, false);
    } catch (error) {
      if (/^\s*[\w-]+\(/.test(text))
        throw new SelectorError(`this is read as CSS; for an XPath function, write [{ xpath: '${text}' }]`);
      throw new SelectorError(`bad CSS selector: ${(error as Error).message.replace(' by css-select', '').trim()}`);
    }
    this.mayMatchScope = this.groups.some((group) => lastCompound(group).some(isScope));
    this.siblingReach = Math.max(...this.groups.map(siblingReach));
  }

  /** Adds the matches to `found`, in document order, until it holds `limit`; and gives `found`. */
  select(scope: Node, found: Node[] = [], limit = Number.POSITIVE_INFINITY): Node[] {
    if (this.ending === undefined) {
      this.selectElements(scope, found, limit);
      return found;
    }
    const elements: Node[] = [];
    this.selectElements(scope, elements, Number.POSITIVE_INFINITY);
    for (const node of applyEnding(elements, this.ending)) found.push(node);
    return found;
  }

  /** For a selector that does not start from a scope. */
  matches(element: Node): boolean {
    return this.matcherFor(element.tree).matches(element);
  }

  /** The selector cut after each simple part, shortest first. A list of selectors has no such order. */
  prefixes(): string[] {
    const [group, ...others] = this.groups;
    if (group === undefined || others.length > 0) return [];
    return group.flatMap((part, index) =>
      isTraversal(part) ? [] : [unpacked(stringify([group.slice(0, index + 1)]))],
    );
  }

  private selectElements(scope: Node, found: Node[], limit: number): void {
    const matcher = this.matcherFor(scope.tree);
    this.scope[0] = scope.kind === Kind.Document ? (scope.children.find(adapter.isTag) ?? scope) : scope;
    if (this.mayMatchScope && scope.kind === Kind.Element && matcher.matches(scope)) found.push(scope);
    search(scope, matcher, found, limit);
    let reach = this.siblingReach;
    for (let sibling = scope.next; sibling !== null && reach > 0 && found.length < limit; sibling = sibling.next) {
      if (sibling.kind !== Kind.Element) continue;
      reach--;
      const outward = this.outwardMatcher(scope.tree);
      if (outward.matches(sibling)) found.push(sibling);
      search(sibling, outward, found, limit);
    }
    this.scope[0] = null as unknown as Node;
  }

  private matcherFor(tree: Tree): Matcher {
    const slot = modeOf(tree);
    this.matchers[slot] ??= this.compile(tree.isXml, slot === 1);
    return this.matchers[slot];
  }

  /** In `b, + dd`, only the second part may look at siblings. */
  private outwardMatcher(tree: Tree): Matcher {
    const slot = 3 + modeOf(tree);
    this.matchers[slot] ??= this.compile(tree.isXml, slot === 4, this.groups.filter(siblingReach));
    return this.matchers[slot];
  }

  private compile(xmlMode: boolean, quirksMode: boolean, groups = this.groups): Matcher {
    const matches = compileTest(groups, { xmlMode, quirksMode, scope: this.scope, has: hasTest });
    return { matches, candidates: new ElementSearch(groups.map(sketchOf)) };
  }
}

function ignoreCaseIn(groups: Selector[][]): void {
  for (const part of groups.flat()) {
    if (part.type === SelectorType.Attribute && part.name !== 'id') part.ignoreCase = true;
    else if (part.type === SelectorType.Pseudo && Array.isArray(part.data)) ignoreCaseIn(part.data);
  }
}

/** Whether an element matches, wherever it lies. */
export function elementTest(text: string): Test {
  const selector = new CssSelector(`:scope:is(${text})`);
  return (element) => selector.select(element, [], 1).length > 0;
}

function hasTest(relative: Selector[][]): Test {
  const anchored = relative.map((group) =>
    isTraversal(group[0] as Selector) || isScope(group[0]) ? group : [SCOPE, DESCENDANT, ...group],
  );
  const selector = new CssSelector(stringify(anchored));
  return (element) => selector.select(element, [], 1).length > 0;
}

function modeOf(tree: Tree): number {
  if (tree.isXml) return 2;
  return tree.mode === 'quirks' ? 1 : 0;
}

function search(root: Node, { matches, candidates }: Matcher, found: Node[], limit: number): void {
  if (found.length < limit) candidates.below(root, (element) => matches(element) && found.push(element) >= limit);
}

function sketchOf(group: Selector[]): Sketch {
  const compound = lastCompound(group);
  const attribute = compound
    .filter((part) => part.type === SelectorType.Attribute)
    .find(({ action, namespace }) => action !== 'not' && !namespace);
  // Only the longest run of plain characters is sure to stand in the source as it does in the selector.
  const [text = ''] = (attribute?.value.toLowerCase() ?? '').split(/[^ -~]/).sort((a, b) => b.length - a.length);
  return {
    name: compound.filter((part) => part.type === SelectorType.Tag).find(({ namespace }) => !namespace)?.name,
    attribute: attribute && { name: attribute.name.toLowerCase(), text },
  };
}

function siblingReach(group: Selector[]): number {
  const scopeAt = group.findIndex(isScope);
  if (scopeAt === -1) return 0;
  let reach = 0;
  for (const { type } of group.slice(scopeAt).filter(isTraversal)) {
    if (type === SelectorType.Sibling) return Number.POSITIVE_INFINITY;
    if (type !== SelectorType.Adjacent) break;
    reach++;
  }
  return reach;
}

function takeEnding(group: Selector[]): Ending | undefined {
  const last = group.at(-1);
  if (last?.type !== SelectorType.PseudoElement) return undefined;
  group.pop();
  const followsSpace = group.at(-1)?.type === SelectorType.Descendant;
  if (last.name === 'text') {
    if (followsSpace) group.pop();
    return { kind: followsSpace || group.length === 0 ? 'allText' : 'text' };
  }
  if (last.name !== 'attr' || !last.data?.trim()) throw new Error('the only endings are ::text and ::attr(name)');
  if (followsSpace) group.push({ type: SelectorType.Universal, namespace: null });
  return { kind: 'attr', name: last.data.trim().replace(/^(["'])(.*)\1$/, '$2') };
}

function applyEnding(elements: Node[], ending: Ending): Iterable<Node> {
  if (ending.kind === 'attr') return elements.flatMap((element) => attributeNode(element, ending.name) ?? []);
  const texts = new Set<Node>();
  for (const element of elements) {
    for (let node = element.first; node !== null; node = ending.kind === 'text' ? node.next : node.following(element)) {
      if (node.kind === Kind.Text) texts.add(node);
    }
  }
  if (elements.length < 2) return texts;
  return [...texts].sort((a, b) => a.order - b.order);
}

function attributeNode(element: Node, name: string): Node | undefined {
  const value = element.attribute(element.tree.isXml ? name : name.toLowerCase());
  return value === undefined ? undefined : element.attributeNode(name, value);
}
