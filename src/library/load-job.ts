import { failureOf } from '../crawl/errands.js';
import { compileJob, type Job, loadPlugins, requireSecrets } from '../crawl/job.js';
import { withVars } from '../extract/plan.js';
import { Compilation, Site } from '../extract/site.js';
import { toolOf } from '../import/recognise.js';
import { pathOf, sinkFor } from '../output/targets.js';
import { isWebUrl } from '../page/url.js';
import { LIMITS } from '../rule/defaults.js';
import { InvalidValue, type Problem, UsageError } from '../rule/errors.js';
import { pathInFolder } from '../rule/files.js';
import { RuleSource, readRuleText } from '../rule/load.js';
import type { RuleInput, Vars } from '../rule/schema.js';
import type { Ending } from '../visit/messages.js';
import { onErrand } from './on-errand.js';

/** The path or URL of a rule file, or the rule itself. Either may be another tool's. */
export type RuleReference = string | RuleInput | ForeignRule;

/** HtmlExtractor's list of patterns, a Windbell rule or a Web Scraper sitemap. */
type ForeignRule = object[] | { link: object } | { selectors: object[] };

export interface LoadedJob extends Job {
  /** The rule's `output`, with secrets filled in and files as paths from the working folder. */
  outputs(): string[];
}

export async function loadJob(rule: RuleReference, vars?: Vars): Promise<LoadedJob> {
  return jobFrom(await loadSource(rule, vars), vars);
}

export async function jobFrom(source: RuleSource, vars?: Vars): Promise<LoadedJob> {
  const job = compileJob(source, await loadPlugins(source), vars);
  const outputs = outputsOf(job);
  if (job.plan.rule.mirror) (await import('../mirror/spec.js')).mirrorPathsOf(job);
  await job.plan.prepare();
  return { ...job, outputs };
}

function outputsOf(job: Job): () => string[] {
  const { source, plan, vault, unset } = job;
  const { output = [], vars, http } = plan.rule;
  const problems: Problem[] = [];
  const site = new Site(new Compilation(vars, problems));
  let lacksSecret = false;
  const targets = output.flatMap((written, index) => {
    const at = site.at('output', index);
    const text = withVars(written, at);
    lacksSecret ||= unset.some((name) => text.includes(plan.secrets.of(name)));
    const resolve = () => {
      if (plan.rule.secrets.fromLogin.some((name) => text.includes(plan.secrets.of(name))))
        throw new InvalidValue("an output cannot use a login's vars");
      const target = vault.revealInAddress(text);
      sinkFor(target, { isFromRule: true, retries: http.retries, timeoutMs: http.timeout });
      const path = pathOf(target);
      if (path === undefined) return target;
      return (path === target ? '' : 'sqlite:') + pathInFolder(source.folder ?? '.', path);
    };
    return text === '' || lacksSecret ? [] : (at.attempt(resolve) ?? []);
  });
  if (problems.length > 0)
    throw source.error(problems.map((problem) => ({ ...problem, message: vault.hide(problem.message) })));
  return () => {
    if (lacksSecret) requireSecrets(job);
    return targets;
  };
}

/** What a person should know of a rule that was translated as it was read. */
export function notesOn({ origin }: RuleSource): string[] {
  return origin
    ? [
        `This is a ${origin.tool} file. "windrow import" prints it as a rule.`,
        ...origin.notes.map((note) => `  ${note}`),
      ]
    : [];
}

async function loadSource(rule: RuleReference, vars: Vars = {}): Promise<RuleSource> {
  const { place, text } = await readRule(rule);
  return typeof rule === 'string' || toolOf(text) ? sourceAt(place, text, vars) : RuleSource.fromObject(rule);
}

/** `place` is the path or URL that the text has, or will have. */
export async function sourceAt(place: string, text: string, { start }: Vars = {}): Promise<RuleSource> {
  return toolOf(text)
    ? (await import('../import/translate.js')).sourceOf(place, text, { start })
    : RuleSource.fromText(place, text);
}

export async function readRule(rule: RuleReference): Promise<{ place: string; text: string }> {
  if (typeof rule !== 'string') return { place: 'rule', text: JSON.stringify(rule) ?? '' };
  return {
    place: rule,
    text: isWebUrl(rule) ? await fetchText(rule, { maxBytes: LIMITS.ruleBytes }) : readRuleText(rule),
  };
}

export async function fetchText(rule: string, http: RuleInput['http']): Promise<string> {
  const start = rule.replaceAll('{', '%7B');
  const fetcher = compileJob(RuleSource.fromObject({ start, http }));
  const url = new URL(rule).href;
  const result = await onErrand(fetcher, url, (errands) => errands.run({ url, purpose: 'rule' }, null));
  if (result.kind === 'text') return result.text;
  const { cause, message } = failureOf(result as Ending);
  throw new UsageError(`cannot fetch the rule ${rule}: ${cause}: ${message}`);
}
