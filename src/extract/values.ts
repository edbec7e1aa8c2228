import { decodeHTMLAttribute } from 'entities/decode';
import { parseHtml, parseHtmlFragment } from '../page/html.js';
import { type Json, LongNumber } from '../page/json.js';
import { sourceMarkup } from '../page/markup.js';
import { Node } from '../page/node.js';
import { Page } from '../page/page.js';
import { Source, unpinned } from '../page/source.js';
import { isCode, textContent, visibleText } from '../page/text.js';
import { Kind } from '../page/tree.js';
import { looksLikeXml, parseXml } from '../page/xml.js';

/** Text that is HTML source, so that `&amp;` in it still stands for `&`. */
export class Markup {
  /** `isCut`: a regex or a marker made it. With no tags left, it is then meant as plain text. */
  constructor(
    readonly text: string,
    readonly isCut: boolean,
  ) {}
}

/** What steps pass to one another. */
export type Value = Page | Node | Markup | LongNumber | Json;

const TAG = /<(?:\/?[a-z][^<>]*>|!--|!\[CDATA\[)/i;

export function toText(value: Value): string {
  if (typeof value !== 'object') return String(value);
  if (value instanceof Node) return visibleText(value);
  if (value instanceof Markup) {
    return (value.isCut && !TAG.test(value.text) ? decodeHTMLAttribute(value.text) : value.text).trim();
  }
  if (value instanceof Page) return value.format === 'text' ? value.text.trim() : visibleText(value.document);
  if (value instanceof LongNumber) return value.digits;
  return value === null ? '' : JSON.stringify(value);
}

/** A value as it stands in a record. Blank is null. */
export function toJson(value: Value): Json {
  if (value instanceof Node) return visibleText(value) || null;
  if (!isText(value) && !(value instanceof LongNumber)) return value as Json;
  const text = toText(value);
  return text.trim() === '' ? null : text;
}

export function textOrNull(value: Value): string | null {
  return toJson(value) === null ? null : toText(value);
}

/** Whether a value is text or markup, as opposed to parsed JSON or a number. */
export function isText(value: Value): value is Page | Node | Markup | string {
  return typeof value === 'string' || value instanceof Node || value instanceof Markup || value instanceof Page;
}

/** What a regex or a marker reads. */
export function toSource(value: Value): Markup | string {
  if (value instanceof Markup) return value;
  if (value instanceof Page) return value.format === 'text' ? value.text : new Markup(value.text, false);
  if (!(value instanceof Node)) return toText(value);
  const hasTags = (value.kind === Kind.Element || value.kind === Kind.Document) && !isCode(value);
  return hasTags ? new Markup(sourceMarkup(value), false) : textContent(value);
}

/** One text of all the values that are not blank. Text nodes that are joined with nothing keep the spaces between them. */
export function joinValues(values: Value[], separator: string): string {
  const texts = values.filter((value) => value instanceof Node && value.kind === Kind.Text) as Node[];
  if (separator === '' && texts.length === values.length)
    return texts
      .map(({ data }) => data)
      .join('')
      .replace(/[\t-\r \u00a0]+/g, ' ')
      .trim();
  return values
    .filter((value) => toJson(value) !== null)
    .map(toText)
    .join(separator);
}

export function textOf(source: Markup | string): string {
  return typeof source === 'string' ? source : source.text;
}

/** A piece of `whole`, of the same kind. */
export function pieceOf(whole: Markup | string, piece: string, isCut = true): Markup | string {
  const text = unpinned(piece);
  return typeof whole === 'string' ? text : new Markup(text, isCut || whole.isCut);
}

/** What a CSS or XPath selector starts from. */
export function toNode(value: Value): Node {
  if (value instanceof Page) return value.document;
  if (value instanceof Node && !holdsMarkupAsText(value)) return value;
  const text = value instanceof Node ? textContent(value) : textOf(toSource(value));
  const head = text.slice(0, 1024);
  if (looksLikeXml(head)) return parseXml(new Source(Buffer.from(text)));
  return /^\s*<(?:!doctype|html|body)[\s>]/i.test(head)
    ? parseHtml(new Source(Buffer.from(text)))
    : parseHtmlFragment(text);
}

function holdsMarkupAsText(node: Node): boolean {
  return node.kind === Kind.Comment || node.kind === Kind.Attribute;
}

/** The whitespace between tags, which `::text` and `text()` pick up along with the words. */
export function isFormatting(value: Value): boolean {
  return value instanceof Node && value.kind === Kind.Text && value.data.trim() === '';
}
