import { failureOf } from '../crawl/errands.js';
import { type Job, requireSecrets, requireStart } from '../crawl/job.js';
import { logIn } from '../crawl/login.js';
import { selectTypes } from '../extract/extract.js';
import type { Link } from '../extract/request-template.js';
import { Tracer } from '../extract/trace.js';
import { Vault } from '../extract/vault.js';
import { findBrowser } from '../fetch/browser/executable.js';
import type { Failure } from '../fetch/failure.js';
import type { Json } from '../page/json.js';
import type { PageInput } from '../page/page.js';
import { hostOf } from '../page/url.js';
import { NO_START } from '../rule/defaults.js';
import { suggest, UsageError } from '../rule/errors.js';
import type { Vars } from '../rule/schema.js';
import { mapStrings } from '../rule/secrets.js';
import { type Ending, failed } from '../visit/messages.js';
import { type Reading, readPage } from '../visit/page-visit.js';
import { PageReading } from '../visit/read-page.js';
import { finishesWithin } from '../visit/time-limit.js';
import type { VisitOptions } from '../visit/visit.js';
import { type Extraction, failedPage, present } from './extraction.js';
import { loadJob, notesOn, type RuleReference } from './load-job.js';
import { onErrand } from './on-errand.js';
import { type ExtractOptions, SuppliedPages } from './supplied-pages.js';

/** A compiled rule, for reading single pages with no crawl. */
export class Extractor<Fields = Record<string, Json>> {
  private readonly pages: SuppliedPages;

  constructor(private readonly job: Job) {
    this.pages = new SuppliedPages(job);
  }

  /** For another tool's file: what has no effect, or can differ. */
  get notes(): string[] {
    return notesOn(this.job.source);
  }

  /** Whether a crawl would take in the URL's host. A rule with no start is for any. */
  covers(url: string): boolean {
    const { scope } = this.job;
    if (scope.startHosts.size === 0) for (const start of endsOfStarts(this.job)) scope.addStart(start);
    const host = hostOf(this.pages.toAddress(url));
    return scope.startHosts.size === 0 || scope.covers(host) || scope.admits(host);
  }

  /** Reads a page that the caller has. Bytes are decoded as a browser would; nothing is fetched. */
  extract(page: string | Uint8Array, options: ExtractOptions = {}): Extraction<Fields> {
    return this.readNow(this.pages.fromMemory(page, options), options);
  }

  /** Reads a saved page. */
  extractFile(path: string, options: ExtractOptions = {}): Extraction<Fields> {
    const input = this.pages.fromFile(path, options);
    return 'cause' in input ? failedPage(path, input) : this.readNow(input, options);
  }

  /** As `extract`, with the plugins' hooks and async steps. */
  extractAsync(page: string | Uint8Array, options: ExtractOptions = {}): Promise<Extraction<Fields>> {
    return readSupplied(this.job, this.pages.fromMemory(page, options), options);
  }

  async extractFileAsync(path: string, options: ExtractOptions = {}): Promise<Extraction<Fields>> {
    const input = this.pages.fromFile(path, options);
    return 'cause' in input ? failedPage(path, input) : readSupplied(this.job, input, options);
  }

  /** Fetches and reads one page, after logging in if the rule says how; by default, the rule's first start. */
  async extractUrl(url?: string, options: ExtractOptions = {}): Promise<Extraction<Fields>> {
    return (await fetchPage<Fields>(this.job, url, options)).extraction;
  }

  private readNow(input: PageInput, options: ExtractOptions): Extraction<Fields> {
    const { plan, hooks, vault } = this.job;
    if (hooks?.has('afterResponse', 'findLinks', 'processRecord'))
      throw new UsageError("this rule's plugins have hooks, which may be async: use extractAsync");
    const tracer = begin(this.job, options);
    const reading = new PageReading(input, {
      tracer,
      secrets: vault,
      files: plan.files,
    });
    let result: Reading | Failure | undefined = this.pages.excessOf(input);
    finishesWithin(reading.timeoutMs, () => {
      result ??= reading.read((context) => readPage(plan, context, input, selectTypes(plan, context, options.as)));
    });
    result ??= reading.timedOut();
    return toExtraction(
      this.job,
      input.url,
      'cause' in result ? failed(result) : result,
      tracer,
      undefined,
      options.marks,
    );
  }
}

