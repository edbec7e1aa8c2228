import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createExtractor, extract } from '../dist/index.js';
import { decodeBytes } from '../dist/page/charset.js';
import { corporaDir, corpus, hasCorpora } from './support/environment.js';
import { NOT_FOUND, serve } from './support/site.js';
import { crawl } from './support/windrow.js';

const read = (path) => readFileSync(join(corporaDir, path));

describe.skipIf(!hasCorpora)('corpora', () => {
  test('the 200 books give the titles and prices of an independent scrape', async () => {
    const pages = new Map(corpus('books/detail', '.html').map(({ name, bytes }) => [`/${name}`, bytes]));
    const site = await serve(({ url }) => pages.get(url) ?? NOT_FOUND);
    const start = [...pages.keys()].map((path) => site.url + path);
    const { records } = await crawl({
      start,
      fields: { title: 'h1', price: [{ css: '.product_main .price_color' }, 'number'] },
    });

    // That scrape read UTF-8 as Latin-1, so letters outside ASCII are left out of the comparison.
    const entry = (title, price) => `${title.replace(/[^!-~]/g, '')} ${price}`;
    const rows = read('books/expected/output.csv')
      .toString()
      .matchAll(/^(?:"(.*?)"|([^,\n]*)),https:[^,]*,[^\d,]*([\d.]+),/gm);
    const expected = new Set(
      Array.from(rows, ([, quoted, plain, price]) => entry(quoted?.replaceAll('""', '"') ?? plain, Number(price))),
    );
    expect(new Set(records.map(({ _url }) => _url)).size).toBe(200);
    expect(records.filter(({ title, price }) => !expected.has(entry(title, price)))).toEqual([]);
    expect(records.filter(({ title }) => /\uFFFD|Ã|â€/.test(title))).toEqual([]);
  });

  const ROWS = {
    hrfund_announcement: '.infor-con li',
    dfa66_announcement: 'ul.glist > li',
    hsqhfunds_announcement: '#dyContentMsgList .list-all',
    rtfund_xxpl: '#expertList1 li',
    // The author counted the 70 top-ten tables, and not two more that have one entry each.
    netease_leaderboard_news: '//tbody[tr[3]]/tr[td/a]',
    netease_international_news: '.today_news li',
    netease_rolling_news: 'ul.list_txt > li',
    tencent_important_news: '.channel_mod > ul.list > li',
    zhihu_search_result: '.ContentItem:has(> h2 > a)',
  };
  test.each(Object.entries(ROWS))('the Chinese list page %s has its rows', async (name, rows) => {
    const { listItemCounts } = JSON.parse(read('chinese-pages/expected.json'));
    expect(Object.keys(ROWS)).toHaveLength(Object.keys(listItemCounts).length);
    const extractor = await createExtractor({ rows, fields: { text: ':scope', link: ['a', 'url'] } });
    const { records } = extractor.extractFile(join(corporaDir, `chinese-pages/list/${name}.html`));
    expect(records).toHaveLength(listItemCounts[`list/${name}.html`]);
    expect(records.filter(({ text }) => /\p{sc=Han}{2}/u.test(text)).length).toBeGreaterThan(records.length * 0.9);
    expect(JSON.stringify(records)).not.toContain('\uFFFD');
  });

  test('the html5lib encoding cases', () => {
    const cases = corpus('html5lib/encoding', '.dat').flatMap(({ bytes }) =>
      bytes
        .toString('latin1')
        .split(/^#data\n/m)
        .slice(1),
    );
    expect(cases).toHaveLength(82);
    for (const [markup, label] of cases.map((text) => text.split('\n#encoding\n'))) {
      const body = Buffer.from(markup, 'latin1');
      const expected = new TextDecoder(label.trim()).encoding;
      // Where nothing is declared the cases expect an old default. Windrow guesses, and takes plain ASCII for UTF-8.
      const allowed = expected === 'windows-1252' ? [expected, decodeBytes(body).charset] : [expected];
      expect(allowed, markup).toContain(decodeBytes(body, { isMarkup: true }).charset);
    }
  });

  test('an undeclared Big5 text is recognised', () => {
    expect(decodeBytes(read('html5lib/encoding/chardet/test_big5.txt'), { isMarkup: true }).charset).toBe('big5');
  });

  test('sitemaps and feeds are read as XML', async () => {
    const sitemaps = [...corpus('sitemaps/extension', '.xml'), ...corpus('sitemaps', 'atom.xml')];
    expect(sitemaps).toHaveLength(10);
    for (const { name, bytes } of sitemaps) {
      const { records } = await extract(
        { rows: 'urlset > url, entry', fields: { url: ['> loc, > link', 'url'] } },
        bytes,
      );
      expect(records.length, name).toBe(
        bytes
          .toString()
          .replace(/<!--.*?-->/gs, '')
          .match(/<url>|<entry>/g).length,
      );
      for (const { url } of records) expect(url, name).toMatch(/^https?:\/\/\S+$/);
    }
  });
});
