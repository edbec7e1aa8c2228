import { Decoding, lowerCaseByte, type Source } from './source.js';

export interface Attribute {
  name: string;
  value: string;
  prefix?: string;
}

export const NO_ATTRIBUTES = -1;

/**
 * Where a page's attributes lie: four offsets each (name and value, start and end).
 * A tag's attributes follow one another and end with `NO_ATTRIBUTES`. Nothing is decoded until it is asked for.
 */
export class AttributeTable {
  offsets: Int32Array;
  length = 0;

  constructor(private readonly source: Source) {
    this.offsets = new Int32Array(16 + (source.bytes.length >> 4));
  }

  add(nameStart: number, nameEnd: number, valueStart: number, valueEnd: number): void {
    const at = this.length;
    if (at + 5 > this.offsets.length) this.grow();
    const { offsets } = this;
    offsets[at] = nameStart;
    offsets[at + 1] = nameEnd;
    offsets[at + 2] = valueStart;
    offsets[at + 3] = valueEnd;
    this.length = at + 4;
  }

  /** Ends the tag whose attributes began at `first`, and gives the handle by which to read them. */
  endTag(first: number): number {
    if (this.length === first) return NO_ATTRIBUTES;
    this.offsets[this.length++] = NO_ATTRIBUTES;
    return first;
  }

  /** The position of a tag's first attribute of this lower-case name, or -1. */
  find(first: number, name: string): number {
    if (first === NO_ATTRIBUTES) return -1;
    const { offsets } = this;
    for (let at = first; offsets[at] !== NO_ATTRIBUTES; at += 4) {
      if (this.isNamed(offsets[at] as number, offsets[at + 1] as number, name)) return at;
    }
    return -1;
  }

  value(at: number): string {
    return this.source.decode(this.offsets[at + 2] as number, this.offsets[at + 3] as number, Decoding.Attribute);
  }

  list(first: number): Attribute[] {
    if (first === NO_ATTRIBUTES) return [];
    const byName = new Map<string, Attribute>();
    for (let at = first; this.offsets[at] !== NO_ATTRIBUTES; at += 4) {
      const name = this.source.decodeName(this.offsets[at] as number, this.offsets[at + 1] as number);
      if (!byName.has(name)) byName.set(name, new LazyAttribute(name, this, at));
    }
    return [...byName.values()];
  }

  private isNamed(start: number, end: number, name: string): boolean {
    if (end - start < name.length) return false;
    const { bytes } = this.source;
    for (let i = 0; i < name.length; i++) {
      const byte = bytes[start + i] as number;
      if (byte > 127) return this.source.decodeName(start, end) === name;
      if (lowerCaseByte(byte) !== name.charCodeAt(i)) return false;
    }
    return end - start === name.length;
  }

  private grow(): void {
    const larger = new Int32Array(this.offsets.length * 2);
    larger.set(this.offsets);
    this.offsets = larger;
  }
}

class LazyAttribute implements Attribute {
  constructor(
    public name: string,
    private readonly table: AttributeTable,
    private readonly at: number,
  ) {}

  get value(): string {
    return this.table.value(this.at);
  }
}

export function qualifiedName({ prefix, name }: Attribute): string {
  return prefix ? `${prefix}:${name}` : name;
}
