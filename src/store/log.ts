import { closeSync, constants, fdatasync, fstatSync, ftruncateSync, openSync, readSync, writeSync } from 'node:fs';
import { promisify } from 'node:util';
import type { Database } from 'better-sqlite3';

const BUFFER_BYTES = 1 << 20;
/** Less than this is cheaper to keep in the database than to wait for the disk. */
const WORTH_SYNCING_BYTES = 256 << 10;

/**
 * An append-only file that commits with the database. SQLite would write every byte twice, and wait for the disk
 * on the coordinator's thread. The end that the disk may not have yet is also kept in the database, so that a power cut
 * cannot leave the database ahead of the file; a commit that follows `sync` has next to none of that.
 */
export class Log {
  /** Its length, with what has not been committed. */
  size: number;
  committed: number;
  private readonly file: number;
  private readonly sql;
  private readonly buffer = Buffer.allocUnsafeSlow(BUFFER_BYTES);
  private written: number;
  private synced: number;

  constructor(
    db: Database,
    private readonly name: string,
    path: string,
  ) {
    this.sql = {
      addEnd: db.prepare('INSERT INTO log_ends VALUES (?, ?, ?)'),
      dropEnds: db.prepare('DELETE FROM log_ends WHERE log = ? AND start + length(bytes) <= ?'),
      setSize: db.prepare('INSERT OR REPLACE INTO logs VALUES (?, ?)'),
    };
    this.size = (db.prepare('SELECT size FROM logs WHERE name = ?').pluck().get(name) as number | undefined) ?? 0;
    const ends = db.prepare('SELECT start, bytes FROM log_ends WHERE log = ? ORDER BY start').raw().all(name) as [
      number,
      Buffer,
    ][];
    this.synced = ends[0]?.[0] ?? this.size;
    this.file = openSync(path, constants.O_RDWR | constants.O_CREAT);
    if (fstatSync(this.file).size < this.synced) {
      this.close();
      throw new Error(`${path} has been cut short`);
    }
    for (const [start, bytes] of ends) this.writeAt(start, bytes);
    ftruncateSync(this.file, this.size);
    this.committed = this.size;
    this.written = this.size;
  }

  get isWorthSyncing(): boolean {
    return this.size - this.synced >= WORTH_SYNCING_BYTES;
  }

  append(text: string): void {
    // A UTF-16 unit takes three bytes at most.
    if (this.size - this.written + 3 * text.length > BUFFER_BYTES) this.flush();
    if (3 * text.length <= BUFFER_BYTES) {
      this.size += this.buffer.write(text, this.size - this.written);
      return;
    }
    const bytes = Buffer.from(text);
    this.writeAt(this.size, bytes);
    this.size += bytes.length;
    this.written = this.size;
  }

  read(start: number, end: number): Buffer {
    if (start >= this.written) return Buffer.from(this.buffer.subarray(start - this.written, end - this.written));
    if (end > this.written) this.flush();
    const bytes = Buffer.allocUnsafe(end - start);
    for (let done = 0, step = 0; done < bytes.length; done += step) {
      step = readSync(this.file, bytes, done, bytes.length - done, start + done);
      if (step === 0) throw new Error(`the state's ${this.name} file has been cut short`);
    }
    return bytes;
  }

  async sync(): Promise<void> {
    this.flush();
    const { size } = this;
    await promisify(fdatasync)(this.file);
    this.synced = Math.max(this.synced, size);
  }

  /** Puts into the open transaction what makes it as long as it is now. */
  prepareCommit(): void {
    if (this.size === this.committed) return;
    this.flush();
    const start = Math.max(this.synced, this.committed);
    this.sql.dropEnds.run(this.name, this.synced);
    if (start < this.size) this.sql.addEnd.run(this.name, start, this.read(start, this.size));
    this.sql.setSize.run(this.name, this.size);
  }

  close(): void {
    closeSync(this.file);
  }

  private flush(): void {
    this.writeAt(this.written, this.buffer.subarray(0, this.size - this.written));
    this.written = this.size;
  }

  private writeAt(start: number, bytes: Buffer): void {
    for (let done = 0; done < bytes.length; )
      done += writeSync(this.file, bytes, done, bytes.length - done, start + done);
  }
}
