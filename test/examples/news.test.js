import { expect, test } from 'vitest';
import { SHARED_ID, startNews } from '../../examples/news/site.mjs';
import { upTo } from '../../examples/serve.mjs';
import { parseLines } from '../support/windrow.js';
import { example, repeatsIn } from './example.js';

const HOUR = 3_600_000;
const SECTION_NAMES = ['本地', '国际', '财经', '科技', '体育', '文化', '健康', '农业'];

const bodyOf = ({ id, hasPhoto }, pages) =>
  pages
    .flatMap((page) => [
      `第${page}页上段，稿号${id}。`,
      ...(hasPhoto ? [`![现场](images/${id}-${page}.svg)`] : []),
      `第${page}页下段。`,
    ])
    .join('\n\n');
const withoutIndents = (body) => body.replace(/^　+/gm, '');

test('every article gives one whole record, even one listed in two sections', async () => {
  const site = await startNews({ perPage: 1 });
  const { run, read } = example('news', site);
  const before = Date.now();
  const { code, stderr } = await run();
  const after = Date.now();
  expect(code, stderr).toBe(0);

  const records = parseLines(read('news.jsonl')).sort((a, b) => a._url.localeCompare(b._url));
  expect(site.articles[0]).toMatchObject({ id: SHARED_ID, pages: 3, hasPhoto: true });
  expect(records.map((record) => ({ ...record, body: withoutIndents(record.body) }))).toEqual(
    site.articles.map((article, index) => ({
      section:
        article.id === SHARED_ID ? expect.stringMatching(/^(本地|国际)$/) : SECTION_NAMES[Math.floor(index / 50)],
      date:
        article.listPage === 1
          ? expect.stringMatching(/T.*\+08:00$/)
          : `2026-03-${String(article.day).padStart(2, '0')}`,
      title: article.title,
      body: bodyOf(article, upTo(article.pages)),
      _url: `${site.url}/a/${article.id}.html`,
      _type: article.isFeature ? 'feature' : 'article',
    })),
  );
  // "3小时前" counts from the fetch, and may be rounded down.
  const fetchedAt = Date.parse(records[0].date) + 3 * HOUR;
  expect(fetchedAt).toBeGreaterThan(before - HOUR);
  expect(fetchedAt).toBeLessThanOrEqual(after);

  for (const [, name] of read('news.jsonl').matchAll(/\(images\/(.*?)\)/g))
    expect(read(`images/${name}`)).toContain(`/photos/${name}`);
  expect(repeatsIn(site.requests.map(({ url }) => url))).toEqual([]);
  // An advert or a placeholder image would show here as a 404.
  expect(site.requests.filter(({ status }) => status !== 200).map(({ url }) => url)).toEqual(['/robots.txt']);
});

test('a failed page 2 marks that article, and no other, incomplete', async () => {
  const site = await startNews({ perPage: 1, broken: [`/a/${SHARED_ID}_2.html`] });
  const { run, read } = example('news', site);
  const { code, stderr } = await run();
  expect(code, stderr).toBe(0);
  expect(stderr).toContain(`/a/${SHARED_ID}_2.html`);

  const records = parseLines(read('news.jsonl'));
  expect(records).toHaveLength(site.articles.length);
  const incomplete = records.filter((record) => record._incomplete);
  expect(incomplete.map(({ _url, body }) => [_url, withoutIndents(body)])).toEqual([
    [`${site.url}/a/${SHARED_ID}.html`, bodyOf(site.articles[0], [1])],
  ]);
});
