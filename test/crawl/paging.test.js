import { expect, test } from 'vitest';
import { json, NOT_FOUND, serve } from '../support/site.js';
import { causesOf, crawl } from '../support/windrow.js';

/** A list whose page n is `render(n)`. */
async function paged(render, rule) {
  const site = await serve(({ url }) => (url.includes('p=') ? render(Number(url.split('p=')[1])) : NOT_FOUND));
  const result = await crawl({
    start: `${site.url}/?p=1`,
    rows: 'li',
    fields: { row: 'b' },
    next: { url: '?p=${page}' },
    ...rule,
  });
  return {
    ...result,
    rows: result.records.map(({ row }) => row),
    pages: site.paths().filter((path) => path.includes('p=')).length,
  };
}
const row = (text, more = '') => `<li><b>${text}</b>${more}</li>`;

test('next keeps its depth, and stops at an empty page', async () => {
  expect(await paged((n) => (n <= 3 ? row(n) : '<p>none'), { scope: { depth: 0 } })).toMatchObject({
    rows: ['1', '2', '3'],
    pages: 4,
  });
});

test('next stops at its limit', async () => {
  const { rows, report } = await paged(row, { next: { url: '?p=${page}', limit: 2 } });
  expect(rows).toEqual(['1', '2']);
  expect(causesOf(report.listEnds)).toEqual({ 'next.limit was reached': 1 });
});

test('a 404 past the last page is reported, but does not fail the run', async () => {
  const { rows, report } = await paged((n) => (n <= 2 ? row(n) : NOT_FOUND));
  expect([rows, report.status, causesOf(report.failures)]).toEqual([['1', '2'], 'finished', { 'HTTP 404': 1 }]);
});

test.each([
  ['goes back to its first page', (n) => row(n > 3 ? 1 : n), {}],
  ['has a fresh token in every row', (n) => row(Math.min(n, 3), `<i>${n}</i>`), {}],
  ['is read with a field that changes', (n) => row(Math.min(n, 3)), { fields: { row: 'b', from: ['pageUrl'] } }],
])('a list that %s ends with no repeats', async (_how, render, rule) => {
  expect(await paged(render, rule)).toMatchObject({ rows: ['1', '2', '3'], pages: 4 });
});

test('different rows with the same values are all kept', async () => {
  const pages = [row('x', 1) + row('y', 2), row('x', 3), ''];
  expect((await paged((n) => pages[n - 1])).rows).toEqual(['x', 'y', 'x']);
});

test('a list of links alone ends when no link in scope is new', async () => {
  const render = (n) => `<a href="/item/${Math.min(n, 2)}"></a><a href="/advert/${n}"></a>`;
  const rule = { rows: undefined, fields: undefined, follow: 'a', scope: { deny: 'advert' } };
  expect((await paged(render, rule)).pages).toBe(3);
});

test('an API is paged by offset in a JSON body, as its own type', async () => {
  const items = [1, 2, 3, 4, 5];
  const site = await serve({ '/api': ({ body }) => json({ items: items.slice(JSON.parse(body).from).slice(0, 2) }) });
  const api = { rows: '$.items', fields: { n: '$' }, next: { json: { from: '${offset}' } } };
  const { records } = await crawl({ start: { url: `${site.url}/api`, json: { from: 0 }, as: 'api' }, pages: { api } });
  expect(records.map(({ n }) => n)).toEqual(items);
});

test.each([
  ['starts that overlap', { start: '/?p={1..2}' }],
  ['an ordinary link into its middle', { start: '/?p=1', follow: 'a' }],
])('a numbered list goes on despite %s', async (_how, { start, ...rule }) => {
  const render = (n) => (n <= 6 ? `${row(n)}<a href="?p=3"></a>` : '');
  const site = await serve(({ url }) => render(Number(url.split('p=')[1])));
  const { records } = await crawl({
    start: site.url + start,
    rows: 'li',
    fields: { row: 'b' },
    next: { url: '?p=${page}' },
    ...rule,
  });
  expect(records.map((record) => record.row).sort()).toEqual(['1', '2', '3', '4', '5', '6']);
});

test('a list that a failure cuts short fails the run, however long it was', async () => {
  const { rows, report } = await paged((n) => (n <= 30 ? row(n) : { status: 403 }));
  expect([rows.length, report.reasons]).toEqual([30, [expect.stringContaining('a list was cut short')]]);
});

test('a top-level next that also matches on articles loses none of them', async () => {
  const article = (n) => `<h1>${n}</h1><a class=next href="/a/${n + 1}">`;
  const site = await serve({
    '/': '<p><a href=/a/1></a><a href=/a/2></a>',
    '/a/1': article(1),
    '/a/2': article(2),
    '/a/3': '<h1>3</h1>',
  });
  const { records } = await crawl({
    start: site.url,
    follow: 'p a',
    next: 'a.next',
    pages: { post: { match: '/a/', fields: { n: 'h1' } } },
  });
  expect(records.map(({ n }) => n).sort()).toEqual(['1', '2', '3']);
});

test('headers make a next page new only if nothing else does', async () => {
  const site = await serve(({ url, headers }) =>
    url === '/api' ? row(Math.min(headers['x-page'] ?? 1, 3)) : `${row(url)}<a href=/2></a>`,
  );
  const rowsOf = async (start, next) =>
    (await crawl({ start: site.url + start, rows: 'li', fields: { row: 'b' }, next })).records
      .map((record) => record.row)
      .sort();
  expect(await rowsOf('/{1,2}', { get: 'a', headers: { 'x-requested-with': 'x' } })).toEqual(['/1', '/2']);
  expect(await rowsOf('/api', { url: '/api', headers: { 'x-page': '${page}' } })).toEqual(['1', '2', '3']);
});
