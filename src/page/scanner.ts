import type { AttributeTable } from './attributes.js';
import { rawTextEnd, scriptEnd } from './raw-text.js';
import { Decoding, isSpace, type Source } from './source.js';
import { internTagName, spells, type TagName } from './tag-names.js';

/** What follows a start tag. Only tree construction knows: `<title>` holds text in HTML and markup in SVG. */
export const Content = { Markup: 0, Rcdata: 1, RawText: 2, Script: 3, PlainText: 4 } as const;
export type Content = (typeof Content)[keyof typeof Content];

/** Receives a page's tokens as byte ranges. */
export interface TokenSink {
  startTag(tag: TagName, start: number, end: number, attributes: number, selfClosing: boolean): Content;
  endTag(tag: TagName, start: number, end: number): void;
  text(start: number, end: number, decoding: Decoding): void;
  comment(start: number, end: number): void;
  doctype(start: number, end: number): void;
  allowsCdata(): boolean;
}

const BANG = 33;
const DOUBLE_QUOTE = 34;
const SINGLE_QUOTE = 39;
const SLASH = 47;
const LESS_THAN = 60;
const EQUALS = 61;
const GREATER_THAN = 62;
const QUESTION_MARK = 63;

/** The HTML standard's tokenizer, over bytes. It makes no strings: tokens are offsets. */
export class Scanner {
  private readonly bytes: Buffer;
  private readonly view: string;
  private selfClosing = false;

  constructor(
    private readonly source: Source,
    private readonly attributes: AttributeTable,
    private readonly sink: TokenSink,
  ) {
    this.bytes = source.bytes;
    this.view = source.view;
  }

  run(): void {
    const { bytes, view, sink } = this;
    const length = view.length;
    let textStart = 0;
    let at = 0;
    while (at < length) {
      if (bytes[at] !== LESS_THAN) at = view.indexOf('<', at);
      if (at === -1 || at + 1 === length) break;
      const next = bytes[at + 1] as number;
      const opensTag = isLetter(next);
      if (!opensTag && next !== BANG && next !== QUESTION_MARK && (next !== SLASH || at + 2 === length)) {
        at++;
        continue;
      }
      if (at > textStart) sink.text(textStart, at, Decoding.Text);
      if (opensTag) at = this.tag(at, at + 1);
      else if (next === SLASH && isLetter(bytes[at + 2] as number)) at = this.tag(at, at + 2);
      else at = this.otherMarkup(at);
      textStart = at;
    }
    if (textStart < length) sink.text(textStart, length, Decoding.Text);
  }

  /** Like the methods below it, gives the offset at which to go on. A tag that the input cuts short is dropped. */
  private tag(start: number, nameStart: number): number {
    const { bytes, attributes } = this;
    const length = this.view.length;
    let nameEnd = nameStart;
    let hash = 0;
    for (; nameEnd < length; nameEnd++) {
      const byte = bytes[nameEnd] as number;
      if (byte <= GREATER_THAN && endsName(byte)) break;
      hash = (Math.imul(hash, 37) + (byte | 32)) | 0;
    }
    const first = attributes.length;
    const end = this.attributesUntilTagEnd(nameEnd);
    if (end === -1) return length;

    const tag = internTagName(this.source, nameStart, nameEnd, hash);
    if (nameStart - start === 2) {
      attributes.length = first;
      this.sink.endTag(tag, start, end);
      return end;
    }
    const content = this.sink.startTag(tag, start, end, attributes.endTag(first), this.selfClosing);
    return content === Content.Markup ? end : this.textContent(end, tag.name, content);
  }

  private attributesUntilTagEnd(from: number): number {
    const { bytes, view } = this;
    const length = view.length;
    let slashAt = -1;
    let at = from;
    while (at < length) {
      const byte = bytes[at] as number;
      if (byte === GREATER_THAN) {
        this.selfClosing = slashAt === at - 1;
        return at + 1;
      }
      if (byte === SLASH) slashAt = at++;
      else if (isSpace(byte)) at++;
      else at = this.attribute(at);
    }
    return -1;
  }

  private attribute(nameStart: number): number {
    const { bytes, view } = this;
    const length = view.length;
    let at = nameStart + 1;
    for (; at < length; at++) {
      const byte = bytes[at] as number;
      if (byte <= GREATER_THAN && (byte === EQUALS || endsName(byte))) break;
    }
    const nameEnd = at;
    while (at < length && isSpace(bytes[at] as number)) at++;
    if (at === length || bytes[at] !== EQUALS) {
      this.attributes.add(nameStart, nameEnd, nameEnd, nameEnd);
      return at;
    }
    at++;
    while (at < length && isSpace(bytes[at] as number)) at++;
    if (at === length) return length;

    const quote = bytes[at];
    if (quote === DOUBLE_QUOTE || quote === SINGLE_QUOTE) {
      const close = view.indexOf(quote === DOUBLE_QUOTE ? '"' : "'", at + 1);
      if (close === -1) return length;
      this.attributes.add(nameStart, nameEnd, at + 1, close);
      return close + 1;
    }
    const valueStart = at;
    while (at < length && bytes[at] !== GREATER_THAN && !isSpace(bytes[at] as number)) at++;
    this.attributes.add(nameStart, nameEnd, valueStart, at);
    return at;
  }

  private textContent(start: number, name: string, content: Content): number {
    let end = this.view.length;
    if (content === Content.Script) end = scriptEnd(this.source, start);
    else if (content !== Content.PlainText) end = rawTextEnd(this.source, start, name);
    if (end > start) this.sink.text(start, end, content === Content.Rcdata ? Decoding.Rcdata : Decoding.Raw);
    return end;
  }

  private otherMarkup(start: number): number {
    const { view, sink } = this;
    if (view.startsWith('<!--', start)) return this.comment(start + 4);
    if (view.startsWith('</>', start)) return start + 3;
    if (view.startsWith('<![CDATA[', start) && sink.allowsCdata()) {
      const end = this.find(']]>', start + 9);
      if (end > start + 9) sink.text(start + 9, end, Decoding.Cdata);
      return end + 3;
    }
    const end = this.find('>', start);
    if (spells(this.bytes, start, start + 9, '<!doctype')) sink.doctype(start, Math.min(end + 1, view.length));
    else sink.comment(view[start + 1] === '?' ? start + 1 : start + 2, end);
    return end + 1;
  }

  private comment(start: number): number {
    const { view, sink } = this;
    for (let close = view.indexOf('>', start); close !== -1; close = view.indexOf('>', close + 1)) {
      // The opening dashes count here, so `<!-->` is a whole comment.
      if (view.startsWith('--', close - 2)) sink.comment(start, Math.max(start, close - 2));
      else if (close - 3 >= start && view.startsWith('--!', close - 3)) sink.comment(start, close - 3);
      else continue;
      return close + 1;
    }
    const unfinishedClose = /(?:--!|--?)$/.exec(view.slice(Math.max(start, view.length - 3)));
    sink.comment(start, view.length - (unfinishedClose?.[0].length ?? 0));
    return view.length;
  }

  private find(text: string, from: number): number {
    const at = this.view.indexOf(text, from);
    return at === -1 ? this.view.length : at;
  }
}

function isLetter(byte: number): boolean {
  return (byte | 32) >= 97 && (byte | 32) <= 122;
}

function endsName(byte: number): boolean {
  return byte === GREATER_THAN || byte === SLASH || isSpace(byte);
}
