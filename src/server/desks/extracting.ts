// The desk of /api/extract, and of the rules that other programs follow.
import type { Job } from '../../crawl/job.js';
import { RecentMap } from '../../crawl/recent-map.js';
import type { Extraction } from '../../library/extraction.js';
import { Extractor, endsOfStarts } from '../../library/extractor.js';
import type { PublishedRules } from '../../library/follow.js';
import { extractWithAll } from '../../library/rule-set.js';
import type { ExtractOptions } from '../../library/supplied-pages.js';
import { originOf } from '../../page/url.js';
import { HttpError } from '../http-error.js';
import { jobOf, type SentRule } from './sent-rule.js';

export interface ExtractOrder extends Pick<ExtractOptions, 'as' | 'contentType' | 'trace'> {
  url: string;
  html: string;
}

type Compiled = { job: Job; extractor: Extractor } | { error: unknown };

let saved = new Map<string, Compiled>();
let unsaved = new RecentMap<string, Compiled>(32);

const compile = (rule: SentRule): Promise<Compiled> =>
  jobOf(rule).then(
    (job) => ({ job, extractor: new Extractor(job) }),
    (error) => ({ error }),
  );

/** A bad rule is told of to those who ask for it. */
function extractorIn(compiled: Compiled): Extractor {
  if ('error' in compiled) throw compiled.error;
  return compiled.extractor;
}

/** Takes all the saved rules anew, since one may extend another that has changed. Each call must wait for the one before. */
export async function learn(rules: SentRule[]): Promise<void> {
  saved = new Map(await Promise.all(rules.map(async (rule) => [rule.name, await compile(rule)] as const)));
  unsaved = new RecentMap(32);
}

export function withSaved({ name, html, ...options }: ExtractOrder & { name: string }): Extraction {
  return extractorIn(saved.get(name) ?? { error: new HttpError(404, `there is no rule "${name}"`) }).extract(
    html,
    options,
  );
}

export async function withText({ text, html, ...options }: ExtractOrder & { text: string }): Promise<Extraction> {
  const compiled = unsaved.get(text) ?? (await compile({ name: 'rule', text }));
  unsaved.set(text, compiled);
  return extractorIn(compiled).extract(html, options);
}

/** Not the profiles of engines, nor what others only extend. */
function siteRules(): [string, Compiled][] {
  const jobs = [...saved.values()].flatMap((one) => ('job' in one ? one.job : []));
  const bases = new Set(jobs.flatMap(({ source }) => source.paths.slice(1)));
  const isForSite = ({ plan, starts, source }: Job) =>
    !plan.rule.search && (starts.length > 0 || !bases.has(source.paths[0] as string));
  return [...saved].filter(([, one]) => 'error' in one || isForSite(one.job));
}

export function withAll({ url, html, contentType }: ExtractOrder): Extraction {
  const rules = siteRules();
  const good = new Map(rules.flatMap(([name, one]) => ('job' in one ? [[name, [one.extractor]]] : [])));
  const extraction = extractWithAll(good, html, { url, contentType }, true);
  for (const [name] of rules)
    if (!good.has(name)) extraction.failures.push({ url, cause: 'bad rule', message: `${name} is not valid` });
  return extraction;
}

/** Each by itself, and without what is needed only for fetching, which may name files or hold a password. */
export function published(): PublishedRules {
  const portable = (job: Job) => {
    const { http, login: _login, output: _output, mirror: _mirror, ...rest } = JSON.parse(job.source.flattened);
    const start = [
      ...new Set(endsOfStarts(job).map((url) => `${originOf(job.plan.secrets.show(url)).replace(/[${}]/g, '')}/`)),
    ];
    const vars = { ...Object.fromEntries(job.plan.rule.secrets.names.map((name) => [name, null])), ...rest.vars };
    return JSON.stringify({
      ...rest,
      name: job.plan.rule.name,
      vars,
      start: start.length > 0 ? start : undefined,
      http: { charset: http?.charset },
    });
  };
  return { rules: siteRules().map(([name, one]) => ({ name, text: 'job' in one ? portable(one.job) : undefined })) };
}
