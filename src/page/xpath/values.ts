import type { Node } from '../node.js';
import { textContent } from '../text.js';

/** A node-set is always in document order. */
export type XPathValue = Node[] | string | number | boolean;
export type ValueType = 'nodes' | 'string' | 'number' | 'boolean';

export function asString(value: XPathValue): string {
  if (typeof value === 'object') return value[0] === undefined ? '' : textContent(value[0]);
  const text = String(value);
  const needsPlainDigits = typeof value === 'number' && text.includes('e');
  return needsPlainDigits ? value.toLocaleString('en', { useGrouping: false, maximumSignificantDigits: 21 }) : text;
}

export function asNumber(value: XPathValue): number {
  if (typeof value === 'number' || typeof value === 'boolean') return Number(value);
  const text = asString(value);
  return /^[ \t\r\n]*-?(?:\d+(?:\.\d*)?|\.\d+)[ \t\r\n]*$/.test(text) ? Number(text) : Number.NaN;
}

export function asBoolean(value: XPathValue): boolean {
  return typeof value === 'object' ? value.length > 0 : Boolean(value);
}

type Atom = string | number | boolean;

function equals(a: Atom, b: Atom): boolean {
  if (typeof a === 'boolean' || typeof b === 'boolean') return asBoolean(a) === asBoolean(b);
  return typeof a === 'number' || typeof b === 'number' ? asNumber(a) === asNumber(b) : a === b;
}

/** A comparison with a node-set holds if it holds for any of its nodes. */
const existential =
  (holds: (a: Atom, b: Atom) => boolean) =>
  (left: XPathValue, right: XPathValue): boolean => {
    if (typeof left !== 'object' && typeof right !== 'object') return holds(left, right);
    if (typeof left === 'boolean' || typeof right === 'boolean') return holds(asBoolean(left), asBoolean(right));
    const rights = typeof right === 'object' ? right.map(textContent) : [right];
    const holdsForAny = (a: Atom) => rights.some((b) => holds(a, b));
    return typeof left === 'object' ? left.some((node) => holdsForAny(textContent(node))) : holdsForAny(left);
  };

export const COMPARISONS: Record<string, (left: XPathValue, right: XPathValue) => boolean> = {
  '=': existential(equals),
  '!=': existential((a, b) => !equals(a, b)),
  '<': existential((a, b) => asNumber(a) < asNumber(b)),
  '<=': existential((a, b) => asNumber(a) <= asNumber(b)),
  '>': existential((a, b) => asNumber(a) > asNumber(b)),
  '>=': existential((a, b) => asNumber(a) >= asNumber(b)),
};

export const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  div: (a, b) => a / b,
  mod: (a, b) => a % b,
};
