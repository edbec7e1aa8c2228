// The desk of /api/extract.
import { RecentMap } from '../../crawl/recent-map.js';
import type { Extraction } from '../../library/extraction.js';
import { Extractor } from '../../library/extractor.js';
import type { ExtractOptions } from '../../library/supplied-pages.js';
import { hostOf, isWebUrl } from '../../page/url.js';
import { NO_START } from '../../rule/defaults.js';
import { UsageError } from '../../rule/errors.js';
import { jobOf, type SentRule } from './sent-rule.js';

export interface ExtractOrder extends Pick<ExtractOptions, 'as' | 'contentType' | 'trace'> {
  url: string;
  html: string;
}

interface Compiled {
  name: string;
  extractor: Extractor;
  /** A rule with no start is for any host. */
  covers(host: string): boolean;
}

let saved = new Map<string, Promise<Compiled>>();
let unsaved = new RecentMap<string, Promise<Compiled>>(32);

async function compile(rule: SentRule): Promise<Compiled> {
  const job = await jobOf(rule);
  const starts = job.starts.flatMap(({ count, at }) => (count > 0 ? [at(0).url, at(count - 1).url] : []));
  const real = starts.filter((url) => !url.startsWith(NO_START));
  for (const url of real) job.scope.addStart(url);
  return {
    name: rule.name,
    extractor: new Extractor(job),
    covers: (host) => real.length === 0 || job.scope.covers(host),
  };
}

/** Takes all the saved rules anew, since one may extend another that has changed. */
export function learn(rules: SentRule[]): void {
  saved = new Map(rules.map((rule) => [rule.name, compile(rule)]));
  unsaved = new RecentMap(32);
  // A bad rule is told of to those who ask for it.
  for (const compiled of saved.values()) compiled.catch(() => {});
}

export async function withSaved({ name, html, ...options }: ExtractOrder & { name: string }): Promise<Extraction> {
  return (await (saved.get(name) as Promise<Compiled>)).extractor.extract(html, options);
}

export async function withText({ text, html, ...options }: ExtractOrder & { text: string }): Promise<Extraction> {
  const compiled = unsaved.get(text) ?? compile({ name: 'rule', text });
  unsaved.set(text, compiled);
  return (await compiled).extractor.extract(html, options);
}

/** What those of the named rules that cover the page's host make of it. */
export async function withAll({
  names,
  url,
  html,
  contentType,
}: ExtractOrder & { names: string[] }): Promise<Extraction> {
  if (!URL.canParse(url) || !isWebUrl(new URL(url).href))
    throw new UsageError(`"${url}" is not a URL that starts with http:// or https://`);
  const host = hostOf(new URL(url).href);
  const all: Extraction = { records: [], links: [], failures: [] };
  let isCovered = false;
  for (const [index, outcome] of (await Promise.allSettled(names.map((name) => saved.get(name)))).entries()) {
    if (outcome.status === 'rejected')
      all.failures.push({ url, cause: 'bad rule', message: `${names[index]} is not valid` });
    if (outcome.status === 'rejected' || !outcome.value?.covers(host)) continue;
    isCovered = true;
    const { name, extractor } = outcome.value;
    const { records, links, failures } = extractor.extract(html, { url, contentType, marks: true });
    all.records = all.records.concat(records.map((record) => ({ ...record, _rule: name })));
    all.links = all.links.concat(links);
    all.failures = all.failures.concat(failures);
  }
  if (!isCovered) all.failures.push({ url, cause: 'no rule', message: `no saved rule covers ${host}` });
  return all;
}
