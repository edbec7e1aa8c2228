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
