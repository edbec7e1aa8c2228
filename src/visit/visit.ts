import type { Plan } from '../extract/plan.js';
import { ACCEPT_ENCODING } from '../fetch/decompress.js';
import { type Failure, statusFailure } from '../fetch/failure.js';
import { redirectTarget, retryAfterMs, toHeaderValue } from '../fetch/headers.js';
import { HttpClient, type HttpResponse } from '../fetch/http.js';
import type { PageInput } from '../page/page.js';
import { isWebUrl, withoutFragment } from '../page/url.js';
import type { Outcome, Request } from './messages.js';
import { toPortable } from './portable.js';
import { PageReading } from './read-page.js';
import { TimedQueue } from './time-limit.js';

const ACCEPT = 'text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8';
const REDIRECTS = [301, 302, 303, 307, 308];
const NOT_A_PAGE =
  /^(?:image\/(?!svg)|audio\/|video\/|font\/|application\/(?:pdf|zip|gzip|msword|vnd\.(?:ms-|openxml|rar|android)|x-(?:tar|rar|7z|zip|gzip|msdownload)))/i;
/** RFC 9309 asks crawlers to read at least 500 KB of robots.txt. */
const ROBOTS_BYTES = 512 << 10;

/** A larger page keeps its host's slot until it has been read, so that few of them wait in memory. */
const SMALL_PAGE_BYTES = 128 << 10;

const isSuccess = (status: number) => status >= 200 && status < 300;

/** Turns a request into an outcome. It knows nothing of the crawl, so it runs alike on any thread. */
export class Visitor {
  private readonly client = new HttpClient();

  constructor(
    private readonly plan: Plan,
    private readonly queue = new TimedQueue(),
  ) {}

  async visit(request: Request, onAnswer: (id: number) => void): Promise<Outcome> {
    const { id, as, position } = request;
    const input = await this.fetch(request);
    if ('kind' in input) return input;
    if (request.isRobots) return { id, kind: 'robots', text: input.body.toString('utf8', 0, ROBOTS_BYTES) };

    if (input.body.length < SMALL_PAGE_BYTES) onAnswer(id);
    const reading = new PageReading(this.plan, input, { as, position });
    const { status = 200, body } = input;
    const read = (): Outcome => {
      const result = reading.read(({ harvests, flaws }): Outcome => {
        return {
          id,
          kind: 'page',
          status,
          bytes: body.length,
          harvests: toPortable(harvests, position !== undefined),
          flaws,
        };
      });
      input.release();
      return 'cause' in result ? failed(id, result) : result;
    };
    return this.queue.run(reading.timeoutMs, read, () => failed(id, reading.timedOut()));
  }

  /** The page, or the outcome if there is no page to read. */
  async fetch(request: Request): Promise<(PageInput & Pick<HttpResponse, 'release'>) | Outcome> {
    const { id, url } = request;
    const { timeout, maxBytes, charset } = this.plan.rule.http;
    const response = await this.client.fetch({
      url,
      method: request.method ?? 'GET',
      headers: this.headersFor(request),
      body: request.body,
      timeoutMs: timeout,
      maxBytes: request.isRobots ? Math.max(maxBytes, ROBOTS_BYTES) : maxBytes,
      wantsBody: request.isRobots ? isSuccess : this.wantsPage,
    });
    if ('cause' in response) return failed(id, response);
    const { status, headers, body, release } = response;
    return body === null ? withoutPage(id, url, response) : { url, body, status, headers, charset, release };
  }

  close(): Promise<void> {
    this.queue.clear();
    return this.client.close();
  }

  private readonly wantsPage = (
    status: number,
    { 'content-type': type = '', 'content-length': length }: Record<string, string>,
  ) => {
    // Data is sometimes served as plain bytes, so only a size that no page may have shows them to be a download.
    const isDownload = type.includes('octet-stream') && Number(length) > this.plan.rule.http.maxBytes;
    return isSuccess(status) && !isDownload && !NOT_A_PAGE.test(type);
  };

  private headersFor({ id, headers: own }: Request): Record<string, string> {
    const { userAgent } = this.plan.rule.http;
    const agent = userAgent[Math.abs(id) % userAgent.length] as string;
    const headers: Record<string, string> = {
      'user-agent': toHeaderValue(agent),
      accept: ACCEPT,
      'accept-encoding': ACCEPT_ENCODING,
    };
    for (const name in own) headers[name] = toHeaderValue(own[name] as string);
    return headers;
  }
}

function failed(id: number, failure: Failure): Outcome {
  return { id, kind: 'failed', failure };
}

function withoutPage(id: number, url: string, { status, statusText, headers }: HttpResponse): Outcome {
  if (isSuccess(status)) return { id, kind: 'skipped', status, contentType: headers['content-type'] ?? '' };
  if (!REDIRECTS.includes(status) || headers.location === undefined) {
    return { id, kind: 'failed', failure: statusFailure(status, statusText), retryAfterMs: retryAfterMs(headers) };
  }
  const location = redirectTarget(headers.location, url);
  if (location !== null && isWebUrl(location))
    return { id, kind: 'redirect', status, location: withoutFragment(location) };
  return failed(id, {
    cause: 'bad redirect',
    message: `"${headers.location}" is not a web address`,
    isPassing: false,
    status,
  });
}
