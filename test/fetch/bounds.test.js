import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { httpProxy, listen } from '../support/proxies.js';
import { serveTls, trustCertificate } from '../support/tls.js';
import { fetcher, textOf } from './client.js';

const MEGABYTE = Buffer.alloc(1 << 20, 'x');
const serveHttp1 = (handler) => listen(createServer({ keepAliveTimeout: 60_000 }, handler));

test.each([
  ['HTTP/1.1', 'ends', serveHttp1],
  ['HTTP/1.1', 'fails', serveHttp1],
  ['HTTP/2', 'ends', serveTls],
])('over %s, bodies beyond the budget wait off the clock until the oldest %s', async (_version, fate, serveWith) => {
  trustCertificate();
  let oldest;
  let sent = 0;
  const site = await serveWith(({ url }, response) => {
    if (url === '/oldest') response.write(MEGABYTE, () => (oldest = response));
    else if (url === '/small') response.end('small');
    else
      Readable.from(Array(32).fill(MEGABYTE))
        .on('data', () => sent++)
        .pipe(response);
  });
  const fetch = fetcher(2 << 20);
  const first = fetch(`${site.url}/oldest`);
  await expect.poll(() => oldest, { timeout: 5000 }).toBeDefined();
  await sleep(100);
  const others = Promise.all([1, 2, 3].map(() => fetch(site.url, { timeoutMs: 3000 })));
  await sleep(3200);
  expect(sent).toBeLessThan(60);
  expect(textOf(await fetch(`${site.url}/small`))).toBe('small');

  if (fate === 'ends') oldest.end();
  else oldest.destroy();
  expect(await first).toMatchObject(fate === 'ends' ? { status: 200 } : { cause: 'connection closed' });
  expect((await others).map((result) => result.body?.length ?? result)).toEqual(Array(3).fill(32 << 20));
});

async function fetchMany(count, fetchOne) {
  const statuses = new Set();
  let next = 0;
  const work = async () => {
    while (next < count) statuses.add(textOf(await fetchOne(next++)));
  };
  await Promise.all(Array.from({ length: 16 }, work));
  return [...statuses];
}

test('sockets do not pile up over 10,000 hosts, and a busy host keeps its own', async () => {
  let [most, slow] = [0, undefined];
  const site = await serveHttp1(({ url }, response) => {
    most = Math.max(most, site.sockets.size);
    if (url === '/slow') slow = response;
    else response.end('page');
  });
  const fetch = fetcher();
  const waiting = fetch(`${site.url}/slow`, { timeoutMs: 100_000 });
  expect(await fetchMany(10_000, (n) => fetch(`http://h${n}.test:${site.port}`))).toEqual(['page']);
  slow.end('late');
  expect(textOf(await waiting)).toBe('late');
  expect(most).toBeLessThan(350);
});

test('nor over a long list of proxies, with HTTP/2', async () => {
  trustCertificate();
  const [proxy, site, fetch] = [
    await httpProxy(),
    await serveTls((_request, response) => response.end('page')),
    fetcher(),
  ];
  expect(await fetchMany(400, (n) => fetch(site.url, { proxy: `http://user${n}:p@${proxy.host}` }))).toEqual(['page']);
  await expect.poll(() => proxy.sockets.size).toBeLessThanOrEqual(256);
});
