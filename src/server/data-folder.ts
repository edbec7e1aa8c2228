import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

/** Where a server keeps things. A rule's paths stay inside `rules`, so none can reach the token or the databases. */
export class DataFolder {
  readonly dir: string;
  readonly rules: string;
  readonly records: string;
  /** Downloads while they are made and sent. */
  readonly exports: string;
  readonly database: string;

  constructor(dir: string) {
    this.dir = resolve(dir);
    this.rules = join(this.dir, 'rules');
    this.records = join(this.dir, 'records');
    this.exports = join(this.records, 'exports');
    this.database = join(this.dir, 'workbench.db');
  }

  create(): void {
    for (const dir of [this.rules, this.exports]) mkdirSync(dir, { recursive: true });
  }

  ruleFile(name: string): string {
    const [usual, other] = [join(this.rules, `${name}.yaml`), join(this.rules, `${name}.yml`)];
    return !existsSync(usual) && existsSync(other) ? other : usual;
  }

  stateOf(name: string): string {
    return join(this.dir, 'state', name);
  }

  /** It is kept, so that bookmarks and programs outlast a restart. */
  token(): string {
    const path = join(this.dir, 'token');
    const kept = existsSync(path) ? readFileSync(path, 'utf8').trim() : '';
    if (kept !== '') return kept;
    const token = randomBytes(24).toString('hex');
    writeFileSync(path, `${token}\n`, { mode: 0o600 });
    return token;
  }
}
