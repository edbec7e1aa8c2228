// The desk of the meta-search.
import { dirname, parse } from 'node:path';
import { UsageError } from '../../rule/errors.js';
import { readRuleText } from '../../rule/load.js';
import type { Vars } from '../../rule/schema.js';
import { BUILTIN } from '../../search/profiles.js';
import { type EngineInfo, type QueryOptions, Searcher } from '../../search/searcher.js';
import type { EngineReport, SearchAnswer } from '../../search/types.js';
import type { Call } from '../desk.js';
import { HttpError } from '../http-error.js';
import { folder } from './folder.js';
import { withoutFolder } from './refusal.js';

/** The engines as they are now. */
export interface Lineup {
  revision: number;
  hasBuiltin: boolean;
  profiles: { name: string; secrets: Vars }[];
}

export interface Engine extends Omit<EngineInfo, 'file'> {
  /** The saved rule that is its profile; absent for a built-in one. */
  rule?: string;
}

type Asked = { lineup: Lineup } & Pick<QueryOptions, 'category' | 'engine' | 'pages'>;

let current: { revision: number; searcher: Searcher; work: Set<Promise<unknown>> } | undefined;

/** One searcher serves until a rule changes, and is closed once its last query has ended. */
async function using<T>({ revision, hasBuiltin, profiles }: Lineup, use: (searcher: Searcher) => Promise<T>) {
  if (current?.revision !== revision) {
    const files = Object.fromEntries(profiles.map(({ name, secrets }) => [folder.ruleFile(name), secrets]));
    const engines = [...(hasBuiltin ? [BUILTIN] : []), ...Object.keys(files)];
    const searcher = new Searcher({ engines, varsByFile: files, state: folder.stateOf('.search') });
    const retired = current;
    if (retired) void Promise.allSettled(retired.work).then(() => retired.searcher.close());
    current = { revision, searcher, work: new Set() };
  }
  const { searcher, work } = current;
  const result = use(searcher);
  work.add(result);
  return result.finally(() => work.delete(result));
}

export function search(
  { lineup, q, stream, ...options }: Asked & { q: string; stream: boolean },
  { signal, emit }: Call<SearchAnswer>,
): Promise<SearchAnswer> {
  if (!lineup.hasBuiltin && lineup.profiles.length === 0) throw new UsageError('there is no engine yet: add a profile');
  return using(lineup, (searcher) => searcher.search(q, { ...options, signal, onProgress: stream ? emit : undefined }));
}

export function check({ lineup, ...options }: Asked, { signal }: Call): Promise<EngineReport[]> {
  return using(lineup, (searcher) => searcher.check({ ...options, signal }));
}

export async function engines(lineup: Lineup): Promise<Engine[]> {
  return (await using(lineup, (searcher) => searcher.engines())).map(({ file = '', problem, ...engine }) => ({
    ...engine,
    ...(problem && { problem: withoutFolder(problem) }),
    ...(dirname(file) === folder.rules && { rule: parse(file).name }),
  }));
}

export async function profile({ lineup, name }: { lineup: Lineup; name: string }): Promise<{ text: string }> {
  const { file } = (await using(lineup, (searcher) => searcher.engines())).find((one) => one.name === name) ?? {};
  if (file === undefined) throw new HttpError(404, `there is no engine "${name}"`);
  return { text: readRuleText(file) };
}
