import { closeSync, constants, existsSync, fdatasync, ftruncateSync, openSync, readSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { crc32 } from 'node:zlib';
import type { Database } from 'better-sqlite3';
import { DamagedStore } from './database.js';

const BUFFER_BYTES = 1 << 20;
const BATCH_BYTES = 512 << 10;
/** Less than this is cheaper to keep in the database than to wait for the disk. */
const WORTH_SYNCING_BYTES = 256 << 10;
const NEWLINE = 10;

export type Span = [start: number, end: number];

/**
 * An append-only file that commits with the database. SQLite would write every byte twice, and wait for the disk
 * on the coordinator's thread. The end that the disk may not have yet is also kept in the database, so that a power cut
 * cannot leave the database ahead of the file; a commit that follows `sync` has next to none of that.
 */
export class Log {
  /** Its length, with what has not been committed. */
  size: number;
  committed: number;
  private readonly path: string;
  private readonly sql;
  private file: number | undefined;
  private readonly buffer = Buffer.allocUnsafeSlow(BUFFER_BYTES);
  private written: number;
  private synced: number;
  /** The database has no end that lies wholly before this. */
  private dropped: number;
  /** Of all that is written. */
  private checksum: number;
  /** What follows `synced`, until it has been written to the file again. */
  private end: Buffer;

  /** It can be read at once, and changes no file until `beginWriting`. */
  constructor(
    db: Database,
    private readonly name: string,
    dir: string,
  ) {
    this.path = join(dir, `${name}.log`);
    this.sql = {
      addEnd: db.prepare('INSERT INTO log_ends VALUES (?, ?, ?)'),
      dropEnds: db.prepare('DELETE FROM log_ends WHERE log = ? AND start + length(bytes) <= ?'),
      setSize: db.prepare('INSERT OR REPLACE INTO logs VALUES (?, ?, ?)'),
    };
    const stored = db.prepare('SELECT size, checksum FROM logs WHERE name = ?').raw().get(name);
    [this.size, this.checksum] = (stored as [number, number] | undefined) ?? [0, 0];
    const ends = db.prepare('SELECT bytes FROM log_ends WHERE log = ? ORDER BY start').pluck().all(name);
    this.end = Buffer.concat(ends as Buffer[]);
    this.synced = this.size - this.end.length;
    this.dropped = this.synced;
    this.committed = this.size;
    this.written = this.size;
    if (existsSync(this.path)) this.file = openSync(this.path, 'r');
  }

  /** Reads all of it, and throws unless it is as it was written. */
  verify(): void {
    let checksum = 0;
    for (let start = 0; start < this.synced; start += BUFFER_BYTES)
      checksum = crc32(this.readInto(this.buffer.subarray(0, this.synced - start), start), checksum);
    if (this.end.length > 0) checksum = crc32(this.end, checksum);
    if (checksum !== this.checksum) throw new DamagedStore(this.path, 'its checksum is wrong');
  }

  beginWriting(): void {
    this.close();
    this.file = openSync(this.path, constants.O_RDWR | constants.O_CREAT);
    this.writeAt(this.synced, this.end);
    ftruncateSync(this.file, this.size);
    this.end = Buffer.alloc(0);
  }

  get isWorthSyncing(): boolean {
    return this.size - this.synced >= WORTH_SYNCING_BYTES;
  }

  append(data: string | Uint8Array): void {
    // A UTF-16 unit takes three bytes at most.
    const most = typeof data === 'string' ? 3 * data.length : data.length;
    if (this.size - this.written + most > BUFFER_BYTES) this.flush();
    if (most > BUFFER_BYTES) this.extend(Buffer.from(data));
    else if (typeof data === 'string') this.size += this.buffer.write(data, this.size - this.written);
    else {
      this.buffer.set(data, this.size - this.written);
      this.size += data.length;
    }
  }

  read(start: number, end: number): Buffer {
    if (start >= this.written) return Buffer.from(this.buffer.subarray(start - this.written, end - this.written));
    if (end > this.written) this.flush();
    const { synced } = this;
    if (this.end.length === 0 || end <= synced) return this.readInto(Buffer.allocUnsafe(end - start), start);
    const fromDatabase = this.end.subarray(Math.max(0, start - synced), end - synced);
    return start >= synced ? fromDatabase : Buffer.concat([this.read(start, synced), fromDatabase]);
  }

  /** Some whole committed lines, from the byte at `cursor` and not past `limit`. There must be some. */
  linesFrom(cursor: number, limit = this.committed): Buffer {
    for (let length = BATCH_BYTES; ; length *= 4) {
      const bytes = this.read(cursor, Math.min(cursor + length, this.committed, limit));
      const end = bytes.lastIndexOf(NEWLINE) + 1;
      if (end > 0) return bytes.subarray(0, end);
      if (bytes.length < length) throw new DamagedStore(this.path, 'its last line is cut short');
    }
  }

  /** All committed lines, some at a time. */
  *batches(): Generator<Buffer> {
    for (let cursor = 0; cursor < this.committed; ) {
      const lines = this.linesFrom(cursor);
      cursor += lines.length;
      yield lines;
    }
  }

  async sync(): Promise<void> {
    this.flush();
    const { size } = this;
    await promisify(fdatasync)(this.file as number);
    this.synced = Math.max(this.synced, size);
  }

  /** Puts into the open transaction what makes it as long as it is now. */
  prepareCommit(): void {
    if (this.size === this.committed && this.synced === this.dropped) return;
    this.dropped = this.synced;
    this.flush();
    const start = Math.max(this.synced, this.committed);
    this.sql.dropEnds.run(this.name, this.synced);
    if (start < this.size) this.sql.addEnd.run(this.name, start, this.read(start, this.size));
    this.sql.setSize.run(this.name, this.size, this.checksum);
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file);
    this.file = undefined;
  }

  private flush(): void {
    if (this.size > this.written) this.extend(this.buffer.subarray(0, this.size - this.written));
  }

  private extend(bytes: Buffer): void {
    this.writeAt(this.written, bytes);
    this.checksum = crc32(bytes, this.checksum);
    this.written += bytes.length;
    this.size = this.written;
  }

  private readInto(bytes: Buffer, start: number): Buffer {
    for (let done = 0, step = 0; done < bytes.length; done += step) {
      step = this.file === undefined ? 0 : readSync(this.file, bytes, done, bytes.length - done, start + done);
      if (step === 0) throw new DamagedStore(this.path, 'it has been cut short');
    }
    return bytes;
  }

  private writeAt(start: number, bytes: Buffer): void {
    for (let done = 0; done < bytes.length; )
      done += writeSync(this.file as number, bytes, done, bytes.length - done, start + done);
  }
}
