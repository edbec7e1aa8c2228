import { createServer } from 'node:net';
import { Writable } from 'node:stream';
import { onTestFinished } from 'vitest';
import { HttpClient } from '../../dist/fetch/http.js';
import { listen } from '../support/proxies.js';

/** Every name is on loopback, except those that start with "unknown". */
export function lookup(hostname, _options, done) {
  if (hostname.startsWith('unknown')) done(Object.assign(new Error(`no ${hostname}`), { code: 'ENOTFOUND' }));
  else done(null, [{ address: '127.0.0.1', family: 4 }]);
}

/** A function that fetches through one client, which lasts until the test ends. */
export function fetcher(maxBufferedBytes) {
  const client = new HttpClient(lookup, maxBufferedBytes);
  onTestFinished(() => client.close());
  const defaults = { method: 'GET', headers: {}, timeoutMs: 20_000, maxBytes: 64 << 20, wantsBody: () => true };
  const fetch = (url, options) => client.fetch({ ...defaults, url: new URL(url).href, ...options });
  return Object.assign(fetch, { client });
}

/** The body as text, or else the failure. */
export const textOf = (result) => result.body?.toString() ?? result;

/** A server that gives each request and its socket to `answer`. */
export async function serveRaw(answer) {
  const requests = [];
  const server = createServer({ noDelay: true }, (socket) => {
    socket.on('data', (request) => {
      requests.push(request.toString('latin1'));
      answer(socket, requests.at(-1));
    });
  });
  return { ...(await listen(server)), requests };
}

/** A stream that keeps what it is given, and awaits `beforeWrite` each time. */
export function sink(beforeWrite = () => {}) {
  const chunks = [];
  const write = async (chunk, _encoding, done) => {
    const error = await beforeWrite(chunks.length);
    if (!error) chunks.push(chunk);
    done(error);
  };
  return Object.assign(new Writable({ write }), { bytes: () => Buffer.concat(chunks) });
}
