import { describe, expect, test } from 'vitest';
import { checkProxyUrl } from '../../dist/fetch/proxy-url.js';
import { httpProxy, socksProxy } from '../support/proxies.js';
import { deadUrl, serve } from '../support/site.js';
import { certificate, serveTls, trustCertificate } from '../support/tls.js';
import { fetcher, serveRaw, textOf } from './client.js';

const LOGIN = 'us@er:hunter2/#密';
const ENCODED = LOGIN.split(':').map(encodeURIComponent).join(':');
const PROXY_FAILED = { cause: 'proxy failed', isPassing: true, message: expect.not.stringContaining('hunter2') };

const named = (url, name = 'site.test') => url.replace('127.0.0.1', name);

describe.each(['http', 'https', 'socks4', 'socks4a', 'socks5', 'socks5h'])('through %s', (scheme) => {
  const isHttp = scheme.startsWith('http');
  const isByAddress = scheme === 'socks4' || scheme === 'socks5';
  const start = async () => {
    trustCertificate();
    const options = { login: LOGIN, certificate: scheme === 'https' && certificate() };
    const server = await (isHttp ? httpProxy : socksProxy)(options);
    return { ...server, proxy: `${scheme}://${ENCODED}@proxy.test:${server.port}` };
  };

  test('plain HTTP is fetched, on one connection', async () => {
    const [{ proxy, asked, opened }, site, fetch] = [
      await start(),
      await serve(({ body }) => `got ${body}`),
      fetcher(),
    ];
    const url = `${named(site.url)}/a?b`;
    for (const body of ['1', '2']) {
      expect(textOf(await fetch(url, { proxy, method: 'POST', body }))).toBe(`got ${body}`);
      await new Promise(setImmediate);
    }
    expect([asked[0], opened()]).toEqual([isHttp ? `POST ${url}` : isByAddress ? '127.0.0.1' : 'site.test', 1]);
    expect(site.requests[0].headers.host).toBe(new URL(url).host);
    expect(site.requests[0].headers).not.toHaveProperty('proxy-authorization');
  });

  test('HTTP/2 is fetched, and its certificate checked', async () => {
    const { proxy, asked } = await start();
    const site = await serveTls(({ httpVersion, headers }, response) =>
      response.end(`${httpVersion} ${headers['proxy-authorization']}`),
    );
    expect(textOf(await fetcher()(site.url, { proxy }))).toBe('2.0 undefined');
    expect(asked).toEqual([isHttp ? `CONNECT site.test:${site.port}` : isByAddress ? '127.0.0.1' : 'site.test']);
    expect(await fetcher()(site.url.replace('site', 'other'), { proxy })).toMatchObject({ cause: 'TLS failed' });
  });

  test.each(['http', 'https'])('for an %s target, the proxy is blamed only for its own faults', async (protocol) => {
    const [{ proxy, port }, dead, fetch] = [await start(), await deadUrl(), fetcher()];
    const url = dead.replace('http', protocol);
    expect(await fetch(url, { proxy: proxy.replace('us%40er', 'other') })).toMatchObject(PROXY_FAILED);
    expect(await fetch(url, { proxy: proxy.replace(`:${port}`, `:${new URL(dead).port}`) })).toMatchObject(
      PROXY_FAILED,
    );
    expect(await fetch(url, { proxy: proxy.replace('proxy.test', 'unknown.test') })).toMatchObject(PROXY_FAILED);
    const isForwarded = isHttp && protocol === 'http';
    expect(await fetch(url, { proxy })).toMatchObject(isForwarded ? { status: 502 } : { cause: 'host unreachable' });
  });

  test('the guard checks the target as far as it can, and the proxy when told to', async () => {
    const [{ proxy, asked }, site, fetch] = [await start(), await serve(() => 'page'), fetcher()];
    for (const name of ['127.0.0.1', 'site.test', 'unknown.localhost']) {
      expect(await fetch(named(site.url, name), { proxy, reach: 'public' })).toMatchObject({
        cause: 'private address',
      });
    }
    expect(asked).toEqual([]);
    const url = named(site.url, 'unknown.test');
    expect(textOf(await fetch(url, { proxy, reach: 'public' }))).toBe('page');
    expect(await fetch(url, { proxy, reach: 'public', proxyReach: 'public' })).toMatchObject({
      cause: 'private address',
      message: `the proxy ${scheme}://${new URL(proxy).host} is not at a public address`,
    });
  });
});

test.each([
  ['https', PROXY_FAILED],
  ['socks5', PROXY_FAILED],
  ['http', { cause: 'timed out' }],
])('a silent %s proxy is blamed unless it may be waiting for the target', async (scheme, failure) => {
  const silent = await serveRaw(() => {});
  const proxy = `${scheme}://${ENCODED}@${silent.host}`;
  expect(await fetcher()('https://site.test', { proxy, timeoutMs: 1000 })).toMatchObject(failure);
  await expect.poll(() => silent.sockets.size, { timeout: 5000 }).toBe(0);
});

test.each(['http', 'socks5'])('a %s proxy that hangs up has failed, and is asked once', async (scheme) => {
  const rude = await serveRaw((socket) => socket.end());
  expect(await fetcher()('https://site.test', { proxy: `${scheme}://${rude.host}` })).toMatchObject(PROXY_FAILED);
  expect(rude.opened()).toBe(1);
});

test("a site's own 407 is only a status", async () => {
  expect(await fetcher()((await serve(() => ({ status: 407 }))).url)).toMatchObject({ status: 407 });
});

test("a proxy's URL is checked without being quoted", async () => {
  for (const url of ['http://h', 'HTTPS://u:p@h:1/', 'socks5h://[::1]:9', `socks4a://${ENCODED}@h`]) {
    expect(checkProxyUrl(url)).toBeUndefined();
  }
  for (const url of ['hunter2:80', 'ftp://u:hunter2@h', 'http://u:hunter2/x@h', 'http://u:1#hunter2@h', 'socks5://']) {
    expect(checkProxyUrl(url)).toMatch(/^a proxy's URL (?!.*hunter2)/);
    expect(await fetcher()('http://site.test', { proxy: url })).toMatchObject({ cause: 'bad request' });
  }
});
