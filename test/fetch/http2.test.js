import { constants } from 'node:http2';
import { createServer } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, describe, expect, test } from 'vitest';
import { httpProxy, listen } from '../support/proxies.js';
import { certificate, serveTls, trustCertificate } from '../support/tls.js';
import { folder } from '../support/windrow.js';
import { fetcher, serveRaw, sink, textOf } from './client.js';

const version = (request, response) => response.end(request.httpVersion);

test('a certificate is trusted only when Node is told to, and idle connections let the process end', async () => {
  const [site, proxy] = [await serveTls(version), await httpProxy({ certificate: certificate() })];
  const { start, path } = folder({
    'ca.pem': certificate().cert,
    'get.mjs': `
      import { HttpClient } from '${new URL('../../dist/fetch/http.js', import.meta.url)}';
      const client = new HttpClient();
      const request = { url: 'https://${site.host}/', method: 'GET', headers: {}, timeoutMs: 60000, maxBytes: 99 };
      for (const proxy of [undefined, undefined, 'https://${proxy.host}']) {
        const result = await client.fetch({ ...request, proxy, wantsBody: () => true });
        console.log(result.cause ?? String(result.body));
      }`,
  });
  const run = (env) => start(process.execPath, ['get.mjs'], env);
  expect(await run({})).toMatchObject({ code: 0, stdout: 'TLS failed\nTLS failed\nproxy failed\n' });
  expect(await run({ NODE_EXTRA_CA_CERTS: path('ca.pem') })).toMatchObject({ code: 0, stdout: '2.0\n2.0\n2.0\n' });
});

