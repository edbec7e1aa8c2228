import { compileJob, type Job } from '../crawl/job.js';
import { Site } from '../extract/site.js';
import { formatFor } from '../output/file.js';
import { isWebUrl } from '../page/url.js';
import { LIMITS } from '../rule/defaults.js';
import { type Problem, UsageError } from '../rule/errors.js';
import { decodeUserText, pathInFolder } from '../rule/files.js';
import { RuleSource } from '../rule/load.js';
import type { RuleInput, Vars } from '../rule/schema.js';
import { fetchOnce } from './fetch-once.js';

/** The path or URL of a rule file, or the rule itself. */
export type RuleReference = string | RuleInput;

export interface LoadedJob extends Job {
  /** The rule's `output`, as paths from the working folder. */
  outputs: string[];
}

export async function loadJob(rule: RuleReference, vars?: Vars): Promise<LoadedJob> {
  const source = await loadSource(rule);
  const job = compileJob(source, vars);
  const problems: Problem[] = [];
  const outputs = (job.plan.rule.output ?? []).flatMap((path, index) => {
    const resolve = () => formatFor(path) && pathInFolder(source.folder ?? '.', path);
    return new Site({}, problems, ['output', index]).attempt(resolve) ?? [];
  });
  if (problems.length > 0) throw source.error(problems);
  await job.plan.prepare();
  return { ...job, outputs };
}

async function loadSource(rule: RuleReference): Promise<RuleSource> {
  if (typeof rule !== 'string') return RuleSource.fromObject(rule);
  if (!isWebUrl(rule)) return RuleSource.fromFile(rule);
  const fetcher = compileJob(
    RuleSource.fromObject({ start: rule.replaceAll('{', '%7B'), http: { maxBytes: LIMITS.ruleBytes } }),
  );
  const page = await fetchOnce(fetcher, { url: new URL(rule).href });
  if ('cause' in page) throw new UsageError(`cannot fetch the rule ${rule}: ${page.cause}: ${page.message}`);
  return RuleSource.fromUrl(rule, decodeUserText(page.body));
}
