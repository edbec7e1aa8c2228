import { failureOf } from '../crawl/errands.js';
import { compileJob, type Job, loadPlugins } from '../crawl/job.js';
import { Compilation, Site } from '../extract/site.js';
import { formatFor } from '../output/file.js';
import { isWebUrl } from '../page/url.js';
import { LIMITS } from '../rule/defaults.js';
import { type Problem, UsageError } from '../rule/errors.js';
import { pathInFolder } from '../rule/files.js';
import { RuleSource } from '../rule/load.js';
import type { RuleInput, Vars } from '../rule/schema.js';
import type { Ending } from '../visit/messages.js';
import { onErrand } from './on-errand.js';

/** The path or URL of a rule file, or the rule itself. */
export type RuleReference = string | RuleInput;

export interface LoadedJob extends Job {
  /** The rule's `output`, as paths from the working folder. */
  outputs: string[];
}

export async function loadJob(rule: RuleReference, vars?: Vars): Promise<LoadedJob> {
  const source = await loadSource(rule);
  const job = compileJob(source, await loadPlugins(source), vars);
  const problems: Problem[] = [];
  const site = new Site(new Compilation({}, problems));
  const outputs = (job.plan.rule.output ?? []).flatMap((path, index) => {
    const resolve = () => formatFor(path) && pathInFolder(source.folder ?? '.', path);
    return site.at('output', index).attempt(resolve) ?? [];
  });
  if (problems.length > 0) throw source.error(problems);
  await job.plan.prepare();
  return { ...job, outputs };
}

async function loadSource(rule: RuleReference): Promise<RuleSource> {
  if (typeof rule !== 'string') return RuleSource.fromObject(rule);
  if (!isWebUrl(rule)) return RuleSource.fromFile(rule);
  const start = rule.replaceAll('{', '%7B');
  const fetcher = compileJob(RuleSource.fromObject({ start, http: { maxBytes: LIMITS.ruleBytes } }));
  const url = new URL(rule).href;
  const result = await onErrand(fetcher, url, (errands) => errands.run({ url, purpose: 'rule' }, null));
  if (result.kind === 'text') return RuleSource.fromUrl(rule, result.text);
  const { cause, message } = failureOf(result as Ending);
  throw new UsageError(`cannot fetch the rule ${rule}: ${cause}: ${message}`);
}
