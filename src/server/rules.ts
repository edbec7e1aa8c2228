import { mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { UsageError } from '../rule/errors.js';
import { decodeUserText } from '../rule/files.js';
import { RuleSource, readRuleText } from '../rule/load.js';
import type { Vars } from '../rule/schema.js';
import type { RuleVersion, WorkbenchStore } from '../store/workbench.js';
import type { DataFolder } from './data-folder.js';
import type { SentRule } from './desks/sent-rule.js';
import { HttpError } from './http-error.js';
import { type Secrets, withSecrets } from './secrets.js';

export interface SavedRule extends RuleVersion {
  name: string;
  text: string;
  /** A `base` has no start: others extend it, or it reads pages that are sent in. */
  kind: 'crawl' | 'engine' | 'base';
  url: string | undefined;
  /** The names of all its vars. */
  vars: string[];
  /** The names of its secret vars. */
  secrets: string[];
}

/** It is also the name of a file and of a folder, on any system. */
export const RULE_NAME =
  /^(?!(?:[Cc][Oo][Nn]|[Nn][Uu][Ll]|[Aa][Uu][Xx]|[Pp][Rr][Nn])(?:\.|$))[\p{L}\p{N}_](?:[\p{L}\p{N}_.-]{0,58}[\p{L}\p{N}_-])?$/u;

/** A busy API need not look at every file for every request. */
const LOOK_EVERY_MS = 250;

/** The rules of a data folder. The files are the truth, and any change to one becomes a version. */
export class Rules {
  /** Grows with every change to a rule or to its secrets. */
  revision = 0;
  private readonly latest = new Map<string, RuleVersion>();
  private current = new Map<string, SavedRule>();
  private readonly stamps = new Map<string, string>();
  /** In memory only. */
  private readonly secrets = new Map<string, Secrets>();
  private lookedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly folder: DataFolder,
    private readonly store: WorkbenchStore,
  ) {
    for (const { rule, ...version } of store.latestVersions()) this.latest.set(rule, version);
    this.describeAll();
  }

  list(): SavedRule[] {
    this.look();
    return [...this.current.values()];
  }

  get(name: string): SavedRule {
    this.look();
    const rule = this.current.get(name);
    if (rule === undefined) throw new HttpError(404, `there is no rule "${name}"`);
    return rule;
  }

  versionsOf(name: string): Omit<RuleVersion, 'text'>[] {
    this.look();
    const versions = this.store.versionsOf(name);
    if (versions.length === 0) throw new HttpError(404, `there is no rule "${name}"`);
    return versions;
  }

  version(name: string, version: number): RuleVersion {
    const found = this.store.version(name, version);
    if (!found || found.text === null) throw new HttpError(404, `the rule "${name}" has no version ${version}`);
    return found;
  }

  /** `base` is the version that was edited, or 0 for a new rule. */
  save(name: string, given: string, base: number): SavedRule {
    this.requireVersion(name, base);
    const text = decodeUserText(Buffer.from(given));
    if (text !== this.current.get(name)?.text) {
      const path = this.folder.ruleFile(name);
      rmSync(`${path}.new`, { force: true });
      writeFileSync(`${path}.new`, text, { flag: 'wx', flush: true });
      renameSync(`${path}.new`, path);
      this.note(name, text, 'api');
      this.describeAll();
    }
    return this.get(name);
  }

  /** Its versions stay. */
  remove(name: string, base = this.get(name).version): void {
    this.requireVersion(name, base);
    rmSync(this.folder.ruleFile(name), { force: true });
    this.secrets.delete(name);
    this.note(name, null, 'api');
    this.describeAll();
  }

  requireVersion(name: string, base: number): void {
    this.look(true);
    const current = this.current.get(name);
    if (base === 0) {
      // Some disks take the two for one file.
      const rival = [...this.current.values()].find((rule) => rule.name.toLowerCase() === name.toLowerCase());
      if (rival) throw new HttpError(409, `there is already a rule "${rival.name}"`, { current: rival });
    } else if (current === undefined)
      throw new HttpError(409, `the rule "${name}" has been deleted since version ${base}`);
    else if (current.version !== base)
      throw new HttpError(409, `this is meant for version ${base}, but the rule is now at version ${current.version}`, {
        current,
      });
  }

  /** With `origin`, they hold only while the rule starts there. */
  addSecrets(name: string, values: Vars, origin = ''): void {
    if (Object.keys(values).length === 0) return;
    this.secrets.set(name, withSecrets(this.secrets.get(name) ?? {}, values, origin));
    this.revision++;
  }

  /** A draft keeps its secrets when it is saved under another name. */
  moveSecrets(from: string, to: string): void {
    if (from === to || this.current.has(from)) return;
    this.secrets.set(to, this.secrets.get(from) ?? {});
    this.revision++;
    this.secrets.delete(from);
  }

  /** For a desk. By default it has the saved text. */
  sent(name: string, text = this.get(name).text): SentRule {
    return { name, text, secrets: this.secrets.get(name) ?? {} };
  }

  look(isUrgent = false): void {
    if (!isUrgent && performance.now() - this.lookedAt < LOOK_EVERY_MS) return;
    const { revision } = this;
    mkdirSync(this.folder.rules, { recursive: true });
    const onDisk = readdirSync(this.folder.rules).flatMap((file) => /^(.+)\.ya?ml$/.exec(file)?.[1] ?? []);
    for (const name of new Set([...onDisk.filter((one) => RULE_NAME.test(one)), ...this.current.keys()]))
      this.lookAt(name);
    if (this.revision !== revision) this.describeAll();
    this.lookedAt = performance.now();
  }

  private lookAt(name: string): void {
    const path = this.folder.ruleFile(name);
    const stats = statSync(path, { throwIfNoEntry: false });
    const stamp = `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
    if (this.stamps.get(name) === stamp) return;
    this.stamps.set(name, stamp);
    const text = stats?.isFile()
      ? orElse(
          () => readRuleText(path),
          (error) => `# ${error.message.replace(path, 'this file')}\n`,
        )
      : null;
    if (text !== (this.latest.get(name)?.text ?? null)) this.note(name, text, 'file');
  }

  private note(name: string, text: string | null, origin: RuleVersion['origin']): void {
    const version = {
      version: (this.latest.get(name)?.version ?? 0) + 1,
      text,
      savedAt: new Date().toISOString(),
      origin,
    };
    this.store.addVersion(name, version);
    this.latest.set(name, version);
    this.revision++;
  }

  private describeAll(): void {
    const before = this.current;
    this.current = new Map();
    for (const [name, { text, ...version }] of [...this.latest].sort(([a], [b]) => a.localeCompare(b))) {
      if (text === null) continue;
      const known = before.get(name);
      // What a rule is may also come from one that it extends.
      const isSame = known?.version === version.version && !text.includes('extends');
      this.current.set(name, isSame ? known : { name, text, ...version, ...this.outlineOf(name, text) });
    }
  }

  private outlineOf(name: string, text: string): Pick<SavedRule, 'kind' | 'url' | 'vars' | 'secrets'> {
    const outline = orElse(
      () => RuleSource.fromText(this.folder.ruleFile(name), text).outline,
      () => undefined,
    );
    const kind = outline?.hasStart === false ? 'base' : outline?.isProfile ? 'engine' : 'crawl';
    return { kind, url: outline?.firstUrl, vars: outline?.vars ?? [], secrets: outline?.secrets ?? [] };
  }
}

/** A file that someone has spoilt is still listed, so that it can be mended. */
function orElse<T, Other>(work: () => T, instead: (error: UsageError) => Other): T | Other {
  try {
    return work();
  } catch (error) {
    if (error instanceof UsageError) return instead(error);
    throw error;
  }
}
