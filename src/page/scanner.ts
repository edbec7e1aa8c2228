import { type AttributeTable, NO_ATTRIBUTE } from './attributes.js';
import { rawTextEnd, scriptEnd } from './raw-text.js';
import { Byte, Decoding, isSpace, type Source } from './source.js';
import { internTagName, NAME_CODES, type TagName } from './tag-names.js';

/** What follows a start tag. Only tree construction knows: `<title>` holds text in HTML and markup in SVG. */
export const enum Content {
  Markup,
  Rcdata,
  RawText,
  Script,
  PlainText,
}

/** Receives a page's tokens as byte ranges. */
export interface TokenSink {
  startTag(tag: TagName, start: number, end: number, attributes: number, selfClosing: boolean): Content;
  endTag(tag: TagName, start: number, end: number): void;
  text(start: number, end: number, decoding: Decoding): void;
  comment(start: number, end: number): void;
  doctype(start: number, end: number): void;
  allowsCdata(): boolean;
}

/** A local copy: V8 folds a module's own constants into optimised code, but not its imports. */
const nameCodes = NAME_CODES;

/** The HTML standard's tokenizer, over bytes. It makes no strings: tokens are offsets. */
export class Scanner {
  private readonly bytes: Buffer;
  private readonly length: number;
  private selfClosing = false;

  constructor(
    private readonly source: Source,
    private readonly attributes: AttributeTable,
    private readonly sink: TokenSink,
  ) {
    this.bytes = source.bytes;
    this.length = source.length;
  }

  run(): void {
    for (let at = 0; at < this.length; ) at = this.textAndMarkup(at);
  }

  /** Reads any text, and the markup after it. Like the methods below it, gives the offset at which to go on. */
  private textAndMarkup(start: number): number {
    const { bytes, length } = this;
    for (let at = start; ; at++) {
      if (bytes[at] !== Byte.LessThan) at = this.source.find(Byte.LessThan, at);
      const next = at + 1 < length ? (bytes[at + 1] as number) : Byte.Nul;
      const nameStart = next === Byte.Slash ? at + 2 : at + 1;
      const letter = nameStart < length ? (bytes[nameStart] as number) | 32 : 0;
      const isTag = letter >= Byte.LowerA && letter <= Byte.LowerZ;
      const isOther = next === Byte.Bang || next === Byte.QuestionMark || (next === Byte.Slash && nameStart < length);
      if (!isTag && !isOther && at + 1 < length) continue;
      const textEnd = isTag || isOther ? at : length;
      if (textEnd > start) this.sink.text(start, textEnd, Decoding.Text);
      if (isTag) return this.tag(at, nameStart);
      return isOther ? this.otherMarkup(at) : length;
    }
  }

  /** A tag that the input cuts short is dropped. */
  private tag(start: number, nameStart: number): number {
    const { bytes, length, attributes } = this;
    let nameEnd = nameStart;
    let hash = 0;
    for (; nameEnd < length; nameEnd++) {
      const code = nameCodes[bytes[nameEnd] as number] as number;
      if (code === 0) break;
      hash = ((hash << 6) ^ (hash >> 24) ^ code) & 0x3fffffff;
    }
    const first = attributes.length;
    const isBare = nameEnd < length && bytes[nameEnd] === Byte.GreaterThan;
    const end = isBare ? nameEnd + 1 : this.attributesUntilTagEnd(nameEnd);
    if (end === -1) return length;

    const tag = internTagName(this.source, nameStart, nameEnd, hash);
    if (nameStart - start === 2) {
      this.sink.endTag(tag, start, end);
      return end;
    }
    const content = this.sink.startTag(
      tag,
      start,
      end,
      isBare ? NO_ATTRIBUTE : attributes.endTag(first),
      !isBare && this.selfClosing,
    );
    return content === Content.Markup ? end : this.textContent(end, tag.name, content);
  }

  private attributesUntilTagEnd(from: number): number {
    const { bytes, length } = this;
    let slashAt = -1;
    let at = from;
    while (at < length) {
      const byte = bytes[at] as number;
      if (byte === Byte.GreaterThan) {
        this.selfClosing = slashAt === at - 1;
        return at + 1;
      }
      if (nameCodes[byte] !== 0) at = this.attribute(at);
      else if (byte === Byte.Slash) slashAt = at++;
      else at++;
    }
    return -1;
  }

  private attribute(nameStart: number): number {
    const { bytes, length } = this;
    let at = nameStart + 1;
    while (at < length && bytes[at] !== Byte.Equals && nameCodes[bytes[at] as number] !== 0) at++;
    const nameEnd = at;
    if (at < length && bytes[at] !== Byte.Equals) at = this.afterSpaces(at);
    let valueStart = at;
    let valueEnd = at;
    if (at < length && bytes[at] === Byte.Equals) {
      if (++at < length && bytes[at] !== Byte.DoubleQuote) at = this.afterSpaces(at);
      const quote = at < length ? (bytes[at] as number) : 0;
      if (quote === Byte.DoubleQuote || quote === Byte.SingleQuote) {
        valueStart = at + 1;
        valueEnd = this.source.find(quote, valueStart);
        at = valueEnd + 1;
      } else {
        valueStart = at;
        while (at < length && bytes[at] !== Byte.GreaterThan && !isSpace(bytes[at] as number)) at++;
        valueEnd = at;
      }
    }
    this.attributes.add(nameStart, nameEnd, valueStart, valueEnd);
    return at;
  }

  private afterSpaces(from: number): number {
    let at = from;
    while (at < this.length && isSpace(this.bytes[at] as number)) at++;
    return at;
  }

  private textContent(start: number, name: string, content: Content): number {
    let end = this.length;
    if (content === Content.Script) end = scriptEnd(this.source, start);
    else if (content !== Content.PlainText) end = rawTextEnd(this.source, start, name);
    if (end > start) this.sink.text(start, end, content === Content.Rcdata ? Decoding.Rcdata : Decoding.Raw);
    return end;
  }

  private otherMarkup(start: number): number {
    const { source, sink, length } = this;
    if (source.spells(start, '<!--')) return this.comment(start + 4);
    if (source.spells(start, '</>')) return start + 3;
    if (sink.allowsCdata() && source.slice(start, Math.min(start + 9, length)) === '<![CDATA[') {
      const close = this.bytes.indexOf(']]>', start + 9);
      const end = close === -1 ? length : close;
      if (end > start + 9) sink.text(start + 9, end, Decoding.Cdata);
      return end + 3;
    }
    const end = source.find(Byte.GreaterThan, start);
    if (source.spells(start, '<!doctype')) sink.doctype(start, Math.min(end + 1, length));
    else sink.comment(this.bytes[start + 1] === Byte.QuestionMark ? start + 1 : start + 2, end);
    return end + 1;
  }

  private comment(start: number): number {
    const { source, sink, length } = this;
    for (
      let close = source.find(Byte.GreaterThan, start);
      close < length;
      close = source.find(Byte.GreaterThan, close + 1)
    ) {
      // The opening dashes count here, so `<!-->` is a whole comment.
      if (source.spells(close - 2, '--')) sink.comment(start, Math.max(start, close - 2));
      else if (close - 3 >= start && source.spells(close - 3, '--!')) sink.comment(start, close - 3);
      else continue;
      return close + 1;
    }
    const unfinishedClose = /(?:--!|--?)$/.exec(source.slice(Math.max(start, length - 3), length));
    sink.comment(start, length - (unfinishedClose?.[0].length ?? 0));
    return length;
  }
}
