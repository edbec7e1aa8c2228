import { compileJob, type Job } from '../crawl/job.js';
import { CssSelector } from '../page/css/selector.js';
import { Page, type PageInput } from '../page/page.js';
import { PageError } from '../page/page-error.js';
import { isWebUrl } from '../page/url.js';
import { NO_START } from '../rule/defaults.js';
import { UsageError } from '../rule/errors.js';
import { RuleSource } from '../rule/load.js';
import type { RuleInput } from '../rule/schema.js';
import type { Request } from '../suggest/rule-text.js';
import type { Suggestion } from '../suggest/suggest.js';
import type { Extraction } from './extraction.js';
import { fetchPage, readSupplied } from './extractor.js';
import { namesFile, SuppliedPages } from './supplied-pages.js';

export interface SuggestOptions {
  /** Values that the page shows, by the name of the field that is to give them. */
  examples?: Record<string, string> | undefined;
  /** The address that a saved file came from. */
  url?: string | undefined;
}

export interface SuggestedRule extends Suggestion {
  yaml: string;
  /** What the rule gives on the page. */
  extraction: Extraction;
  /** The values of the rule's secret vars, which a cURL command held. They are not in `yaml`. */
  secrets: Record<string, string>;
}

interface Sample {
  input: PageInput;
  request: Request;
  secrets: Record<string, string>;
}

const DECLARED_ADDRESS = 'link[rel=canonical], meta[property="og:url"], atom|link[rel=self], feed > link[rel=self]';

const jobOf = (rule: object, secrets = {}): Job => compileJob(RuleSource.fromObject(rule as RuleInput), [], secrets);

async function fetched({ secrets = {}, ...request }: Request & Partial<Pick<Sample, 'secrets'>>): Promise<Sample> {
  const { start, http, vars } = request;
  let input: PageInput | undefined;
  const job = jobOf({ start, ...(http && { http }), ...(vars && { vars }) }, secrets);
  const { extraction } = await fetchPage(job, undefined, {}, (seen) => {
    // The response's memory is reused once it has been read.
    input = { ...seen, body: Buffer.from(seen.body) };
  });
  const [failure] = extraction.failures;
  if (failure) throw new UsageError(`cannot read ${failure.url}: ${failure.cause}: ${failure.message}`);
  return { input: input as PageInput, request, secrets };
}

async function sampleOf(page: string, url: string | undefined): Promise<Sample> {
  const { plainUrl } = await import('../import/draft.js');
  const pages = new SuppliedPages(jobOf({}));
  const isCommand = /^\s*curl(?:\.exe)?\s/i.test(page);
  if (url !== undefined && (isCommand || !namesFile(page))) throw new UsageError('--url is for a saved file');
  if (isCommand) return fetched((await import('../import/curl.js')).fromCurl(page));
  if (!namesFile(page)) return fetched({ start: plainUrl(pages.toAddress(page)), notes: [] });

  const input = pages.fromFile(page, { url });
  if ('cause' in input) throw new UsageError(`cannot read ${page}: ${input.message}`);
  if (url !== undefined) return { input, request: { start: plainUrl(input.url), notes: [] }, secrets: {} };
  const declared = declaredAddress(new Page(input));
  const note = declared
    ? 'The address that the saved page gives for itself.'
    : "Write the page's address here, or give --url.";
  const start = declared ? plainUrl(declared) : NO_START;
  return { input: { ...input, savedFrom: start }, request: { start, notes: [note] }, secrets: {} };
}

function declaredAddress(page: Page): string | undefined {
  if (page.format === 'text') return undefined;
  return new CssSelector(DECLARED_ADDRESS)
    .select(page.document)
    .map((node) => URL.parse(node.attribute('href') ?? node.attribute('content') ?? '')?.href)
    .find((address) => address !== undefined && isWebUrl(address));
}

/** Drafts a rule from a URL, a saved file or a cURL command. Rejects with a `UsageError` if there is nothing to find. */
export async function suggest(page: string, { examples, url }: SuggestOptions = {}): Promise<SuggestedRule> {
  const [{ suggestType }, { ruleText }] = await Promise.all([
    import('../suggest/suggest.js'),
    import('../suggest/rule-text.js'),
  ]);
  try {
    const { input, request, secrets } = await sampleOf(page, url);
    const suggestion = suggestType(new Page(input), examples);
    if (suggestion === undefined) {
      throw new UsageError(
        'found no list, article or record on this page. Name a value that it shows, with --example FIELD=TEXT. ' +
          'If scripts fill it, save it from a browser, or give the request for its data as a cURL command',
      );
    }
    const yaml = ruleText(suggestion, request);
    const job = compileJob(RuleSource.fromText('the draft', yaml), [], secrets);
    await job.plan.prepare();
    return {
      ...suggestion,
      notes: [...request.notes, ...suggestion.notes],
      yaml,
      extraction: await readSupplied(job, input, {}),
      secrets,
    };
  } catch (error) {
    throw error instanceof PageError ? new UsageError(`cannot read the page: ${error.message}`) : error;
  }
}
