// The pages that the editor has fetched. Typing and pointing work on these, and fetch nothing.
import { randomBytes } from 'node:crypto';
import { type Errands, failureOf } from '../../crawl/errands.js';
import type { Job } from '../../crawl/job.js';
import type { Link } from '../../extract/request-template.js';
import { endsOfStarts, fetchPage } from '../../library/extractor.js';
import { openErrands } from '../../library/on-errand.js';
import { secretHider } from '../../library/rule-tests/hide-secrets.js';
import { Page, type PageInput } from '../../page/page.js';
import type { Ending } from '../../visit/messages.js';
import { HttpError } from '../http-error.js';

export interface PageInfo {
  /** Random, since the address of its view carries no token. */
  id: string;
  url: string;
  /** The type that was asked for, or that the rule's start names. */
  as?: string | undefined;
  format: Page['format'];
  charset: string;
  /** The rule's first start, if this is its page. */
  start?: string | undefined;
  bytes: number;
  /** What went wrong after the page had come. */
  warning?: string | undefined;
}

export interface CachedPage {
  /** With no secrets in it. */
  input: PageInput;
  /** The same, kept parsed for pointing. */
  page: Page;
  /** Its session, in which its images and styles are fetched. */
  errands: Errands;
}

const MOST = { pages: 24, bytes: 64 << 20 };

/** The one that was used last comes last. */
const cache = new Map<string, CachedPage>();

export function firstStartOf(job: Job): string | undefined {
  const [url] = endsOfStarts(job);
  return url && job.plan.secrets.show(url);
}

export function cachedPage(id: string): CachedPage {
  const cached = cache.get(id);
  if (cached === undefined) throw new HttpError(404, 'the page is no longer cached; fetch it again');
  cache.delete(id);
  cache.set(id, cached);
  return cached;
}

/** Without `url`, the rule's first start. */
export async function fetchToCache(
  job: Job,
  url: string | Link | undefined,
  as: string | undefined,
): Promise<PageInfo> {
  let errands: Errands | undefined;
  let seen: PageInput | undefined;
  const onPage = (input: PageInput) => {
    // The response's memory is reused once it has been read.
    seen = { ...input, body: Buffer.from(input.body), fetchedAt: Date.now() };
  };
  try {
    const fetched = await fetchPage(job, url, { as }, onPage, async (_job, address, work) => {
      // Whatever is opened, only the rule's own hosts get its secrets.
      errands = await openErrands(job, endsOfStarts(job)[0] ?? address);
      return work(errands);
    });
    const failure = fetched.extraction.failures.find(({ type }) => type === undefined);
    const warning = failure && [failure.cause, failure.message].filter(Boolean).join(': ');
    if (seen === undefined) throw new HttpError(502, warning ?? 'it is a sitemap; open one of its pages');
    const input = job.plan.secrets.isEmpty ? seen : withoutSecrets(seen, secretHider(job, fetched.secrets));
    const page = new Page(input);
    const id = keep({ input, page, errands: errands as Errands });
    const { format, charset } = page;
    const start = url === undefined || url === firstStartOf(job) ? firstStartOf(job) : undefined;
    return { id, url: page.url, as: fetched.as, format, charset, bytes: input.body.length, warning, start };
  } catch (error) {
    await errands?.close();
    throw error;
  }
}

function withoutSecrets(input: PageInput, hide: (text: string) => string): PageInput {
  const { text, charset, headers } = new Page(input);
  return {
    ...input,
    url: hide(input.url),
    headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, hide(value)])),
    decoded: { utf8: Buffer.from(hide(text)), charset },
  };
}

function keep(cached: CachedPage): string {
  const sizeOf = ({ input }: CachedPage) => (input.decoded?.utf8 ?? input.body).length;
  let bytes = [...cache.values(), cached].reduce((sum, one) => sum + sizeOf(one), 0);
  for (const [id, oldest] of cache) {
    if (cache.size < MOST.pages && bytes <= MOST.bytes) break;
    cache.delete(id);
    bytes -= sizeOf(oldest);
    void oldest.errands.close();
  }
  const id = randomBytes(18).toString('base64url');
  cache.set(id, cached);
  return id;
}

/** It goes the way of the page: by the rule's proxy, with its cookies, and within its reach. */
export async function fetchAsset({ errands, page }: CachedPage, url: string): Promise<PageInput> {
  let asset: PageInput | undefined;
  const result = await errands.run({ url, purpose: 'asset' }, page.url, {
    async read(_trip, input) {
      asset = input;
      return { kind: 'empty' };
    },
  });
  if (asset) return asset;
  throw new HttpError(502, failureOf(result as Ending).cause);
}
