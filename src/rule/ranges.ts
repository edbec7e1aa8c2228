import { InvalidValue } from './errors.js';

/** The texts that a pattern stands for. They are counted without being made, and made one at a time. */
export interface Expansion {
  count: number;
  at(index: number): string;
}

const MAX_NESTING = 20;

/** Reads `{1..50}`, `{01..50}`, `{0..500..20}`, `{a..z}`, `{x,y}` and lists that hold further ranges. */
export function parseRanges(pattern: string, nesting = 0): Expansion {
  if (nesting > MAX_NESTING) throw new InvalidValue(`ranges are nested more than ${MAX_NESTING} deep`);
  const parts: Expansion[] = [];
  let literalStart = 0;
  for (let at = 0; at < pattern.length; at++) {
    if (pattern[at] !== '{') continue;
    const { items, end } = readBraces(pattern, at);
    const isPlaceholder = pattern[at - 1] === '$';
    const isJson = /^\s*(?:"|%22)/.test(items[0] as string);
    const range = isPlaceholder || isJson ? null : toRange(items, nesting);
    if (range) {
      parts.push(literal(pattern.slice(literalStart, at)), range);
      literalStart = end + 1;
    }
    at = end;
  }
  return product([...parts, literal(pattern.slice(literalStart))]);
}

function readBraces(pattern: string, open: number): { items: string[]; end: number } {
  const items = [];
  let itemStart = open + 1;
  let depth = 0;
  for (let at = open; at < pattern.length; at++) {
    if (pattern[at] === '{') depth++;
    const closes = pattern[at] === '}' && --depth === 0;
    if (closes || (pattern[at] === ',' && depth === 1)) {
      items.push(pattern.slice(itemStart, at));
      itemStart = at + 1;
    }
    if (closes) return { items, end: at };
  }
  throw new InvalidValue('a { is never closed; write %7B for a brace that is part of the URL');
}

function toRange(items: string[], nesting: number): Expansion | null {
  if (items.length > 1) return union(items.map((item) => parseRanges(item.trim(), nesting + 1)));
  const inside = (items[0] as string).replaceAll(' ', '');
  if (inside === '') return null;
  const [, from, to, step = '1'] = /^(-?\d{1,15}|[a-z])\.\.(-?\d{1,15}|[a-z])(?:\.\.-?(\d+))?$/i.exec(inside) ?? [];
  const kindOf = (end: string) =>
    end
      .replace(/^-?\d+$/, '0')
      .replace(/[a-z]/, 'a')
      .replace(/[A-Z]/, 'A');
  if (from === undefined || to === undefined || kindOf(from) !== kindOf(to) || Number(step) === 0) {
    throw new InvalidValue(
      `{${inside}} is not a range: write {1..50}, {01..50}, {0..500..20}, {a..z} or {x,y}; a var is \${name}, and a plain brace %7B`,
    );
  }
  if (kindOf(from) !== '0') return sequence(from.charCodeAt(0), to.charCodeAt(0), Number(step), String.fromCharCode);
  const width = /^0\d/.test(from) || /^0\d/.test(to) ? Math.max(from.length, to.length) : 0;
  return sequence(Number(from), Number(to), Number(step), (n) => String(n).padStart(n < 0 ? 0 : width, '0'));
}

function literal(text: string): Expansion {
  return { count: 1, at: () => text };
}

function sequence(from: number, to: number, step: number, format: (n: number) => string): Expansion {
  const count = Math.floor(Math.abs(to - from) / step) + 1;
  return { count, at: (index) => format(from + Math.sign(to - from) * step * index) };
}

function union(choices: Expansion[]): Expansion {
  return {
    count: choices.reduce((sum, { count }) => sum + count, 0),
    at(index) {
      let rest = index;
      for (const choice of choices) {
        if (rest < choice.count) return choice.at(rest);
        rest -= choice.count;
      }
      throw new RangeError(`no choice ${index}`);
    },
  };
}

/** The last part changes fastest, as in a shell. */
function product(parts: Expansion[]): Expansion {
  return {
    count: parts.reduce((total, { count }) => total * count, 1),
    at(index) {
      let rest = index;
      return parts.reduceRight((text, part) => {
        const piece = part.at(rest % part.count);
        rest = Math.floor(rest / part.count);
        return piece + text;
      }, '');
    },
  };
}
