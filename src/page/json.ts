import { createRequire } from 'node:module';
import type { Expression, Node as Syntax } from 'acorn';
import { PageError } from './page-error.js';

const require = createRequire(import.meta.url);

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** A number with more digits than a double holds. It is written out as a string, so that no reader rounds it. */
export class LongNumber {
  constructor(readonly digits: string) {}
}

/** The number that these digits spell, if a double holds it exactly. */
export function exactNumber(digits: string): number | LongNumber {
  const number = Number(digits);
  if (digits.length < 16 && Number.isFinite(number)) return number;
  const { isSafeNumber } = require('lossless-json') as typeof import('lossless-json');
  const isExact = isSafeNumber(digits) && (Math.abs(number) <= Number.MAX_SAFE_INTEGER || /e/i.test(digits));
  return isExact ? number : new LongNumber(digits);
}

/** Parsed data holds long numbers as strings, which JSONPath filters can compare. This recalls which they were. */
const longNumberKeys = new WeakMap<object, Set<string>>();

export function memberOf(holder: object, key: string | number): Json | LongNumber {
  const value = (holder as Record<string, Json>)[key] as Json;
  return typeof value === 'string' && longNumberKeys.get(holder)?.has(String(key)) ? new LongNumber(value) : value;
}

/** Reads JSON, JSONP, or a JavaScript literal with or without `name =` in front. */
export function parseJson(text: string): Json {
  try {
    if (!/[\d.]{16}/.test(text)) return JSON.parse(text);
    const { parse } = require('lossless-json') as typeof import('lossless-json');
    return settle(parse(text, null, { parseNumber: exactNumber, onDuplicateKey: ({ newValue }) => newValue }));
  } catch (strictError) {
    try {
      const { parseExpressionAt } = require('acorn') as typeof import('acorn');
      const script = withEscapedBreaks(text)
        .replace(/^\s*(?:\)\]\}',?|(?:var|let|const)\s)/, '')
        .replace(/<\/script[\s>].*/is, '');
      return settle(evaluate(outerLiteral(parseExpressionAt(script, 0, { ecmaVersion: 'latest' }))));
    } catch {
      throw new PageError('not JSON', `the text is not JSON: ${(strictError as Error).message.slice(0, 120)}`);
    }
  }
}

/** Hand-written JSON-LD often has line breaks inside its strings. */
function withEscapedBreaks(text: string): string {
  if (!/^\s*[[{][\s[{]*"/.test(text)) return text;
  return text.replace(/"(?:[^"\\]|\\.)*"/gs, (string) => string.replace(/\r\n?|\n/g, '\\n'));
}

function settle(value: unknown): Json {
  if (value instanceof LongNumber) return value.digits;
  if (typeof value !== 'object' || value === null) return value as Json;
  const holder = value as Record<string, unknown>;
  for (const key of Object.keys(holder)) {
    const member = holder[key];
    if (member instanceof LongNumber) longNumberKeys.set(holder, (longNumberKeys.get(holder) ?? new Set()).add(key));
    if (typeof member === 'object') holder[key] = settle(member);
  }
  return value as Json;
}

function outerLiteral(node: Expression): Syntax {
  if (node.type === 'AssignmentExpression') return outerLiteral(node.right);
  if (node.type === 'SequenceExpression') return outerLiteral(node.expressions[0] as Expression);
  if (node.type === 'LogicalExpression') return outerLiteral(node.right);
  const inner = node.type === 'CallExpression' ? (node.arguments[0] as Expression) : node;
  if (inner.type === 'ObjectExpression' || inner.type === 'ArrayExpression') return inner;
  if (inner.type === 'Literal' && typeof inner.value === 'string') {
    return inner === node
      ? inner
      : outerLiteral(require('acorn').parseExpressionAt(inner.value, 0, { ecmaVersion: 2022 }));
  }
  throw new SyntaxError('no literal');
}

/** Nothing is run: whatever is not plain data (a function, a variable) reads as null. */
function evaluate(syntax: Syntax | null): unknown {
  const node = syntax as Expression | null;
  switch (node?.type) {
    case 'Literal':
      if (node.bigint) return exactNumber(node.bigint);
      if (typeof node.value === 'number' && /^[\d.]+$/.test(node.raw ?? '')) return exactNumber(node.raw as string);
      return node.regex ? null : node.value;
    case 'TemplateLiteral':
      return node.expressions.length === 0 ? node.quasis[0]?.value.cooked : null;
    case 'ArrayExpression':
      return node.elements.map(evaluate);
    case 'ObjectExpression':
      return Object.fromEntries(
        node.properties.flatMap((property) => {
          if (property.type !== 'Property' || property.computed) return [];
          const key = property.key.type === 'Identifier' ? property.key.name : settle(evaluate(property.key));
          return [[key, evaluate(property.value)]];
        }),
      );
    case 'UnaryExpression': {
      const operand = evaluate(node.argument);
      if (operand === null) return null;
      if (node.operator === '!') return !operand;
      if (node.operator === '+') return operand;
      if (node.operator !== '-') return null;
      return operand instanceof LongNumber ? new LongNumber(`-${operand.digits}`) : -Number(operand);
    }
    default:
      return null;
  }
}

/** A value that has been written already, and is parsed only if someone must look inside. */
export class JsonText {
  constructor(readonly text: string) {}

  toJSON(): Json {
    return JSON.parse(this.text);
  }
}

const NEEDS_ESCAPES = /[^ !#-[\]-\ud7ff\ue000-\uffff]/;

/** As `JSON.stringify`, which copies a string one character at a time even if it has nothing to escape. */
export function stringifyJson(value: Json): string {
  if (typeof value === 'string' && !NEEDS_ESCAPES.test(value)) return `"${value}"`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (value instanceof JsonText) return value.text;
  // Adding to a string copies nothing, where `join` would copy all of it at every level.
  let members = '';
  if (Array.isArray(value)) {
    for (const item of value) members += members === '' ? stringifyJson(item) : `,${stringifyJson(item)}`;
    return `[${members}]`;
  }
  for (const key of Object.keys(value))
    members += `${members && ','}${stringifyJson(key)}:${stringifyJson(value[key] as Json)}`;
  return `{${members}}`;
}
