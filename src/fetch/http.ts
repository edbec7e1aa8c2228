import type { LookupFunction } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import type { Writable } from 'node:stream';
import type { Agent, Dispatcher } from 'undici';
import { pathStartOf } from '../page/url.js';
import { createAgent } from './agent.js';
import { BodyBuffer } from './body-buffer.js';
import { decompress } from './decompress.js';
import { type Failure, networkFailure, tooLarge } from './failure.js';

/** Which addresses a request may connect to: public ones, also private and loopback ones, or also link-local ones. */
export type Reach = 'public' | 'private' | 'any';

export interface HttpRequest {
  url: string;
  method: string;
  headers: Record<string, string>;
  body?: string | Buffer | undefined;
  /** `any` by default. */
  reach?: Reach | undefined;
  /** The URL of an HTTP or SOCKS proxy. */
  proxy?: string | undefined;
  timeoutMs: number;
  maxBytes: number;
  /** Asked once the headers are in. If the body is of no use, it is not fetched. */
  wantsBody(status: number, headers: Record<string, string>): boolean;
  /**
   * Asked first. If it gives a stream, the decoded body goes there and not into memory, the stream is ended,
   * and `timeoutMs` limits each silence rather than the whole.
   */
  streamTo?: ((status: number, headers: Record<string, string>) => Writable | undefined) | undefined;
}

export interface HttpResponse {
  status: number;
  statusText: string;
  /** By lower-case name. */
  headers: Record<string, string>;
  /** Whole and decompressed; null if it was not wanted. */
  body: Buffer | null;
  /** Lets the next response reuse the memory of `body`. */
  release(): void;
}

/** An unwanted body up to this size is read anyway, which is cheaper than a new connection. */
const DRAINED_BYTES = 32 << 10;

/** One exchange at a time, with no redirects or retries: those are the coordinator's. */
export class HttpClient {
  private agent: Agent | undefined;

  /** `lookup` stands in for the system's resolver. */
  constructor(readonly lookup?: LookupFunction) {}

  fetch(request: HttpRequest): Promise<HttpResponse | Failure> {
    this.agent ??= createAgent(request.timeoutMs);
    const { agent } = this;
    return new Promise((resolve) => {
      const { url, method, body } = request;
      const pathStart = pathStartOf(url);
      let origin = url.slice(0, pathStart);
      let { headers } = request;
      if (origin.includes('@')) {
        const parsed = new URL(url);
        origin = parsed.origin;
        headers = { authorization: basicAuthorization(parsed), ...headers };
      }
      agent.dispatch({ origin, path: url.slice(pathStart), method, headers, body }, new Exchange(request, resolve));
    });
  }

  async close(): Promise<void> {
    await this.agent?.destroy();
  }
}

function basicAuthorization({ username, password }: URL): string {
  return `Basic ${Buffer.from(percentDecode(`${username}:${password}`)).toString('base64')}`;
}

class Exchange implements Dispatcher.DispatchHandler {
  private readonly timer: NodeJS.Timeout;
  private controller: Dispatcher.DispatchController | undefined;
  private response: HttpResponse | undefined;
  /** Null while an unwanted body is drained. */
  private received: BodyBuffer | null = null;
  private size = 0;
  private isSettled = false;

  constructor(
    private readonly request: HttpRequest,
    private readonly resolve: (result: HttpResponse | Failure) => void,
  ) {
    this.timer = setTimeout(() => this.timeOut(), request.timeoutMs);
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.controller = controller;
    if (this.isSettled) controller.abort(new Error('no longer wanted'));
  }

  onResponseStart(
    _controller: unknown,
    status: number,
    raw: Record<string, string | string[] | undefined>,
    statusText = '',
  ): void {
    if (status < 200) return;
    const headers = raw as Record<string, string>;
    for (const name in raw) {
      const value = raw[name];
      if (Array.isArray(value)) headers[name] = value.join(name === 'set-cookie' ? '\n' : ', ');
      if (Array.isArray(value) && name === 'location') headers[name] = value[0] as string;
    }
    this.response = { status, statusText, headers, body: null, release() {} };
    if (!this.request.wantsBody(status, headers)) return;
    const { maxBytes, method } = this.request;
    const announced = method === 'HEAD' ? 0 : Number(headers['content-length'] ?? 0);
    if (announced > maxBytes) this.cutShort(tooLarge(maxBytes));
    else this.received = new BodyBuffer(announced);
  }

  onResponseData(_controller: unknown, chunk: Buffer): void {
    this.size += chunk.length;
    if (this.received === null) {
      if (this.size > DRAINED_BYTES) this.cutShort(this.response as HttpResponse);
    } else if (this.size > this.request.maxBytes) {
      this.cutShort(tooLarge(this.request.maxBytes));
    } else {
      this.received.append(chunk);
    }
  }

  onResponseEnd(): void {
    const { received, request } = this;
    const response = this.response as HttpResponse;
    const encoding = response.headers['content-encoding'];
    const body =
      received && (encoding === undefined ? received.bytes : decompress(received.bytes, encoding, request.maxBytes));
    const isFailure = body !== null && !Buffer.isBuffer(body);
    this.settle(isFailure ? body : { ...response, body, release: () => received?.release() });
  }

  onResponseError(_controller: unknown, error: Error): void {
    this.settle(this.unwantedResponse() ?? networkFailure(error));
  }

  private timeOut(): void {
    const state = this.response
      ? `the body had not ended (${this.size.toLocaleString('en')} bytes so far)`
      : 'there was no answer';
    const message = `${state} after ${this.request.timeoutMs / 1000}s (http.timeout)`;
    this.cutShort(this.unwantedResponse() ?? { cause: 'timed out', message, isPassing: true });
  }

  /** Trouble with a body that nobody wanted does not spoil the headers. */
  private unwantedResponse(): HttpResponse | undefined {
    return this.received === null ? this.response : undefined;
  }

  private cutShort(result: HttpResponse | Failure): void {
    this.settle(result);
    this.controller?.abort(new Error('no longer wanted'));
  }

  private settle(result: HttpResponse | Failure): void {
    if (this.isSettled) return;
    this.isSettled = true;
    this.received = null;
    clearTimeout(this.timer);
    this.resolve(result);
  }
}
