import { randomBytes } from 'node:crypto';
import { createWriteStream, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { listen } from '../support/proxies.js';
import { certificate, serveTls, trustCertificate } from '../support/tls.js';
import { folder } from '../support/windrow.js';
import { fetcher, serveRaw, sink } from './client.js';

const DATA = randomBytes(4 << 20);

describe.each([
  ['HTTP/1.1', (handler) => listen(createServer(handler))],
  ['HTTP/2', serveTls],
])('over %s', (_version, serveWith) => {
  const download = async (handler, target, options) => {
    trustCertificate();
    const site = await serveWith(handler);
    return fetcher()(site.url, { streamTo: () => target, ...options });
  };
  const sending = (body, headers) => (_request, response) => response.writeHead(200, headers).end(body);

  test.each([
    ['plain', sending(DATA)],
    ['gzip', sending(gzipSync(DATA), { 'content-encoding': 'gzip' })],
  ])('a %s body is in the file, and the file closed, by the time of the answer', async (_name, handler) => {
    const path = folder().path('file');
    const file = createWriteStream(path);
    expect(await download(handler, file)).toMatchObject({ status: 200, body: null });
    expect([file.closed, readFileSync(path).equals(DATA)]).toEqual([true, true]);
  });

  test('the time limit is for each silence', async () => {
    const target = sink();
    const drip = async (_request, response) => {
      for (const digit of '12345678') await sleep(200, response.write(digit));
    };
    expect(await download(drip, target, { timeoutMs: 1000 })).toMatchObject({ cause: 'timed out', isPassing: true });
    expect([target.bytes().toString(), target.writableFinished]).toEqual(['12345678', true]);
  });

  test('a slow stream holds the server back, and does not time the request out', async () => {
    let [sent, sentMeanwhile] = [0, 0];
    const pour = (_request, response) =>
      Readable.from(Array(64).fill(DATA.subarray(0, 1 << 20)))
        .on('data', () => sent++)
        .pipe(response);
    const target = sink(async (count) => {
      if (count === 0) sentMeanwhile = await sleep(1500).then(() => sent);
    });
    expect(await download(pour, target, { timeoutMs: 1000 })).toMatchObject({ status: 200 });
    expect(target.bytes().length).toBe(64 << 20);
    expect(sentMeanwhile).toBeLessThan(32);
  });

  test('what came before an early close is flushed', async () => {
    const target = sink(() => sleep(5));
    const part = DATA.subarray(0, 200_000);
    const cut = (_request, response) =>
      response
        .writeHead(200, { 'content-length': DATA.length })
        .write(part, () => setTimeout(() => response.destroy(), 50));
    expect(await download(cut, target)).toMatchObject({ cause: 'connection closed', isPassing: true });
    expect([target.bytes().equals(part), target.writableFinished]).toEqual([true, true]);
  });

  test.each([
    ['too large', sending(DATA, { 'content-length': DATA.length })],
    ['too large', sending(DATA)],
    ['too large', sending(gzipSync(Buffer.alloc(9e6)), { 'content-encoding': 'gzip' })],
    ['bad compression', sending(gzipSync(DATA).subarray(0, 1e5), { 'content-encoding': 'gzip' })],
  ])('a body fails as %s, and the stream is ended (%#)', async (cause, handler) => {
    const target = sink();
    expect(await download(handler, target, { maxBytes: 1e6 })).toMatchObject({ cause });
    expect([target.bytes().length <= 1e6, target.writableFinished]).toEqual([true, true]);
  });

  test('a stream that cannot be written fails the request for good, even while the server is silent', async () => {
    const failure = { cause: 'cannot write', isPassing: false };
    const stall = (_request, response) => response.write('a');
    const full = () => sink(() => new Error('disk full'));
    expect(await download(sending(DATA), full())).toEqual({ ...failure, message: 'disk full' });
    expect(await download(sending('a'), full())).toMatchObject(failure);
    expect(await download(stall, sink().destroy())).toMatchObject(failure);
    expect(await download(stall, null, { streamTo: () => createWriteStream(folder().path('no/file')) })).toMatchObject(
      failure,
    );
    expect(await download(stall, null, { streamTo: () => readFileSync(folder().path('none')) })).toMatchObject(failure);
  });

  test('without a stream, the body is buffered', async () => {
    expect(await download(sending('page'), undefined)).toMatchObject({ body: Buffer.from('page') });
  });

  test('2 GB pass in little memory', async () => {
    const site = await serveWith((_request, response) => Readable.from(Array(512).fill(DATA)).pipe(response));
    const { start, path } = folder({
      'ca.pem': certificate().cert,
      'get.mjs': `
        import { Writable } from 'node:stream';
        import { HttpClient } from '${new URL('../../dist/fetch/http.js', import.meta.url)}';
        let [size, rss] = [0, 0];
        setInterval(() => (rss = Math.max(rss, process.memoryUsage.rss())), 20).unref();
        const write = (chunk, _encoding, done) => setImmediate(done, null, (size += chunk.length));
        const { status } = await new HttpClient().fetch({
          url: '${site.url.replace('site.test', '127.0.0.1')}/', method: 'GET', headers: {},
          timeoutMs: 60000, maxBytes: Infinity, streamTo: () => new Writable({ write }),
        });
        console.log(JSON.stringify({ status, size, megabytes: rss / 2 ** 20 }));`,
    });
    const { stdout } = await start(process.execPath, ['get.mjs'], { NODE_EXTRA_CA_CERTS: path('ca.pem') });
    expect(JSON.parse(stdout)).toEqual({ status: 200, size: 2 ** 31, megabytes: expect.toSatisfy((mb) => mb < 180) });
  });
});

test.each([
  ['a length', (size) => `Content-Length: ${size}\r\n\r\n${'x'.repeat(size)}`],
  ['chunks', (size) => `Transfer-Encoding: chunked\r\n\r\n${size.toString(16)}\r\n${'x'.repeat(size)}\r\n0\r\n\r\n`],
  ['no length', (size) => `\r\n${'x'.repeat(size)}`],
])('a body with %s is whole, wherever it is paused when the server hangs up', async (_name, rest) => {
  const site = await serveRaw((socket, request) =>
    socket.end(`HTTP/1.1 200 OK\r\n${rest(Number(/\d+/.exec(request)))}`),
  );
  const fetch = fetcher();
  const sizes = Array.from({ length: 40 }, (_, n) => (n + 1) * 25_000);
  const sizeOf = async (size) => {
    const target = sink((count) => (count === 0 ? sleep(300) : undefined));
    return (await fetch(`${site.url}/${size}`, { streamTo: () => target })).cause ?? target.bytes().length;
  };
  expect(await Promise.all(sizes.map(sizeOf))).toEqual(sizes);
});
