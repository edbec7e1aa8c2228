import { hash } from 'node:crypto';
import { dirname, parse, relative, resolve } from 'node:path';
import * as v from 'valibot';
import { isWebUrl } from '../page/url.js';
import { isConfined } from './confinement.js';
import { DEFAULTS, LIMITS } from './defaults.js';
import { formatPath, InvalidValue, type Problem, RuleError, UsageError } from './errors.js';
import { pathInFolder, readUserFile } from './files.js';
import { RuleFile } from './rule-file.js';
import type { createRuleSchema, Rule, Vars } from './schema.js';
import { settleVars } from './secrets.js';
import { isMap, wrongTypeMessage } from './shapes.js';

/** The tool whose file a rule was translated from. */
export interface Origin {
  tool: string;
  /** The settings that have no effect, and the places where the result can differ. */
  notes: string[];
}

/** In a `start` as it is written. */
export const firstUrlIn = (start: unknown) => /https?:\/\/[^\s"]+/.exec(JSON.stringify(start ?? ''))?.[0];

export function readRuleText(path: string): string {
  try {
    return readUserFile(path, LIMITS.ruleBytes);
  } catch (error) {
    throw error instanceof InvalidValue ? new UsageError(error.message) : error;
  }
}

/** A rule before validation, and the files it came from, so that a later problem can be traced to its line. */
export class RuleSource {
  private readonly files: RuleFile[] = [];
  private readonly data: unknown;
  origin: Origin | undefined;

  /** `folder` is what the rule's paths are relative to; null forbids reading files. */
  private constructor(
    origin: RuleFile | { data: unknown; name: string },
    readonly folder: string | null,
    private readonly defaultName = parse(origin.name).name,
  ) {
    if (origin instanceof RuleFile) this.files.push(origin);
    const data = this.withBases(origin.data, folder);
    // A bare `search:` is a block with nothing to change.
    this.data = isMap(data) && data.search === null ? { ...data, search: {} } : data;
  }

  /** `place` is the path or URL of the text. With `origin`, it is the translation of what lies there. */
  static fromText(place: string, text: string, origin?: Origin): RuleSource {
    const file = new RuleFile(origin ? `${place} (as "windrow import" prints it)` : place, text);
    const name = parse(isWebUrl(place) ? new URL(place).pathname : place).name || 'rule';
    return Object.assign(new RuleSource(file, isWebUrl(place) ? null : dirname(place), name), { origin });
  }

  static fromObject(data: unknown, name = 'rule'): RuleSource {
    return new RuleSource({ data, name }, '.');
  }

  /** The rule's own file and its bases. */
  get paths(): string[] {
    return this.files.map(({ name }) => resolve(name));
  }

  /** Changes with what the rule and its bases say, but not with their comments or layout. */
  get version(): string {
    return hash('sha256', this.flattened).slice(0, 12);
  }

  /** As JSON, with what its bases say in it. */
  get flattened(): string {
    return JSON.stringify(isMap(this.data) ? { ...this.data, extends: undefined } : this.data);
  }

  /** What it takes to choose among search profiles, before any is validated. */
  get outline() {
    const { name, search, start, vars, http } = isMap(this.data) ? this.data : ({} as Record<string, unknown>);
    const categories = (isMap(search) && search.categories) || DEFAULTS.search.category;
    return {
      name: String(name ?? this.defaultName),
      isProfile: search !== undefined,
      hasStart: start !== undefined,
      firstUrl: firstUrlIn(start),
      secrets: Object.entries(isMap(vars) ? vars : {}).flatMap(([key, value]) => (value === null ? key : [])),
      hasPause: isMap(http) && isMap(http.blocked) && http.blocked.pause !== undefined,
      categories: [categories].flat().map(String),
      vars: Object.keys(isMap(vars) ? vars : {})
        .filter((key) => key !== 'query')
        .concat(this.origin ? 'start' : []),
    };
  }

  /** The plugins' files. They are wanted before validation, since they may add steps. */
  pluginPaths(): string[] {
    const listed = isMap(this.data) ? [this.data.plugins].flat() : [];
    return listed.flatMap((path, index) => {
      try {
        if (path !== undefined && isConfined())
          throw new InvalidValue(
            'plugins are code, which a server does not load: use the script step, or "windrow run"',
          );
        return typeof path === 'string' ? pathInFolder(this.folder, path) : [];
      } catch (error) {
        throw this.error([{ path: ['plugins', index], message: (error as Error).message }]);
      }
    });
  }

  validate(schema: ReturnType<typeof createRuleSchema>, given: Vars, { salt, pass }: { salt: string; pass: number }) {
    const result = v.safeParse(schema, this.data, { message: wrongTypeMessage });
    if (!result.success) {
      throw this.error(
        result.issues.map(({ path = [], message, expected }) => ({
          path: path.map(({ key }) => key as string | number),
          message,
          atKey: expected === 'never' && path.at(-1)?.origin === 'key',
        })),
      );
    }
    const { name = this.defaultName, vars: own = {}, http, login, search } = result.output;
    const declared = search ? { ...own, query: String(search.sample ?? (own.query || DEFAULTS.search.query)) } : own;
    const fromLogin = login?.steps.flatMap((step) => (typeof step === 'string' ? [] : Object.keys(step.vars ?? {})));
    const { vars, secrets, ...values } = settleVars(declared, given, fromLogin ?? [], salt);
    const rule: Rule = {
      ...result.output,
      name,
      vars,
      secrets,
      pass,
      folder: resolve(this.folder ?? '.'),
      plugins: this.pluginPaths(),
      http: {
        ...http,
        maxBytes: Math.min(http.maxBytes ?? (search ? DEFAULTS.search : DEFAULTS).pageBytes, LIMITS.pageBytes),
        maxFileBytes: http.maxBytes ?? DEFAULTS.fileBytes,
      },
    };
    return { rule, ...values };
  }

  error(problems: Problem[]): RuleError {
    return new RuleError(
      problems.map((problem) => {
        const places = this.files.map((file) => file.locate(problem));
        const deepest = places.sort((a, b) => b.depth - a.depth)[0];
        const where = formatPath(problem.path);
        return deepest?.problem ?? { file: 'rule', message: where ? `${where}: ${problem.message}` : problem.message };
      }),
    );
  }

  private withBases(data: unknown, from: string | null): unknown {
    if (!isMap(data) || typeof data.extends !== 'string') return data;
    try {
      if (this.files.length > LIMITS.extendsDepth) throw new InvalidValue('these files extend one another in a circle');
      const path = pathInFolder(this.folder, data.extends, from);
      const base = new RuleFile(relative('.', path), readUserFile(path, LIMITS.ruleBytes));
      if (!isMap(base.data)) throw new InvalidValue(`${base.name} does not hold a map of settings`);
      this.files.push(base);
      return overlay(this.withBases(base.data, dirname(path)), data, []);
    } catch (error) {
      if (!(error instanceof InvalidValue)) throw error;
      const problem = { path: ['extends'], message: error.message };
      const file = this.files.at(-1);
      throw file ? new RuleError([file.locate(problem).problem]) : this.error([problem]);
    }
  }
}

/** Maps merge key by key, except that a field, a link or a test is replaced whole. */
function overlay(base: unknown, own: unknown, path: string[]): unknown {
  const isWhole =
    path.at(-2) === 'fields' ||
    /^(?:start|rows|when|follow|next|merge|continue|expired|empty)$/.test(path.at(-1) ?? '');
  if (!isMap(base) || !isMap(own) || isWhole) return own;
  const merged = Object.entries(own).map(([key, value]) => [key, overlay(base[key], value, [...path, key])]);
  return { ...base, ...Object.fromEntries(merged) };
}
