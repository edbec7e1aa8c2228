import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { linksTo, NOT_FOUND, redirect, serve } from '../support/site.js';
import { causesOf, crawl } from '../support/windrow.js';

async function fetched(routes, rule) {
  const site = await serve(routes);
  const { report, records } = await crawl({ start: `${site.url}/`, follow: 'a', ...rule });
  return { paths: site.paths().sort(), report, records };
}

test('allow and deny: deny wins, and a start needs no allow', async () => {
  const { paths, report } = await fetched(
    { '/': linksTo('/a/1', '/a/login', '/b', '/a/新闻') },
    { scope: { allow: '/a/', deny: ['login', '新闻'] } },
  );
  expect(paths).toEqual(['/', '/a/1']);
  expect(causesOf(report.skipped)).toEqual({ 'matches scope.deny': 2, 'matches no scope.allow': 1 });
});

test('other hosts are left alone unless scope.hosts names them', async () => {
  const other = await serve({ '/': 'other' });
  const routes = { '/': linksTo(other.url) };
  await fetched(routes, {});
  expect(other.requests).toEqual([]);
  await fetched(routes, { scope: { hosts: other.host } });
  await fetched(routes, { scope: { hosts: '*' } });
  expect(other.paths()).toEqual(['/', '/']);
});

test('a start may redirect to another host, but an inner link may not, and the rule’s headers stay behind', async () => {
  const outside = await serve({});
  const moved = await serve({ '/': linksTo('/a', '/out'), '/a': 'a', '/out': redirect(outside.url) });
  const first = await serve({ '/': redirect(moved.url) });
  const headers = { Authorization: 'secret', 'Accept-Language': 'zh-CN' };
  const { report } = await crawl({ start: first.url, follow: 'a', http: { headers } });
  expect(moved.paths().sort()).toEqual(['/', '/a', '/out']);
  expect(outside.requests).toEqual([]);
  expect(causesOf(report.skipped)).toEqual({ 'redirected out of scope (on another host)': 1 });
  expect(first.requests.at(-1).headers.authorization).toBe('secret');
  expect(moved.requests.map((request) => [request.headers.authorization, request.headers['accept-language']])).toEqual(
    Array(4).fill([undefined, 'zh-CN']),
  );
});

const endless = ({ url }) => (url === '/robots.txt' ? NOT_FOUND : `<p>${url}</p>${linksTo(`${url}x`, `${url}y`)}`);

test('depth and pages end a crawl', async () => {
  expect((await fetched(endless, { scope: { depth: 2 } })).paths).toEqual([
    '/',
    '/x',
    '/xx',
    '/xy',
    '/y',
    '/yx',
    '/yy',
  ]);
  expect((await fetched(endless, { scope: { pages: 10 } })).paths).toHaveLength(10);
});

test('a page that is first reached the long way still gets its true depth', async () => {
  const routes = {
    '/': linksTo('/fast', '/slow'),
    '/fast': linksTo('/detour'),
    '/detour': linksTo('/meet'),
    '/slow': () => sleep(300, linksTo('/meet')),
    '/meet': linksTo('/prize'),
    '/prize': linksTo('/too-deep'),
  };
  expect((await fetched(routes, { scope: { depth: 3 } })).paths).toEqual([
    '/',
    '/detour',
    '/fast',
    '/meet',
    '/prize',
    '/slow',
  ]);
});

test('ignoreParams and identity decide what is a repeat, and the first spelling is sent', async () => {
  const page = linksTo('/t?id=1&sid=a', '/t?utm_x=1&id=1', '/t;sid=b?id=%31', '/thread-1.html', '/t?id=2');
  const scope = { ignoreParams: ['sid', 'utm_*'], identity: { regex: '/thread-(\\d+)\\.html', with: '/t?id=$1' } };
  expect((await fetched({ '/': page }, { scope })).paths).toEqual(['/', '/t?id=1&sid=a', '/t?id=2']);
});

test('a page that is reached by several redirects and links gives one record', async () => {
  const routes = {
    '/': linksTo('/r1', '/r2', '/page'),
    '/r1': redirect('/page'),
    '/r2': redirect('/r1', 301),
    '/page': '<p>x',
  };
  const { paths, records, report } = await fetched(routes, { fields: { text: 'p' } });
  expect(causesOf(report.skipped)).toEqual({ 'redirected to a page already seen': 2 });
  expect(paths).toEqual(['/', '/page', '/r1', '/r2']);
  expect(records).toHaveLength(1);
});

test('a URL wanted as two types serves both, and no type records it twice', async () => {
  const pages = { one: { match: '/page', fields: { a: 'p' } }, two: { fields: { b: 'p' } } };
  const follow = ['a', { get: 'a', as: 'one' }, { get: 'a', as: 'two' }];
  const { records } = await fetched({ '/': linksTo('/page'), '/page': '<p>x' }, { pages, follow });
  expect(records.map(({ _table }) => _table).sort()).toEqual(['one', 'two']);
});

test('one record a key over the whole crawl, with the collisions counted', async () => {
  const routes = { '/': `<li>1<li>2</li>${linksTo('/more')}`, '/more': '<li>2<li>3' };
  const site = await serve(routes);
  const { records, report } = await crawl({
    start: site.url,
    rows: 'li',
    fields: { id: ':scope' },
    key: 'id',
    next: 'a',
  });
  expect(records.map(({ id }) => id)).toEqual(['1', '2', '3']);
  expect(report.keyCollisions).toBe(1);
});
