import { type FileHandle, open } from 'node:fs/promises';
import { compileFilter, type Filter } from './record-filter.js';

const BLOCK_BYTES = 256 << 10;
const NEWLINE = 10;

/** Whole lines, some of which pass the filter. */
interface Block {
  start: number;
  /** How many lines pass before it. */
  before: number;
  count: number;
}

/** The lines of a growing file that pass a filter. It keeps only a count for each block, so it is small at any size. */
export class RecordIndex {
  total = 0;
  private readonly blocks: Block[] = [];
  private readonly find: ReturnType<typeof compileFilter>;
  private scanned = 0;
  private scanning: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly path: string,
    filter: Filter,
  ) {
    this.find = compileFilter(filter);
  }

  /** Reads on until the end of the file, and gives true; or until `mayPause`. */
  catchUp(mayPause: () => boolean): Promise<boolean> {
    const scan = this.scanning.then(() => this.scan(mayPause));
    this.scanning = scan.catch(() => {});
    return scan;
  }

  /** Some lines at a time, among those that have been scanned. */
  async *lines(from: number, to: number): AsyncGenerator<Buffer> {
    const file = await open(this.path);
    try {
      for (const { start, before, count } of this.blocks) {
        if (before + count <= from || before >= to) continue;
        const bytes = await linesAt(file, start);
        const spans = this.find(bytes).slice(Math.max(0, from - before), Math.min(count, to - before));
        yield Buffer.concat(spans.map((span) => bytes.subarray(...span)));
      }
    } finally {
      await file.close();
    }
  }

  private async scan(mayPause: () => boolean): Promise<boolean> {
    const file = await open(this.path);
    try {
      do {
        const bytes = await linesAt(file, this.scanned);
        if (bytes.length === 0) return true;
        const count = this.find(bytes).length;
        if (count > 0) this.blocks.push({ start: this.scanned, before: this.total, count });
        this.total += count;
        this.scanned += bytes.length;
      } while (!mayPause());
      return false;
    } finally {
      await file.close();
    }
  }
}

/** A last line that is still being written is left out. */
async function linesAt(file: FileHandle, start: number): Promise<Buffer> {
  for (let length = BLOCK_BYTES; ; length *= 4) {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, start);
    const end = buffer.subarray(0, bytesRead).lastIndexOf(NEWLINE) + 1;
    if (end > 0 || bytesRead < length) return buffer.subarray(0, end);
  }
}
