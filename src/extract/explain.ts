import { closest, distance } from 'fastest-levenshtein';
import { CssSelector } from '../page/css/selector.js';
import { JsonPath } from '../page/jsonpath.js';
import { Node } from '../page/node.js';
import { PageError, SelectorError } from '../page/page-error.js';
import { Kind } from '../page/tree.js';
import { XPath } from '../page/xpath/xpath.js';
import type { Vars } from '../rule/schema.js';
import { isMap } from '../rule/shapes.js';
import type { NamedStep } from './chain.js';
import { STEPS } from './steps/index.js';
import { toData } from './steps/select.js';
import { toNode, type Value } from './values.js';

interface Dialect {
  prefixes(selector: string): string[];
  select(selector: string, start: Value): unknown[];
}

function dialectOf(step: string, vars: Vars): Dialect | undefined {
  const dialects: Record<string, Dialect> = {
    css: {
      prefixes: (selector) => new CssSelector(selector).prefixes(),
      select: (selector, start) => new CssSelector(selector).select(toNode(start)),
    },
    xpath: {
      prefixes: (selector) => new XPath(selector, vars).prefixes(),
      select: (selector, start) => [new XPath(selector, vars).evaluate(toNode(start))].flat(),
    },
    json: {
      prefixes: (selector) => new JsonPath(selector).prefixes(),
      select: (selector, start) => new JsonPath(selector).select(toData(start)),
    },
  };
  return dialects[step];
}

/** Says why a selector found nothing: the part that stopped matching, and what is probably meant. */
export function explainEmpty({ name, argument }: NamedStep, input: Value[], vars: Vars): string[] {
  if (name === 'attr') return explainAttribute(input);
  const dialect = dialectOf(name, vars);
  if (dialect === undefined) return [];
  const selector = argument as string;
  const select = (text: string) => input.flatMap((start) => (start === null ? [] : dialect.select(text, start)));
  try {
    let matched = { prefix: '', values: [] as unknown[] };
    let failed: string | undefined;
    for (const prefix of dialect.prefixes(selector)) {
      const values = select(prefix);
      if (values.length === 0) failed = prefix;
      if (failed) break;
      matched = { prefix, values };
    }
    const part = failed?.slice(matched.prefix.length).trim();
    const hints = [];
    if (part && matched.prefix)
      hints.push(`"${matched.prefix}" matches ${matched.values.length}, but then "${part}" matches nothing`);
    else if (part) hints.push(`"${part}" matches nothing`);
    else if (matched.prefix)
      hints.push(`"${matched.prefix}" matches ${matched.values.length}, but none has what the ending asks for`);

    if (name === 'json') return [...hints, ...keyHint(matched.values[0])];
    const mended = withTbodies(selector).find((candidate) => select(candidate).length > 0);
    if (mended)
      hints.push(`browsers put a tbody between a table and its rows, even where the source has none: write ${mended}`);
    return [...hints, ...(part ? otherHints(name, selector, part, input[0] as Value) : [])];
  } catch (error) {
    if (error instanceof PageError || error instanceof SelectorError) return [error.message];
    throw error;
  }
}

/** The selector with a tbody before all of its child rows, and before each one alone. */
function withTbodies(selector: string): string[] {
  const childRow = /(?<!\/|t(?:body|head|foot)\s*)(\s*>\s*|\/)(?=tr\b)/gi;
  const alone = [...selector.matchAll(childRow)].map(
    ({ 0: sign, index }) => `${selector.slice(0, index)}${sign}tbody${selector.slice(index)}`,
  );
  return alone.length === 0 ? [] : [selector.replace(childRow, '$1tbody$1'), ...alone];
}

function keyHint(holder: unknown): string[] {
  if (Array.isArray(holder)) return [`there is a list of ${holder.length} here: its items are [*]`];
  return isMap(holder) ? [`the keys here are: ${Object.keys(holder).slice(0, 20).join(', ')}`] : [];
}

function explainAttribute([first]: Value[]): string[] {
  if (!(first instanceof Node) || first.kind !== Kind.Element) return [];
  return [
    `the attributes of the first <${first.name}> are: ${first.attributes.map(({ name }) => name).join(', ') || 'none'}`,
  ];
}

function otherHints(dialect: string, selector: string, part: string, start: Value): string[] {
  if (dialect === 'xpath') {
    const [, foreign] = /\/(svg|math)$/.exec(part) ?? [];
    return foreign ? [`as in a browser, a plain name misses SVG and MathML: write *[local-name()="${foreign}"]`] : [];
  }
  if (Object.hasOwn(STEPS, selector)) return [`for the step of this name, write a list: [${selector}]`];
  const root = toNode(start);
  if (root.kind === Kind.Element && /^[\w.#[]/.test(selector) && !/[\s,>+~]/.test(selector)) {
    const found = new CssSelector(`:scope:is(${selector.replace(/::.*/, '')})`).select(root);
    if (found.length > 0) return ['the row itself matches, but a selector looks inside it: the row is :scope'];
  }
  const [, sign, wanted] = /^[>+~]?\s*([.#])([\w-]+)$/.exec(part) ?? [];
  if (wanted === undefined) return [];
  const names = new Set<string>();
  for (let node = root.first; node !== null; node = node.following(root)) {
    for (const name of node.attribute(sign === '.' ? 'class' : 'id')?.split(/\s+/) ?? []) names.add(name);
  }
  const nearest = names.size === 0 || names.has(wanted) ? '' : closest(wanted, [...names]);
  return nearest && distance(nearest, wanted) <= Math.max(2, wanted.length / 3)
    ? [`did you mean ${sign}${nearest}?`]
    : [];
}
