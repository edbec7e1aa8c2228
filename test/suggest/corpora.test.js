import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { suggest } from '../../dist/index.js';
import { corporaDir, corpus, hasCorpora } from '../support/environment.js';
import { PAGE_URL } from '../support/windrow.js';

const read = (path) => readFileSync(join(corporaDir, path), 'utf8');
const draft = (path, url = PAGE_URL) => suggest(join(corporaDir, path), { url });
const letters = (text) => (text ?? '').replace(/<[^>]*>|&\w+;|[^\p{L}\d]/gu, '');

/** Each with the number of rows that its corpus gives, and their titles where it has those. */
function listPages() {
  const chinese = Object.entries(JSON.parse(read('chinese-pages/expected.json')).listItemCounts);
  const results = JSON.parse(read('search-pages/index.json')).map(({ file, url }) => {
    const expected = JSON.parse(read(`search-pages/${file.replace('.html', '.expected.json')}`)).results;
    return {
      path: `search-pages/${file}`,
      url,
      slack: 1.5,
      count: expected.length,
      titles: expected.map(({ title }) => title),
    };
  });
  const shop = readdirSync(join(corporaDir, 'web-scraper'), { recursive: true })
    .filter((file) => file.endsWith('.html'))
    .map((file) => `web-scraper/${file}`)
    .map((path) => ({
      path,
      titles: [...read(path).matchAll(/class="title">([^<]*)/g)].map(([, title]) => title),
    }))
    .map((page) => ({ ...page, count: page.titles.length }));
  return [...chinese.map(([file, count]) => ({ path: `chinese-pages/${file}`, count })), ...results, ...shop];
}

function isHit({ count, titles, slack = 1.25 }, { kind, extraction: { records } }) {
  const found = records.map(({ title }) => letters(title).slice(0, 15)).filter((title) => title.length > 3);
  // Results often begin with the same words, so a record may answer for one title only.
  const take = (title) => {
    const at = found.findIndex((one) => letters(title).includes(one));
    return at !== -1 && found.splice(at, 1);
  };
  const right = titles?.filter(take) ?? found;
  return kind === 'list' && right.length >= 0.8 * count && records.length <= slack * count;
}

describe.skipIf(!hasCorpora)('suggest on the corpora', () => {
  test('finds the main list on nine list pages in ten', async () => {
    const pages = listPages();
    const misses = [];
    for (const page of pages) if (!isHit(page, await draft(page.path, page.url))) misses.push(page.path);
    expect(pages).toHaveLength(30);
    expect(misses.length, misses.join('\n')).toBeLessThanOrEqual(3);
  });

  test('takes articles for articles', async () => {
    const paths = ['real-pages', 'chinese-pages/detail'].flatMap((folder) =>
      corpus(folder, '.html').flatMap(({ name }, at) => (at % 4 === 0 ? `${folder}/${name}` : [])),
    );
    const others = [];
    for (const path of paths) {
      const { kind, extraction } = await draft(path).catch(() => ({}));
      if (kind !== 'article' || !extraction.records[0].body) others.push(path);
    }
    expect(others.length, others.join('\n')).toBeLessThanOrEqual(0.1 * paths.length);
  });

  test('takes a product for one record, with its own price', async () => {
    for (const { name, bytes } of corpus('books/detail', '.html').slice(0, 20)) {
      const { records } = (await draft(`books/detail/${name}`)).extraction;
      const [, price] = /Price \(incl\. tax\)<\/th>\s*<td>£([\d.]+)/.exec(bytes.toString());
      expect(records, name).toMatchObject([{ price: Number(price), upc: expect.any(String) }]);
    }
  });
});
