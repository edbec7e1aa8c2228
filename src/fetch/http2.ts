import type { ClientHttp2Session, ClientHttp2Stream, OutgoingHttpHeaders } from 'node:http2';
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import { badRequest, connectionClosed, FailureError } from './failure.js';
import type { Controller, Message, RawHeaders, Receiver } from './transport.js';

const require = createRequire(import.meta.url);

const IDLE_MS = 10_000;
const STREAM_WINDOW_BYTES = 1 << 20;
const CONNECTION_WINDOW_BYTES = 16 << 20;
/** Node's default of 10 resets streams when a few large bodies are on their way at once. */
const SESSION_MEMORY_MB = 256;

const PROTOCOL_ERROR = 1;
const CANCEL = 8;
const HTTP_1_1_REQUIRED = 13;

/**
 * One HTTP/2 connection, on Node's own client. undici's wrapper of it re-encodes the bytes of headers, drops the
 * responses that a graceful GOAWAY still promises, and never closes an idle connection.
 */
export class Http2Connection {
  private readonly session: ClientHttp2Session;
  private streams = 0;
  private idleTimer: NodeJS.Timeout | undefined;

  /** `onUnfit` is told that the server had better be asked over HTTP/1.1. */
  constructor(
    origin: string,
    private readonly socket: Socket,
    private readonly onUnfit: () => void,
  ) {
    const http2 = require('node:http2') as typeof import('node:http2');
    this.session = http2.connect(origin, {
      createConnection: () => socket,
      maxSessionMemory: SESSION_MEMORY_MB,
      settings: { enablePush: false, initialWindowSize: STREAM_WINDOW_BYTES },
    });
    // Each open stream is given the error too.
    this.session.on('error', () => {});
    this.session.on('connect', () => this.isOpen && this.session.setLocalWindowSize(CONNECTION_WINDOW_BYTES));
    this.rest();
  }

  get isOpen(): boolean {
    return !this.session.closed && !this.session.destroyed;
  }

  get isIdle(): boolean {
    return this.streams === 0;
  }

  send(message: Message, receiver: Receiver): void {
    let stream: ClientHttp2Stream;
    try {
      stream = this.session.request(headersOf(message), { endStream: !message.body?.length });
    } catch (error) {
      receiver.onResponseError(undefined, new FailureError(badRequest((error as Error).message)));
      return;
    }
    this.streams++;
    clearTimeout(this.idleTimer);
    this.session.ref();
    stream.on('close', () => --this.streams === 0 && this.rest());
    if (message.body?.length) stream.end(message.body);
    this.relay(stream, receiver);
  }

  destroy(): void {
    clearTimeout(this.idleTimer);
    this.session.destroy(new FailureError(connectionClosed('the client is closed')));
    // The session only ends its side, and a dead peer never ends the other.
    this.socket.destroy();
  }

  private relay(stream: ClientHttp2Stream, receiver: Receiver): void {
    let hasHead = false;
    let isOver = false;
    const cancel = () => {
      isOver = true;
      stream.close(CANCEL);
      // Node keeps a stream until it has been read to its end.
      stream.resume();
    };
    const controller: Controller = {
      pause: () => stream.pause(),
      resume: () => stream.resume(),
      abort: () => {
        cancel();
        // The connection may be dead, and would then swallow every later request too.
        if (!hasHead) this.session.close();
      },
    };
    const fail = (error?: Error) => {
      if (isOver) return;
      isOver = true;
      if (stream.rstCode === PROTOCOL_ERROR || stream.rstCode === HTTP_1_1_REQUIRED) {
        this.onUnfit();
        this.session.close();
      }
      const message = `the HTTP/2 stream was closed early (code ${stream.rstCode})`;
      receiver.onResponseError(controller, error ?? new FailureError(connectionClosed(message)));
    };

    stream.on('response', ({ ':status': status, ...headers }) => {
      hasHead = true;
      if (!isOver) receiver.onResponseStart(controller, Number(status), headers as RawHeaders);
    });
    stream.on('data', (chunk: Buffer) => isOver || receiver.onResponseData(controller, chunk));
    stream.on('end', () => {
      // Node also ends a stream that was reset.
      if (isOver || !hasHead || stream.rstCode) return fail();
      isOver = true;
      receiver.onResponseEnd();
      // A server may answer without reading the whole request.
      if (!stream.writableFinished) cancel();
    });
    stream.on('error', fail).on('close', fail);
    receiver.onRequestStart(controller);
  }

  private rest(): void {
    if (this.session.destroyed) {
      this.destroy();
      return;
    }
    this.session.unref();
    this.idleTimer = setTimeout(() => this.destroy(), IDLE_MS).unref();
  }
}

function headersOf({ method, path, headers, body }: Message): OutgoingHttpHeaders {
  const fields: OutgoingHttpHeaders = { ':method': method, ':path': path };
  for (const [given, value] of Object.entries(headers)) {
    const name = given.toLowerCase();
    if (/[^\t -~\x80-\xff]/.test(value)) throw new Error(`invalid ${name} header`);
    // HTTP/2 forbids space around a value. `trim` would also take the byte A0, which is part of many characters.
    if (name !== 'connection') fields[name === 'host' ? ':authority' : name] = value.replace(/^[ \t]+|[ \t]+$/g, '');
  }
  if (body?.length || /^(?:POST|PUT|PATCH)$/.test(method)) fields['content-length'] = Buffer.byteLength(body ?? '');
  return fields;
}
