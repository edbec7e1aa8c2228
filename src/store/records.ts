import type { Database } from 'better-sqlite3';
import type { Log } from './log.js';

const BATCH_BYTES = 512 << 10;
const NEWLINE = 10;

/** The pass's records, as the JSON Lines that are output. */
export class RecordTable {
  private readonly claim;
  committed: number;

  constructor(
    db: Database,
    readonly log: Log,
    public count: number,
  ) {
    this.claim = db.prepare('INSERT OR IGNORE INTO identities VALUES (?)');
    this.committed = count;
  }

  /** Gives false, and stores nothing, if a record of this identity is already there. */
  add(identity: string | null, line: string): boolean {
    if (identity !== null && this.claim.run(identity).changes === 0) return false;
    this.log.append(line);
    this.count++;
    return true;
  }

  /** Some whole committed lines, from the byte at `cursor`. There must be some. */
  linesFrom(cursor: number): Buffer {
    for (let length = BATCH_BYTES; ; length *= 4) {
      const bytes = this.log.read(cursor, Math.min(cursor + length, this.log.committed));
      const end = bytes.lastIndexOf(NEWLINE) + 1;
      if (end > 0) return bytes.subarray(0, end);
      if (bytes.length < length) throw new Error('the state’s records are damaged');
    }
  }
}
