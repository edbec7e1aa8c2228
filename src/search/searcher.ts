import { setMaxListeners } from 'node:events';
import { join } from 'node:path';
import { DEFAULTS, LIMITS } from '../rule/defaults.js';
import { suggest, UsageError } from '../rule/errors.js';
import type { Vars } from '../rule/schema.js';
import { Engine, type Reply } from './engine.js';
import type { Terms } from './enquiry.js';
import { BUILTIN, type EngineReference, findProfiles, type Profile } from './profiles.js';
import { fuse } from './ranking.js';

import type { EngineReport, SearchAnswer } from './types.js';

export interface SearcherOptions {
  /** The built-in ones by default. */
  engines?: EngineReference | EngineReference[] | undefined;
  /** For the profiles that declare them. */
  vars?: Vars | undefined;
  /** Vars that one profile alone gets, by the path of its file. */
  varsByFile?: Record<string, Vars> | undefined;
  /** Where blocks are remembered between processes; `true` for `.windrow/.search`. */
  state?: string | true | undefined;
  /** Ask even the engines that an earlier process left to cool off. */
  fresh?: boolean | undefined;
}

export interface Selection {
  category?: string | string[] | undefined;
  /** The names of engines, which are asked beside those of `category`. */
  engine?: string | string[] | undefined;
}

export interface QueryOptions extends Selection {
  /** Of each engine; 1 by default. */
  pages?: number | undefined;
  /** For the whole search, in place of each profile's `timeout`. */
  timeoutMs?: number | undefined;
  /** Obey robots.txt, as befits a query that no person has typed. */
  robots?: boolean | undefined;
  signal?: AbortSignal | undefined;
  /** Called whenever an engine has given a page or has ended. `answer` is what is known so far. */
  onProgress?: ((answer: SearchAnswer, engine: string) => void) | undefined;
}

export interface EngineInfo {
  name: string;
  categories: string[];
  file?: string;
  weight?: number;
  sample?: string;
  /** What is wrong with the profile. */
  problem?: string;
}

/** A set of engines. It keeps their connections, cookies, pace and cooling-off from one query to the next. */
export class Searcher {
  private readonly all: Engine[];
  private readonly isBuiltin: boolean;
  private readonly closed = new AbortController();

  constructor({ engines = BUILTIN, vars = {}, varsByFile = {}, state, fresh = false }: SearcherOptions = {}) {
    const references = [engines].flat();
    const profiles = findProfiles(references, vars);
    const declared = [...new Set(profiles.flatMap((profile) => profile.vars))];
    const unknown = Object.keys(vars).find((name) => !declared.includes(name));
    if (unknown !== undefined) throw new UsageError(`no profile has a var "${unknown}": ${suggest(unknown, declared)}`);
    const stateDir = state === true ? join('.windrow', '.search') : state;
    this.all = profiles.map(
      (profile) =>
        new Engine(profile, { vars: { ...vars, ...varsByFile[profile.file ?? ''] }, stateDir, isFresh: fresh }),
    );
    this.isBuiltin = references.includes(BUILTIN);
  }

  /** Asks the engines at once. What goes wrong with one is its status. */
  async search(query: string, options: QueryOptions = {}): Promise<SearchAnswer> {
    const text = query.replace(/\s+/g, ' ').trim();
    if (text === '') throw new UsageError('the query is empty');
    if (text.length > LIMITS.queryLength)
      throw new UsageError(`a query may have ${LIMITS.queryLength} characters at most`);
    const engines = this.select(options, this.isBuiltin ? DEFAULTS.search.category : undefined);
    const ended = new AbortController();
    const signal = AbortSignal.any([ended.signal, this.closed.signal, ...(options.signal ? [options.signal] : [])]);
    setMaxListeners(0, signal);
    const terms = termsOf({ ...options, signal });
    const replies = engines.map(({ profile }): Reply => ({ engine: profile.name, weight: 1, hits: new Map() }));
    const answer = () => ({
      query: text,
      results: fuse(replies),
      engines: replies.flatMap(({ report }) => report ?? []),
    });
    await Promise.all(
      engines.map(async (engine, index) => {
        const tell = () => signal.aborted || options.onProgress?.(answer(), engine.profile.name);
        await engine.ask(text, terms, replies[index] as Reply, () => terms.pages > 1 && tell());
        tell();
      }),
    ).catch((error) => {
      ended.abort(error);
    });
    signal.throwIfAborted();
    return answer();
  }

  /** Fetches nothing. */
  engines(selection: Selection = {}): Promise<EngineInfo[]> {
    return Promise.all(this.select(selection).map(describe));
  }

  /** Asks each engine its `sample`. A healthy one is `ok`. */
  check(options: Omit<QueryOptions, 'onProgress'> = {}): Promise<EngineReport[]> {
    return Promise.all(
      this.select(options).map(async (engine) => {
        const { name, sample, problem = 'the profile has no "sample"' } = await describe(engine);
        if (sample === undefined)
          return { name, status: 'failed', results: 0, elapsedMs: 0, message: problem } as const;
        const { engines } = await this.search(sample, { ...options, engine: name, category: undefined });
        return engines[0] as EngineReport;
      }),
    );
  }

  async close(): Promise<void> {
    this.closed.abort(new UsageError('the searcher has been closed'));
    await Promise.all(this.all.map((engine) => engine.close()));
  }

  private select({ category = [], engine = [] }: Selection, fallback?: string): Engine[] {
    const [names, asked] = [[engine].flat(), [category].flat()];
    const refuseUnknown = (what: string, given: string[], valuesOf: (profile: Profile) => string[]) => {
      const known = [...new Set(this.all.flatMap(({ profile }) => valuesOf(profile)))];
      const unknown = given.find((one) => !known.includes(one));
      if (unknown !== undefined) throw new UsageError(`there is no ${what} "${unknown}": ${suggest(unknown, known)}`);
    };
    refuseUnknown('engine', names, ({ name }) => [name]);
    refuseUnknown('category', asked, ({ categories = [] }) => categories);
    const wanted = names.length + asked.length > 0 ? asked : fallback && [fallback];
    const isWanted = ({ name, categories }: Profile) =>
      !wanted || names.includes(name) || wanted.some((one) => categories?.includes(one) ?? true);
    return this.all.filter(({ profile }) => isWanted(profile));
  }
}

function termsOf({ pages = 1, timeoutMs, robots = false, signal }: QueryOptions): Terms {
  if (!Number.isInteger(pages) || pages < 1 || pages > LIMITS.searchPages)
    throw new UsageError(`the pages to ask for must be from 1 to ${LIMITS.searchPages}`);
  if (timeoutMs !== undefined && !(timeoutMs > 0)) throw new UsageError('the timeout must be more than 0');
  return {
    pages,
    timeoutMs,
    obeysRobots: robots,
    signal,
  };
}

async function describe(engine: Engine): Promise<EngineInfo> {
  const { name, categories = [], file } = engine.profile;
  const info = { name, categories, ...(file && { file }) };
  try {
    const { weight = 1, sample } = (await engine.compile()).plan.rule.search ?? {};
    return { ...info, weight, ...(sample && { sample }) };
  } catch (error) {
    if (error instanceof UsageError) return { ...info, problem: error.message };
    throw error;
  }
}
