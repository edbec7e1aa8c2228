import { Byte, Decoding, isSpace, type SliceableBuffer } from './source.js';
import { Cell, type Handle, type Tree } from './tree.js';

/** The byte owed before the next visible one. */
export const enum Gap {
  None = 0,
  Newline = 10,
  Space = 32,
}

const KEPT_BUFFER_BYTES = 1 << 16;

/** Gathers text as bytes and makes one string at the end: a string for each text node costs several times more. */
export class TextWriter {
  private bytes = Buffer.allocUnsafeSlow(KEPT_BUFFER_BYTES);
  private length = 0;
  private gap = Gap.None;

  start(): void {
    this.length = 0;
    this.gap = Gap.None;
  }

  separate(gap: Gap): void {
    if (this.gap !== Gap.Newline) this.gap = gap;
  }

  write(tree: Tree, text: Handle, keepsSpaces: boolean): void {
    if (!keepsSpaces && !tree.isDecoded(text)) {
      const decoding: Decoding = tree.cell(text, Cell.Detail);
      const stopByte = decoding === Decoding.Text || decoding === Decoding.Rcdata ? Byte.Ampersand : -1;
      if (this.writeCollapsed(tree.source.bytes, tree.cell(text, Cell.Start), tree.cell(text, Cell.End), stopByte))
        return;
    }
    const decoded = Buffer.from(tree.dataOf(text));
    if (keepsSpaces) this.writeVerbatim(decoded);
    else this.writeCollapsed(decoded, 0, decoded.length, -1);
  }

  finish(): string {
    const text = (this.bytes as SliceableBuffer).utf8Slice(0, this.length);
    if (this.bytes.length > KEPT_BUFFER_BYTES) this.bytes = Buffer.allocUnsafeSlow(KEPT_BUFFER_BYTES);
    return text.trim();
  }

  /** Writes nothing and gives false if the range holds `stopByte`, the sign that it must be decoded first. */
  private writeCollapsed(from: Buffer, start: number, end: number, stopByte: number): boolean {
    const to = this.reserve(end - start + 1);
    let length = this.length;
    // Whether the last byte is a gap already. Words are short, so this is arithmetic: a branch would be mispredicted at every one.
    let isSpaced = length === 0 || to[length - 1] === Byte.Newline ? 1 : 0;
    if (this.gap !== Gap.None && isSpaced === 0) {
      to[length++] = this.gap;
      isSpaced = 1;
    }
    const firstWritten = length;
    for (let at = start; at < end; at++) {
      let byte = from[at] as number;
      if (byte === stopByte) return false;
      if (byte === 0xc2 && from[at + 1] === 0xa0) {
        byte = Byte.Space;
        at++;
      }
      const space = SPACES[byte] as number;
      to[length] = COLLAPSED[byte] as number;
      length += 1 - (space & isSpaced);
      isSpaced = space;
    }
    if (length === firstWritten) return true;
    this.length = length - isSpaced;
    this.gap = isSpaced === 1 ? Gap.Space : Gap.None;
    return true;
  }

  private writeVerbatim(from: Buffer): void {
    const to = this.reserve(from.length + 1);
    if (this.gap !== Gap.None && this.length > 0 && to[this.length - 1] !== Byte.Newline) to[this.length++] = this.gap;
    this.gap = Gap.None;
    this.length += from.copy(to, this.length);
  }

  private reserve(more: number): Buffer {
    if (this.length + more >= this.bytes.length) {
      const larger = Buffer.allocUnsafeSlow(2 * (this.length + more));
      this.bytes.copy(larger, 0, 0, this.length);
      this.bytes = larger;
    }
    return this.bytes;
  }
}

const SPACES = Uint8Array.from({ length: 256 }, (_, byte) => Number(isSpace(byte)));
const COLLAPSED = SPACES.map((space, byte) => (space ? Byte.Space : byte));