/** The first and the last URL of each start, which may stand for millions. */
export function endsOfStarts({ starts }: Job): string[] {
  const ends = starts.flatMap(({ count, at }) => (count > 0 ? [at(0).url, at(count - 1).url] : []));
  return ends.filter((url) => !url.startsWith(NO_START));
}

export interface FetchedPage<Fields> {
  extraction: Extraction<Fields>;
  /** The type that was asked for, or that the rule's start names. */
  as: string | undefined;
  /** With those that the login gave. */
  secrets: Vars;
}

export async function fetchPage<Fields>(
  job: Job,
  page: string | Link | undefined,
  options: ExtractOptions,
  onPage?: VisitOptions['onPage'],
  lend = onErrand,
): Promise<FetchedPage<Fields>> {
  const tracer = begin(job, options);
  const starts = job.starts.map(({ at }) => at(0));
  const url = typeof page === 'object' ? page.url : page;
  const address = url === undefined ? starts[0]?.url : new SuppliedPages(job).toAddress(url);
  if (address === undefined) throw new UsageError('name a URL or a file: the rule has no start');
  requireSecrets(job);
  if (url === undefined) requireStart(job);
  if (job.plan.renders) findBrowser();
  const link = typeof page === 'object' ? page : (starts.find((start) => start.url === address) ?? { url: address });
  const as = options.as ?? link.as;
  return lend(job, address, async (errands) => {
    const { problem } = job.plan.login ? await logIn(job, errands) : {};
    const result =
      problem === undefined
        ? await errands.run({ ...link, as }, null, { tracer, onPage })
        : failed({ cause: 'login failed', message: problem, isPassing: false });
    const { secrets } = errands.outgoing;
    return { extraction: toExtraction<Fields>(job, address, result, tracer, secrets), as, secrets };
  });
}

export async function readSupplied<Fields>(
  job: Job,
  supplied: PageInput,
  options: ExtractOptions,
  tracer = begin(job, options),
): Promise<Extraction<Fields>> {
  const { url } = supplied;
  const excess = new SuppliedPages(job).excessOf(supplied);
  if (excess) return failedPage(url, excess);
  const result = await onErrand(job, undefined, (errands) => errands.read(supplied, { as: options.as }, { tracer }));
  return toExtraction(job, url, result, tracer, undefined, options.marks);
}

export function requireType({ plan: { types } }: Job, as: string | undefined): void {
  if (as !== undefined && !types.has(as))
    throw new UsageError(`no page type is named "${as}": ${suggest(as, [...types.keys()])}`);
}

function begin(job: Job, { as, trace }: ExtractOptions): Tracer | undefined {
  requireType(job, as);
  return trace ? new Tracer(job.plan.rule.vars, trace === 'whole') : undefined;
}

function toExtraction<Fields>(
  { plan, secretValues }: Job,
  url: string,
  result: Reading | Ending,
  tracer: Tracer | undefined,
  secrets = secretValues,
  marks = false,
): Extraction<Fields> {
  let extraction: Extraction<Fields>;
  if (result.kind === 'read') extraction = present(plan, result, marks);
  else if (result.kind !== 'sitemap') extraction = failedPage(url, failureOf(result));
  else {
    const urls = [...result.sitemap.sitemaps, ...result.sitemap.pages];
    extraction = { records: [], links: urls.map((listed) => ({ url: listed, kind: 'follow' })), failures: [] };
  }
  if (tracer) extraction.trace = tracer.chains;
  return plan.secrets.isEmpty ? extraction : mapStrings(extraction, new Vault(plan.secrets, secrets).hide);
}

/** Loads and compiles a rule once, for use on many pages. Rejects with a `RuleError` if the rule is bad. */
export async function createExtractor<Fields = Record<string, Json>>(
  rule: RuleReference,
  options: { vars?: Vars } = {},
): Promise<Extractor<Fields>> {
  return new Extractor(await loadJob(rule, options.vars));
}

/** Applies a rule to one page. */
export async function extract<Fields = Record<string, Json>>(
  rule: RuleReference,
  page: string | Uint8Array,
  options: ExtractOptions & { vars?: Vars } = {},
): Promise<Extraction<Fields>> {
  return (await createExtractor<Fields>(rule, options)).extractAsync(page, options);
}
