import { Node } from '../page/node.js';
import { compileRegex } from '../rule/regex.js';
import type { WhenSpec } from '../rule/schema.js';
import { compileChain } from './chain.js';
import type { Context } from './context.js';
import type { Site } from './site.js';
import { textOf, toJson, toSource, toText, type Value } from './values.js';

export type Condition = (context: Context) => boolean;

/** Compiles a `when` test. Without `get`, it looks at the page's source. */
export function compileCondition(spec: WhenSpec, site: Site): Condition {
  const {
    get,
    contains,
    equals,
    matches,
    not = false,
    caseSensitive,
  } = typeof spec === 'string' ? { get: spec } : spec;
  const fold = (text: string) => (caseSensitive ? text : text.toLowerCase());
  const tests: ((text: string) => boolean)[] = [];
  if (contains !== undefined) tests.push((text) => fold(text).includes(fold(contains)));
  if (equals !== undefined) tests.push((text) => fold(text) === fold(equals));
  if (matches !== undefined) {
    const regex = site.at('matches').attempt(() => compileRegex(matches, caseSensitive ? '' : 'i'));
    tests.push((text) => regex?.test(text) === true);
  }
  if (get === undefined && tests.length === 0) site.refuse('a test needs get, contains, equals or matches');

  const passes = (value: Value) => {
    if (tests.length === 0) return value instanceof Node || (value !== false && toJson(value) !== null);
    const text = toText(value);
    return tests.every((test) => test(text));
  };
  const chain = get === undefined ? null : compileChain(get, site.at('get'), { all: tests.length > 0, places: true });
  return (context) => {
    context.field = 'when';
    context.step = matches === undefined ? '' : `matches: ${matches}`;
    context.tracer?.beginChain(context.type, 'when');
    const values = chain ? chain([context.page], context) : [textOf(toSource(context.page))];
    return values.some(passes) !== not;
  };
}
