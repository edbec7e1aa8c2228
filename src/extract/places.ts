// Where a regex or a marker looks in an element: inside it, or in its own tags as well.
import { innerSource } from '../page/markup.js';
import { Node } from '../page/node.js';
import { Kind } from '../page/tree.js';
import { Markup, toSource, type Value } from './values.js';

/** The sources to try in turn, until one gives a match. */
export type Places = (value: Value) => Iterable<Markup | string>;

export function inside(value: Value): Markup | string {
  const whole = toSource(value);
  const hasOwnTags = value instanceof Node && value.kind === Kind.Element && typeof whole !== 'string';
  return hasOwnTags ? new Markup(innerSource(whole.text, value.name), false) : whole;
}

export function* insideThenWhole(value: Value): Iterable<Markup | string> {
  yield inside(value);
  if (value instanceof Node) yield toSource(value);
}

/** A pattern about tags sees the whole element. A bare one such as `\d+` must not, or it would find the 2 of `<h2>`. */
export function placesFor(pattern: string): Places {
  const literal = pattern.replace(/\(\?(?:<?[=!]|<\w+>|[ims]+\))|<[*;,]>|\\\w(?:\{.*?\})?|\[.*?\]/g, ' ');
  if (/[<>="]/.test(literal)) return (value) => [toSource(value)];
  return /\/|[a-z]{2}/i.test(literal) ? insideThenWhole : (value) => [inside(value)];
}
