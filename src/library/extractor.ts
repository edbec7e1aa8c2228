import { isAscii, isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { extname } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Job } from '../crawl/job.js';
import type { Link } from '../extract/request-template.js';
import { type ChainTrace, Tracer } from '../extract/trace.js';
import { type Failure, tooLarge } from '../fetch/failure.js';
import type { Json } from '../page/json.js';
import type { PageInput } from '../page/page.js';
import { isWebUrl, resolveUrl, withoutFragment } from '../page/url.js';
import { fileErrorCause, suggest, UsageError } from '../rule/errors.js';
import type { Vars } from '../rule/schema.js';
import { PageReading, type Reading } from '../visit/read-page.js';
import { finishesWithin } from '../visit/time-limit.js';
import { fetchOnce } from './fetch-once.js';
import { loadJob, type RuleReference } from './load-job.js';

/** A record: its fields in rule order, then what Windrow adds. */
export type CrawlRecord<Fields = Record<string, Json>> = Fields & { _url: string; _type?: string; _table?: string };

export interface ExtractOptions {
  /** The page's address, for `match`, `_url` and relative links. */
  url?: string | undefined;
  /** Read the page as this type alone. */
  as?: string | undefined;
  /** The Content-Type header, if the page came with one. */
  contentType?: string | undefined;
  /** Also give the value after every step. */
  trace?: boolean | undefined;
}

export interface ExtractFailure {
  url: string;
  cause: string;
  message: string;
  /** These three are absent if the whole page failed. */
  type?: string;
  field?: string;
  step?: string;
}

export interface Extraction<Fields = Record<string, Json>> {
  records: CrawlRecord<Fields>[];
  links: (Link & { kind: 'follow' | 'next' })[];
  failures: ExtractFailure[];
  trace?: ChainTrace[];
}

const FILE_TYPES: Record<string, string> = {
  '.xml': 'text/xml',
  '.rss': 'text/xml',
  '.atom': 'text/xml',
  '.txt': 'text/plain',
};

/** A compiled rule, for reading single pages with no crawl. */
export class Extractor<Fields = Record<string, Json>> {
  constructor(private readonly job: Job) {}

  /** Reads a page that the caller has. Bytes are decoded as a browser would; nothing is fetched. */
  extract(page: string | Uint8Array, options: ExtractOptions = {}): Extraction<Fields> {
    const isText = typeof page === 'string';
    const body = isText ? Buffer.from(page) : Buffer.from(page.buffer, page.byteOffset, page.length);
    const charset = isText ? 'utf-8' : this.job.plan.rule.http.charset;
    return this.read(this.supplied(body, charset, 'about:blank', options), options);
  }

  /** Reads a saved page. */
  extractFile(path: string, options: ExtractOptions = {}): Extraction<Fields> {
    const { maxBytes, charset } = this.job.plan.rule.http;
    let body: Buffer;
    try {
      if (statSync(path).size > maxBytes) return failedPage(path, tooLarge(maxBytes));
      body = readFileSync(path);
    } catch (error) {
      throw new UsageError(`cannot read ${path}: ${fileErrorCause(error)}`);
    }
    // Browsers and editors save pages as UTF-8 and leave the old meta tag in.
    const wasConverted = isUtf8(body) && !isAscii(body);
    const known = { contentType: FILE_TYPES[extname(path).toLowerCase()], ...options };
    return this.read(this.supplied(body, wasConverted ? 'utf-8' : charset, pathToFileURL(path).href, known), options);
  }

  /** Fetches and reads one page; by default, the rule's first start. */
  async extractUrl(url?: string, options: ExtractOptions = {}): Promise<Extraction<Fields>> {
    this.checkType(options.as);
    const starts = this.job.starts.map(({ at }) => at(0));
    const address = url === undefined ? starts[0]?.url : this.toAddress(url);
    if (address === undefined) throw new UsageError('name a URL or a file: the rule has no start');
    const link = starts.find((start) => start.url === address) ?? { url: address };
    const page = await fetchOnce(this.job, link);
    return 'cause' in page ? failedPage(address, page) : this.read(page, { ...options, as: options.as ?? link.as });
  }

  private toAddress(url: string): string {
    const address = resolveUrl(url, undefined, this.job.plan.rule.http.charset ?? 'utf-8');
    if (address === null || !isWebUrl(address))
      throw new UsageError(`"${url}" is not a URL that starts with http:// or https://`);
    return withoutFragment(address);
  }

  private supplied(
    body: Buffer,
    charset: string | undefined,
    fallbackUrl: string,
    { url, contentType }: ExtractOptions,
  ): PageInput {
    const headers: Record<string, string> = contentType === undefined ? {} : { 'content-type': contentType };
    if (url !== undefined) return { url: this.toAddress(url), body, headers, charset };
    return { url: fallbackUrl, body, headers, charset, savedFrom: this.job.starts[0]?.at(0).url };
  }

  private checkType(as: string | undefined): void {
    const { types } = this.job.plan;
    if (as !== undefined && !types.has(as))
      throw new UsageError(`no page type is named "${as}": ${suggest(as, [...types.keys()])}`);
  }

  private read(input: PageInput, { as, trace }: ExtractOptions): Extraction<Fields> {
    const { plan } = this.job;
    this.checkType(as);
    if (input.body.length > plan.rule.http.maxBytes) return failedPage(input.url, tooLarge(plan.rule.http.maxBytes));
    const tracer = trace ? new Tracer(plan.rule.vars ?? {}) : undefined;
    const reading = new PageReading(plan, input, { as, tracer });
    let result: Extraction<Fields> | Failure | undefined;
    finishesWithin(reading.timeoutMs, () => {
      result = reading.read((read) => this.present(input.url, read));
    });
    result ??= reading.timedOut();
    const extraction = 'cause' in result ? failedPage<Fields>(input.url, result) : result;
    return tracer ? { ...extraction, trace: tracer.chains } : extraction;
  }

  private present(url: string, { harvests, flaws }: Reading): Extraction<Fields> {
    const keys = new Set<string>();
    const records = harvests
      .flatMap((harvest) => harvest.records)
      .filter(({ type, key }) => key === undefined || keys.size < keys.add(`${type.table} ${key}`).size)
      .map(({ fields }) => fields as CrawlRecord<Fields>);
    const links = new Map<string, Extraction['links'][number]>();
    for (const { links: followed, next } of harvests) {
      for (const link of followed) links.set(JSON.stringify(link), { ...link, kind: 'follow' });
      if (next === undefined) continue;
      const { position: _position, isPagedByHeaders: _isPagedByHeaders, ...link } = next;
      links.set(JSON.stringify(link), { ...link, kind: 'next' });
    }
    return { records, links: [...links.values()], failures: flaws.map((flaw) => ({ url, ...flaw })) };
  }
}

function failedPage<Fields>(url: string, { cause, message }: Failure): Extraction<Fields> {
  return { records: [], links: [], failures: [{ url, cause, message }] };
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
  return (await createExtractor<Fields>(rule, options)).extract(page, options);
}
