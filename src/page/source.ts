import { decodeHTML, decodeHTMLAttribute } from 'entities/decode';

/** How a range of the source becomes a string. */
export const Decoding = {
  /** Character references are decoded. */
  Text: 0,
  /** Taken as written. */
  Cdata: 1,
  /** As `Text`, and NUL is replaced: titles and text areas. */
  Rcdata: 2,
  /** As `Cdata`, and NUL is replaced: scripts, styles, comments and names. */
  Raw: 3,
  /** As `Rcdata`, but `&copy=1` stays as written. */
  Attribute: 4,
} as const;
export type Decoding = (typeof Decoding)[keyof typeof Decoding];

/** Node has had this since 0.x without listing it; it skips `toString`'s checks, which show in profiles. */
export type SliceableBuffer = Buffer & { utf8Slice(start: number, end: number): string };

/** A page's UTF-8 bytes. All offsets in the tree count these bytes. */
export class Source {
  readonly bytes: SliceableBuffer;
  /** One character a byte, so that `indexOf` and regexes give byte offsets. */
  readonly view: string;
  readonly hasNul: boolean;
  readonly hasCarriageReturn: boolean;

  constructor(bytes: Buffer) {
    this.bytes = bytes as SliceableBuffer;
    this.view = bytes.toString('latin1');
    this.hasNul = this.view.includes('\0');
    this.hasCarriageReturn = this.view.includes('\r');
  }

  /** A fresh string: a slice of `view` would keep the whole page in memory. */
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
  return byte <= 32 && (byte === 32 || byte === 10 || byte === 9 || byte === 13 || byte === 12);
}

export function lowerCaseByte(byte: number): number {
  return byte >= 65 && byte <= 90 ? byte | 32 : byte;
}