describe('over TLS', () => {
  beforeEach(trustCertificate);

  /** `first` answers the first request, on the bare stream. */
  const serveOnce = (first) => {
    const answers = [(_request, { stream }) => first(stream.on('error', () => {}))];
    return serveTls((request, response) => (answers.pop() ?? version)(request, response));
  };

  test('requests share one HTTP/2 connection', async () => {
    const [site, fetch] = [await serveTls(version), fetcher()];
    await fetch(site.url);
    const results = await Promise.all(Array.from({ length: 50 }, () => fetch(site.url)));
    expect([new Set(results.map(textOf)), site.opened()]).toEqual([new Set(['2.0']), 1]);
  });

  test('a server without HTTP/2 is asked over HTTP/1.1', async () => {
    const { host } = await listen(createServer(certificate(), version));
    expect(textOf(await fetcher()(`https://${host}`))).toBe('1.1');
  });

  test('a POST is sent once, without the headers that HTTP/2 forbids', async () => {
    const seen = [];
    const site = await serveTls(async (request, response) => {
      seen.push({ ...request.headers, body: (await request.toArray()).join('') });
      response.end('ok');
    });
    const headers = {
      Connection: 'keep-alive',
      'keep-alive': '5',
      'proxy-connection': 'close',
      'transfer-encoding': 'chunked',
      'content-length': '999',
      upgrade: 'h2c',
      te: 'gzip',
      ':authority': 'copied.test',
      host: 'proxy.test',
      'X-Padded': ' a\xa0 ',
    };
    expect(textOf(await fetcher()(site.url, { method: 'POST', headers, body: Buffer.from('中') }))).toBe('ok');
    expect(seen).toMatchObject([
      { ':authority': 'proxy.test', 'x-padded': 'a\xa0', 'content-length': '3', body: '中' },
    ]);
  });

  test('a header that cannot be sent fails that request alone', async () => {
    const [site, fetch] = [await serveTls(version), fetcher()];
    await fetch(site.url);
    for (const headers of [{ 'a b': 'c' }, { a: 'b\r\nc: d' }]) {
      expect(await fetch(site.url, { headers })).toMatchObject({ cause: 'bad request' });
    }
    expect(textOf(await fetch(site.url))).toBe('2.0');
  });

  const halfway = (then, headers) => (stream) => {
    stream.respond(headers);
    stream.write('half', () => setTimeout(() => then(stream), 20));
  };
  test.each([
    ['a refused stream', (stream) => stream.close(constants.NGHTTP2_REFUSED_STREAM)],
    ['a cancelled stream', (stream) => stream.close(constants.NGHTTP2_CANCEL)],
    ['a stream closed with no answer', (stream) => stream.close()],
    ['a GOAWAY with an error', (stream) => stream.session.goaway(constants.NGHTTP2_ENHANCE_YOUR_CALM)],
    ['a GOAWAY that does not wait for the body', halfway((stream) => stream.session.destroy())],
    ['a reset in the body', halfway((stream) => stream.destroy(new Error('reset')))],
    ['a quiet reset in the body', halfway((stream) => stream.destroy(), { 'content-length': 9 })],
    ['a connection lost in the body', halfway((stream) => stream.session.destroy(new Error('lost')))],
  ])('%s is a passing failure', async (_name, first) => {
    const [site, fetch] = [await serveOnce(first), fetcher()];
    expect(await fetch(site.url)).toMatchObject({ cause: 'connection closed', isPassing: true });
    expect(textOf(await fetch(site.url))).toBe('2.0');
  });

  test('a socket that closes in the body is a passing failure', async () => {
    const site = await serveOnce(halfway(() => [...site.sockets][0].destroy()));
    expect(await fetcher()(site.url)).toMatchObject({ cause: 'connection closed', isPassing: true });
  });

  test('a graceful GOAWAY lets the response end', async () => {
    const goAway = (stream) => {
      stream.session.close();
      setTimeout(() => stream.end(' and half'), 50);
    };
    const [site, fetch] = [await serveOnce(halfway(goAway)), fetcher()];
    expect([textOf(await fetch(site.url)), textOf(await fetch(site.url))]).toEqual(['half and half', '2.0']);
  });

  test('a server that requires HTTP/1.1 gets it at the next try', async () => {
    const [site, fetch] = [await serveOnce((stream) => stream.close(constants.NGHTTP2_HTTP_1_1_REQUIRED)), fetcher()];
    expect(await fetch(site.url)).toMatchObject({ isPassing: true });
    expect(textOf(await fetch(site.url))).toBe('1.1');
  });

  test('a connection that gave no answer is not used again', async () => {
    const [site, fetch] = [await serveOnce(() => {}), fetcher()];
    expect(await fetch(site.url, { timeoutMs: 1000 })).toMatchObject({ cause: 'timed out' });
    expect([textOf(await fetch(site.url)), site.opened()]).toEqual(['2.0', 2]);
  });

  test('aborted streams leave the connection and the other streams alone', async () => {
    const body = Buffer.alloc(4 << 20);
    const [site, fetch] = [await serveTls((_request, response) => response.end(body)), fetcher()];
    await fetch(site.url);
    const failing = sink(() => sleep(50, new Error('disk full')));
    const options = [{ maxBytes: 1000 }, { wantsBody: () => false }, { streamTo: () => failing }, {}];
    expect(await Promise.all(options.map((each) => fetch(site.url, each)))).toMatchObject([
      { cause: 'too large' },
      { status: 200, body: null },
      { cause: 'cannot write' },
      { body: expect.toSatisfy((bytes) => bytes.equals(body)) },
    ]);
    expect([(await fetch(site.url)).body.length, site.opened()]).toEqual([body.length, 1]);
  });

  test('closing the client ends what is in flight', async () => {
    const fetch = fetcher();
    const site = await serveOnce(halfway(() => fetch.client.close()));
    expect(await fetch(site.url)).toMatchObject({ cause: 'connection closed' });
    await expect.poll(() => site.sockets.size).toBe(0);
  });

  test('raw bytes in headers are kept, both ways and in both versions', async () => {
    const odd = '\xd6\xd0\xe4\xb8\xad\x85\xff\xa0';
    const sent = { location: `/${odd}`, 'content-disposition': `attachment; filename=${odd}` };
    const cookies = [`a=${odd}`, 'b=2'];
    const lines = [...Object.entries(sent), ...cookies.map((cookie) => ['set-cookie', cookie])];
    const head = (cookie) => [...lines, ['x-cookie', cookie]].map((line) => `${line.join(': ')}\r\n`).join('');
    const serveHttp1 = (start) =>
      serveRaw((socket, request) => socket.end(`${start}${head(/cookie: (.*)/.exec(request)[1])}\r\n`, 'latin1'));
    const sites = [
      await serveHttp1('HTTP/1.1 200 OK\r\n'),
      await serveHttp1('HTTP/1.1 200 OK\r\nsloppy name: 1\n'),
      await serveTls(({ headers }, response) =>
        response.writeHead(200, { ...sent, 'set-cookie': cookies, 'x-cookie': headers.cookie }).end(),
      ),
    ];
    for (const { url } of sites) {
      expect(await fetcher()(url, { headers: { cookie: `c=${odd}` } })).toMatchObject({
        headers: { ...sent, 'set-cookie': cookies.join('\n'), 'x-cookie': `c=${odd}` },
      });
    }
  });
});
