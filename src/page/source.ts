import { decodeHTML, decodeHTMLAttribute } from 'entities/decode';

/** How a range of the source becomes a string. */
export const enum Decoding {
  /** Character references are decoded. */
  Text,
  /** Taken as written. */
  Cdata,
  /** As `Text`, and NUL is replaced: titles and text areas. */
  Rcdata,
  /** As `Cdata`, and NUL is replaced: scripts, styles, comments and names. */
  Raw,
  /** As `Rcdata`, but `&copy=1` stays as written. */
  Attribute,
}

export const enum Byte {
  Nul = 0,
  Tab = 9,
  Newline = 10,
  FormFeed = 12,
  CarriageReturn = 13,
  Space = 32,
  Bang = 33,
  DoubleQuote = 34,
  Ampersand = 38,
  SingleQuote = 39,
  Slash = 47,
  LessThan = 60,
  Equals = 61,
  GreaterThan = 62,
  QuestionMark = 63,
  LowerA = 97,
  LowerZ = 122,
}

/** Node has had this since 0.x without listing it; it skips `toString`'s checks, which show in profiles. */
export type SliceableBuffer = Buffer & { utf8Slice(start: number, end: number): string };

/** Within this distance a loop finds a byte sooner than a call into Node does. */
const NEARBY = 256;

/** A page's UTF-8 bytes. All offsets in the tree count these bytes. */
export class Source {
  readonly bytes: SliceableBuffer;
  readonly length: number;
  private readonly words: DataView;
  readonly hasNul: boolean;
  readonly hasCarriageReturn: boolean;

  constructor(bytes: Buffer) {
    this.bytes = bytes as SliceableBuffer;
    this.length = bytes.length | 0;
    this.words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.hasNul = bytes.includes(Byte.Nul);
    this.hasCarriageReturn = bytes.includes(Byte.CarriageReturn);
  }

  /** The offset of the next such byte, or the source's length if there is none. */
  find(byte: number, from: number): number {
    const { words } = this;
    const pattern = Math.imul(byte, 0x01010101);
    const last = Math.min(from + NEARBY, this.length - 4);
    let at = from;
    for (; at <= last; at += 4) {
      // Four bytes at a time: the top bit of the first byte that matches is the lowest one set.
      const difference = words.getInt32(at, true) ^ pattern;
      const hits = ((difference - 0x01010101) | 0) & ~difference & 0x80808080;
      if (hits !== 0) return at + ((31 - Math.clz32(hits & (-hits | 0))) >> 3);
    }
    return this.findFar(byte, at);
  }

  private findFar(byte: number, from: number): number {
    const at = this.bytes.indexOf(byte, from);
    return at === -1 ? this.length : at | 0;
  }

  /** Whether the bytes at this offset spell a lower-case ASCII text, in any case. */
  spells(at: number, text: string): boolean {
    if (at + text.length > this.length) return false;
    for (let i = 0; i < text.length; i++) {
      if (lowerCaseByte(this.bytes[at + i] as number) !== text.charCodeAt(i)) return false;
    }
    return true;
  }

  slice(start: number, end: number): string {
    return this.bytes.utf8Slice(start, end);
  }

  decode(start: number, end: number, decoding: Decoding): string {
    let text = this.slice(start, end);
    if (this.hasCarriageReturn) text = text.replace(/\r\n?/g, '\n');
    if (this.hasNul && decoding >= Decoding.Rcdata) text = text.replaceAll('\0', '\uFFFD');
    if (decoding === Decoding.Cdata || decoding === Decoding.Raw || !text.includes('&')) return text;
    return decoding === Decoding.Attribute ? decodeHTMLAttribute(text) : decodeHTML(text);
  }

  /** A tag or attribute name: only ASCII letters change case. */
  decodeName(start: number, end: number): string {
    return this.decode(start, end, Decoding.Raw).replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
  }
}

export function isSpace(byte: number): boolean {
  return (
    byte <= Byte.Space &&
    (byte === Byte.Space ||
      byte === Byte.Newline ||
      byte === Byte.Tab ||
      byte === Byte.CarriageReturn ||
      byte === Byte.FormFeed)
  );
}

export function lowerCaseByte(byte: number): number {
  return byte >= 65 && byte <= 90 ? byte | 32 : byte;
}

/** A copy of a substring. V8's own substrings of 13 characters or more keep the whole text alive. */
export function unpinned(piece: string): string {
  return piece.length < 13 ? piece : ` ${piece}`.slice(1);
}
