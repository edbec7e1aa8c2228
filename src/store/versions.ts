import type { Database } from 'better-sqlite3';

/** Which version of the rule made which records, by where each run of them begins in the log. */
export class VersionTable {
  private readonly insert;
  private readonly runs: [start: number, version: string][];

  constructor(db: Database) {
    this.insert = db.prepare('INSERT OR REPLACE INTO versions VALUES (?, ?)');
    this.runs = db.prepare('SELECT start, version FROM versions ORDER BY start').raw().all() as [number, string][];
  }

  /** For the record that begins at `start`, which is the last. */
  note(start: number, version: string): void {
    if (this.runs.at(-1)?.[1] === version) return;
    this.insert.run(start, version);
    this.runs.push([start, version]);
  }

  /** The version of the record at `offset`, and where the first of another begins. */
  at(offset: number): { version: string; end: number } {
    const { runs } = this;
    let [low, high] = [0, runs.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((runs[middle]?.[0] as number) <= offset) low = middle;
      else high = middle;
    }
    return { version: runs[low]?.[1] ?? '', end: runs[high]?.[0] ?? Number.POSITIVE_INFINITY };
  }
}
