import { Document, isCollection, isMap, isScalar, isSeq, type Node, type Pair, stringify } from 'yaml';
import { isCharset } from '../page/charset.js';
import { SelectorError } from '../page/page-error.js';
import { NO_START } from '../rule/defaults.js';
import { InvalidValue, type RulePath } from '../rule/errors.js';
import type { StepSpec } from '../rule/schema.js';

export type Steps = StepSpec[];
export type Block = Record<string, unknown>;
/** Leaves a comment at one place of the rule. */
export type Note = (text: string) => void;

export interface Surroundings {
  /** In place of the file's own start. */
  start: string | undefined;
  /** The text of the file beside it whose name matches, if there is one. */
  sibling(name: RegExp): string | undefined;
  /** The file's name, without its ending. */
  name: string;
}

const LINE_WIDTH = 110;
const STYLE = {
  lineWidth: 0,
  singleQuote: true,
  flowCollectionPadding: true,
  doubleQuotedAsJSON: true,
  aliasDuplicateObjects: false,
};

/** A rule in the making, with its comments. */
export class Draft {
  rule: Block = {};
  private readonly notes: { path: RulePath; text: string }[] = [];
  private readonly open: RulePath[] = [];

  get remarks(): string[] {
    return [...new Set(this.notes.map(({ text }) => text))];
  }

  noteAt(...path: RulePath): Note {
    // A line break in what the file says must not end the comment.
    return (text) => void this.notes.push({ path, text: text.replace(/[\p{Cc}\u2028\u2029]+/gu, ' ') });
  }

  /** The map at this path gets a line for each key, however short it is. */
  keepOpen(...path: RulePath): void {
    this.open.push(path);
  }

  toYaml(...opening: string[]): string {
    const document = new Document(pruned(this.rule), STYLE);
    const commented = new Set<unknown>(this.open.map((path) => document.getIn(path)));
    const heading = [...opening];
    for (const { path, text } of this.notes) {
      const key = keyAt(document.contents, path, commented);
      if (key === undefined) heading.push(text);
      else if (!key.commentBefore?.includes(text))
        key.commentBefore = `${key.commentBefore ? `${key.commentBefore}\n` : ''} ${text}`;
    }
    document.commentBefore = [...new Set(heading)].map((line) => ` ${line}`).join('\n');
    if (isMap(document.contents)) for (const { value } of document.contents.items) fold(value, commented, 0);
    return document.toString(STYLE);
  }
}

export function knownCharset(name: string | undefined, onUnknown: (name: string) => void): string | undefined {
  if (name === undefined || isCharset(name)) return name;
  onUnknown(name);
  return undefined;
}

/** Without what is undefined, and without the maps that this leaves empty. */
function pruned(value: unknown, key = ''): unknown {
  // An empty map in a request's body is data.
  if (key === 'json') return value;
  if (Array.isArray(value)) return value.map((item) => pruned(item));
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).flatMap(([name, item]) => {
    const kept = pruned(item, key === 'pages' ? 'mirror' : name);
    return kept === undefined ? [] : [[name, kept]];
  });
  return entries.length > 0 || /^(?:mirror|search|)$/.test(key) ? Object.fromEntries(entries) : undefined;
}

/** The key that is nearest to the path. The maps on the way to it are added to `opened`. */
function keyAt(root: unknown, path: RulePath, opened: Set<unknown>): Node | undefined {
  let [node, key]: [unknown, Node | undefined] = [root, undefined];
  for (const part of path) {
    const pair: Pair | undefined = isMap(node)
      ? node.items.find((item) => String(item.key) === String(part))
      : undefined;
    if (pair === undefined) break;
    opened.add(node);
    [node, key] = [pair.value, pair.key as Node];
  }
  return key;
}

/** What is short and has no comment goes on one line. */
function fold(node: unknown, commented: Set<unknown>, depth: number): void {
  if (!isCollection(node)) return;
  const line = commented.has(node) ? '' : stringify(node.toJSON(), { ...STYLE, collectionStyle: 'flow' }).trimEnd();
  const holdsMaps = isMap(node) && node.items.length > 1 && node.items.some(({ value }) => isCollection(value));
  node.flow =
    line !== '' &&
    !/\n|\\n/.test(line) &&
    line.length + 2 * depth < LINE_WIDTH - 20 &&
    (depth > 1 || !holdsMaps || (depth > 0 && !node.has('fields')));
  if (node.flow) return;
  for (const item of node.items) fold(isSeq(node) ? item : (item as Pair).value, commented, depth + 1);
  for (const item of isSeq(node) ? node.items : []) if (isScalar(item) && item.value === '') item.type = 'QUOTE_SINGLE';
}

/** Text for a place that takes placeholders. */
export const literal = (text: string) => text.replaceAll('${', () => '$${');

/** A start URL as it stands, with no ranges. */
export function plainUrl(written: string): string {
  const url = written.trim().replaceAll('{', '%7B').replaceAll('}', '%7D');
  return /^[\w-]+(?:\.[\w-]+)+(?::\d+)?(?:[/?]|$)/.test(url) ? `http://${url}` : url;
}

export const oneOrMany = <T>(items: T[]): T | T[] | undefined => (items.length > 1 ? items : items[0]);

export function startsOf(draft: Draft, written: string[], { start }: Surroundings): string[] {
  if (start !== undefined) return [start];
  const isUrl = (url: string) => /^https?:\/\/[^/]/i.test(url);
  for (const url of written.filter((one) => !isUrl(one)))
    draft.noteAt('start')(`"${url}" is no web address, and is left out.`);
  if (written.some(isUrl)) return written.filter(isUrl);
  draft.noteAt('start')('The file names no address to begin at. Write one here, or give --var start=URL.');
  return [NO_START];
}

/** A part that cannot be translated gives `fallback`, and says why. */
export function attempt<T>(note: Note, what: string, translate: () => T, fallback: T): T {
  try {
    return translate();
  } catch (error) {
    if (!(error instanceof InvalidValue || error instanceof SelectorError)) throw error;
    note(`${what} cannot be used: ${error.message}.`);
    return fallback;
  }
}

/** A selector as the shortest step that cannot be taken for another. */
export function cssStep(selector: string): StepSpec {
  return /^(?:[^a-z]|[a-z]+[^a-z]|(?:a|p|b|i|div|span|li|ul|td|tr|img|title|table|body)$)/i.test(selector) &&
    !/^[/$(]|^\.[./]/.test(selector)
    ? selector
    : { css: selector };
}

/** A name that a record can have, and that none of `taken` has. */
export function freeName(wanted: string, taken: Iterable<string>, separator = ' '): string {
  const names = new Set(taken);
  const base =
    wanted
      .trim()
      .replace(/^(?:_(?:url|table|type|incomplete|change|rule_version)|__proto__|constructor|prototype)$/, '$&_') ||
    'unnamed';
  let name = base;
  for (let count = 2; names.has(name); count++) name = base + separator + count;
  return name;
}
