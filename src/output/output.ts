import type { RecordShape } from '../extract/shape.js';

/** Somewhere that a pass's records go. */
export interface Output {
  /** For messages. */
  readonly name: string;
  /** If present, the output gets no record until the crawl is over, and is then first told of the fields that plugins added. */
  awaitFields?: ((added: string[]) => void) | undefined;
  /** Gets every record of the pass as JSON Lines, in order, from the first. The next batch waits for the promise. */
  write(lines: Buffer): Promise<void>;
  /** If present, gives an empty output for a new shape in place of this one, which then gets every record again. */
  reopen?(shape: RecordShape): Promise<Output>;
  /** What had to be altered to fit the format, by cause, with a page that shows it. Read after `close`. */
  readonly warnings?: { cause: string; count: number; url: string }[];
  /** `publish`: the pass is whole and met its expectations. Gives the path of the file that has the records, if any. */
  close(publish: boolean): Promise<string | undefined>;
}

/** Turns JSON Lines into the bytes of a file. */
export interface Format {
  heading?(): string;
  /** Present if its columns must be known before the first record. */
  addFields?(names: string[]): void;
  /** Gets one or more lines. It may keep them back for `ending`. */
  encode(lines: Buffer): Buffer | Promise<undefined>;
  ending?(): Iterable<string> | AsyncIterable<Buffer>;
  /** Frees what it holds, whether or not the file was finished. */
  release?(): Promise<void>;
  readonly warnings?: Warnings;
}

export type ParsedRecord = Record<string, unknown>;

/** Counts by cause, and keeps the first record's page as the example. */
export class Warnings {
  readonly list: NonNullable<Output['warnings']> = [];

  add(cause: string, record: ParsedRecord): void {
    const known = this.list.find((warning) => warning.cause === cause);
    if (known) known.count++;
    else this.list.push({ cause, count: 1, url: String(record._url ?? '') });
  }
}

export function splitLines(lines: Buffer): string[] {
  return lines.toString().split('\n').slice(0, -1);
}

export function parseLines<Parsed = ParsedRecord>(lines: Buffer): Parsed[] {
  return splitLines(lines).map((line) => JSON.parse(line));
}

/** Null if the record lacks the field, even one named `constructor`. */
export function fieldOf(record: ParsedRecord, name: string): unknown {
  return Object.hasOwn(record, name) ? record[name] : null;
}
