import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import type { Pool } from 'undici';
import type { Reach } from './address-guard.js';
import type { Dialer, Endpoint } from './dialer.js';
import { FailureError, networkFailure } from './failure.js';
import { Http2Connection } from './http2.js';
import type { ProxyServer } from './proxy-url.js';
import { MAX_HEAD_BYTES, tidyResponses } from './tidy-response.js';
import type { Message, Receiver } from './transport.js';

const require = createRequire(import.meta.url);

const PIECE_BYTES = 32 << 10;
const LONGEST_KEEP_ALIVE_MS = 30_000;

/** Given to a request that waited for a connection which then chose HTTP/2. Nothing of it has been sent. */
export const HTTP2_CHOSEN = new Error('the server chose HTTP/2');

interface Route {
  dialer: Pick<Dialer, 'dial'>;
  /** The proxy that takes the requests in absolute form, if any. */
  forwarder: ProxyServer | undefined;
  reach: Reach;
  timeoutMs: number;
}

/** The connections to one origin, by one route. The time for a response is kept by the caller. */
export class Origin {
  /** Whether it has sent a response that needs tidying. */
  isSloppy = false;
  private strictPool: Pool | undefined;
  private tidyingPool: Pool | undefined;
  /** The last takes new requests. The others are finishing theirs. */
  private http2: Http2Connection[] = [];
  private allowH2 = true;
  private isClosed = false;

  constructor(
    private readonly url: string,
    readonly route: Route,
  ) {}

  get isIdle(): boolean {
    return !this.strictPool?.stats.size && !this.tidyingPool?.stats.size && this.http2.every(({ isIdle }) => isIdle);
  }

  send(message: Message, receiver: Receiver, isTidied: boolean): void {
    const { forwarder } = this.route;
    const sent = forwarder
      ? { ...message, path: this.url + message.path, headers: { ...message.headers, ...forwarder.headers } }
      : message;
    const http2 = this.http2.at(-1);
    if (http2?.isOpen) {
      http2.send(sent, receiver);
    } else if (isTidied) {
      this.tidyingPool ??= this.createPool(true);
      this.tidyingPool.dispatch(sent, receiver);
    } else {
      this.strictPool ??= this.createPool(false);
      this.strictPool.dispatch(sent, receiver);
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const connection of this.http2) connection.destroy();
    await Promise.all([this.strictPool?.destroy(), this.tidyingPool?.destroy()]);
  }

  private createPool(isTidied: boolean): Pool {
    const undici = require('undici') as typeof import('undici');
    return new undici.Pool(this.url, {
      headersTimeout: 0,
      bodyTimeout: 0,
      maxHeaderSize: MAX_HEAD_BYTES,
      keepAliveMaxTimeout: LONGEST_KEEP_ALIVE_MS,
      connect: (endpoint, done) => {
        this.dial(endpoint).then(
          (socket) => {
            if ((socket as TLSSocket).alpnProtocol === 'h2') {
              this.adoptHttp2(socket);
              return done(HTTP2_CHOSEN, null);
            }
            readInPieces(socket);
            if (isTidied) tidyResponses(socket);
            done(null, socket);
          },
          // Some error codes would make undici dial again without end.
          (error) => done(new FailureError(networkFailure(error)), null),
        );
      },
    });
  }

  private dial(endpoint: Endpoint): Promise<Socket> {
    const { dialer, reach, timeoutMs } = this.route;
    return dialer.dial(endpoint, { reach, timeoutMs, allowH2: this.allowH2 });
  }

  private adoptHttp2(socket: Socket): void {
    if (this.isClosed || this.http2.at(-1)?.isOpen) {
      socket.destroy();
      return;
    }
    const connection = new Http2Connection(this.url, socket, () => {
      this.allowH2 = false;
    });
    this.http2 = [...this.http2.filter(({ isIdle }) => !isIdle), connection];
  }
}

/**
 * A larger piece would make undici's WebAssembly parser grow its memory, which detaches an ArrayBuffer.
 * From then on V8 checks every typed array in the thread at every access, and pages are read a tenth more slowly.
 */
function readInPieces(socket: Socket): void {
  const read = socket.read.bind(socket);
  socket.read = (size) => read(size ?? (socket.readableLength > PIECE_BYTES ? PIECE_BYTES : undefined));
}
