import type { Database } from 'better-sqlite3';

/** Each site's cookies, as JSON. */
export class CookieTable {
  private readonly sql;

  constructor(db: Database) {
    this.sql = {
      get: db.prepare('SELECT jar FROM cookies WHERE site = ?').pluck(),
      set: db.prepare('INSERT OR REPLACE INTO cookies VALUES (?, ?)'),
      any: db.prepare('SELECT 1 FROM cookies LIMIT 1').pluck(),
      clear: db.prepare('DELETE FROM cookies'),
    };
  }

  get isEmpty(): boolean {
    return this.sql.any.get() === undefined;
  }

  get(site: string): string | undefined {
    return this.sql.get.get(site) as string | undefined;
  }

  set(site: string, jar: string): void {
    this.sql.set.run(site, jar);
  }

  clear(): void {
    this.sql.clear.run();
  }
}
