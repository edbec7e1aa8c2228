// The desk of the editor.

import { Judge } from '../../crawl/judge.js';
import type { Link } from '../../extract/request-template.js';
import type { ChainTrace } from '../../extract/trace.js';
import { toolOf } from '../../import/recognise.js';
import { type RuleSummary, summaryOf } from '../../library/check.js';
import type { Extraction } from '../../library/extraction.js';
import { endsOfStarts } from '../../library/extractor.js';
import { importText } from '../../library/import.js';
import { decodeBytes, labelIn } from '../../page/charset.js';
import { warmUpParser } from '../../page/warm-up.js';
import { type LocatedProblem, RuleError } from '../../rule/errors.js';
import { decodeUserText } from '../../rule/files.js';
import { mapStrings } from '../../rule/secrets.js';
import { HttpError } from '../http-error.js';
import { folder } from './folder.js';
import { type Marks, readMarked } from './marks.js';
import { cachedPage, fetchAsset, fetchToCache, firstStartOf, type PageInfo } from './pages.js';
import { refusalOf } from './refusal.js';
import { jobOf, jobWithSecrets, type SentRule, sourceOf } from './sent-rule.js';
import { snapshotOf, withAssetAddresses } from './snapshot.js';
import { webAddressIn } from './start.js';

export { edit } from './edits.js';

export interface Outline extends RuleSummary {
  isProfile: boolean;
  categories: string[];
  sample: string | undefined;
  firstStart: string | undefined;
  /** Whether each has a value. */
  secrets: Record<string, boolean>;
  /** The top level first. `as` is what names it in a link. */
  types: { name: string; as: string | undefined; fields: string[]; renders: boolean }[];
}

export interface Preview {
  /** If there are any, there is nothing else. */
  problems: LocatedProblem[];
  outline?: Outline;
  /** With a page. The lists hold only the first few; `counts` has their lengths. */
  extraction?: Extraction & {
    trace: ChainTrace[];
    marks: Marks[];
    /** By URL, why the scope would refuse a link. */
    refusals: Record<string, string>;
    counts: { records: number; links: number; failures: number };
  };
}

const SHOWN = { records: 100, links: 100, failures: 100, places: 2_000 };

warmUpParser();

/** Rejects if the rule is bad. */
export async function check(rule: SentRule): Promise<void> {
  await jobOf(rule);
}

export async function preview({
  rule,
  page,
  as,
}: {
  rule: SentRule;
  page?: string | undefined;
  as?: string | undefined;
}): Promise<Preview> {
  const job = await jobOf(rule).catch((error) => (error instanceof RuleError ? error : Promise.reject(error)));
  if (job instanceof RuleError)
    return { problems: (refusalOf(job).problems ?? []).sort((a, b) => (a.line ?? 0) - (b.line ?? 0)) };
  const { plan, source, unset } = job;
  const { isProfile, categories, secrets } = source.outline;
  const outline = {
    ...summaryOf(job),
    firstStart: firstStartOf(job),
    ...{ isProfile, categories, sample: plan.rule.search?.sample?.toString() },
    secrets: Object.fromEntries(secrets.map((name) => [name, !unset.includes(name)])),
    types: [plan.top, ...plan.types.values()].map(({ name, as, own, render }) => ({
      renders: render !== undefined,
      name,
      as,
      fields: own.map((column) => column.name),
    })),
  };
  // A type may be gone from the text while its page is still open.
  if (page === undefined || (as !== undefined && !plan.types.has(as))) return { problems: [], outline };
  const { records, links, failures, trace = [], marks } = await readMarked(job, cachedPage(page), as);
  for (const { steps, taken } of marks)
    for (const places of [taken, ...steps.flatMap((step) => [step.places, step.firsts])]) places.splice(SHOWN.places);
  const extraction = {
    records: records.slice(0, SHOWN.records),
    links: [...links.filter(({ kind }) => kind === 'next'), ...links.filter(({ kind }) => kind !== 'next')].slice(
      0,
      SHOWN.links,
    ),
    failures: failures.slice(0, SHOWN.failures),
    counts: { records: records.length, links: links.length, failures: failures.length },
  };
  for (const start of [...endsOfStarts(job), ...(job.starts.length === 0 ? [cachedPage(page).page.url] : [])])
    job.scope.addStart(start);
  const isPart = (kind: string) => kind !== 'follow' && kind !== 'next';
  const refusals = extraction.links.flatMap(({ url, kind }) => {
    const [verdict] = new Judge(job).verdictsOn([{ url }], isPart(kind));
    return verdict && 'refusal' in verdict ? [[url, verdict.refusal]] : [];
  });
  return { problems: [], outline, extraction: { ...extraction, trace, marks, refusals: Object.fromEntries(refusals) } };
}

export async function fetchPage({
  rule,
  url,
  link,
  as,
}: {
  rule: SentRule;
  url?: string | undefined;
  link?: Link | undefined;
  as?: string | undefined;
}): Promise<PageInfo> {
  const job = await jobWithSecrets(rule);
  const { secrets } = job.plan;
  // A preview shows a secret by its name.
  const withTokens = (text: string) =>
    job.plan.rule.secrets.names.reduce((rest, name) => rest.replaceAll(`\${${name}}`, secrets.of(name)), text);
  return fetchToCache(job, mapStrings(link ?? (url && webAddressIn(url)), withTokens), as);
}

export function view({ page, head }: { page: string; head: string }): string {
  return snapshotOf(cachedPage(page).page, head);
}

export async function asset({
  page,
  url,
}: {
  page: string;
  url: string;
}): Promise<{ type: string; body: Uint8Array | string }> {
  const cached = cachedPage(page);
  const { url: address, body, headers } = await fetchAsset(cached, url);
  const type = headers?.['content-type'] ?? '';
  if (!/^text\/css/i.test(type)) {
    if (/^image\/[\w.+-]+|font|octet-stream|^$/i.test(type))
      return { type: /^image\/[\w.+-]+/i.exec(type)?.[0] ?? 'application/octet-stream', body: Uint8Array.from(body) };
    throw new HttpError(502, 'it is no image, font or style sheet');
  }
  const { utf8, charset } = decodeBytes(body, { label: labelIn(type.toLowerCase()) });
  return { type: 'text/css; charset=utf-8', body: withAssetAddresses(utf8.toString(), address, charset) };
}

const isRule = (name: string, text: string) =>
  sourceOf({ name, text }).then(
    ({ outline }) => outline.hasStart,
    () => false,
  );

/** A rule of our own comes back as it is. */
export async function importFile({
  name,
  bytes,
  start,
}: {
  name: string;
  bytes: Uint8Array;
  start?: string | undefined;
}) {
  const text = decodeUserText(Buffer.from(bytes));
  if (toolOf(text) === undefined && (await isRule(name, text))) return { tool: 'Windrow', notes: [], text };
  const { tool, notes, yaml } = await importText(folder.ruleFile(name), text, { start });
  return { tool, notes, text: yaml };
}
