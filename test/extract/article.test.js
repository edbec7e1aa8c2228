import { describe, expect, test } from 'vitest';
import { createExtractor, extract } from '../../dist/index.js';
import { corpus, hasCorpora } from '../support/environment.js';
import { PAGE_URL, valueOn } from '../support/windrow.js';

const SENTENCE = 'Hay dries best in long, loose rows, which the wind can pass through, and is turned twice a day.';
const PARAGRAPH = Array(4).fill(SENTENCE).join(' ');
const PAGE = `<title>Making hay - The Farm</title><base href="/news/">
<nav class="menu"><a href="/">Home</a> <a href="/shop">Shop</a></nav>
<div id="story"><h1>Making hay</h1><p>${PARAGRAPH}</p><script>track()</script>
<p>${PARAGRAPH} <a href="more?a=1">More</a><img src="blank.gif" data-src="hay.jpg"></p></div>
<div class="comments"><p>First!</p></div>`;

test('gives the main text, as text, Markdown or HTML', async () => {
  expect(await valueOn(PAGE, ['article'])).toBe(`${PARAGRAPH}\n${PARAGRAPH} More`);
  expect(await valueOn(PAGE, ['article', 'markdown'])).toBe(
    `${PARAGRAPH}\n\n${PARAGRAPH} [More](http://s.test/news/more?a=1)![](http://s.test/news/hay.jpg)`,
  );
  expect(await valueOn(PAGE, ['article', 'html'])).toContain('<a href="http://s.test/news/more?a=1">More</a>');
  expect(await valueOn(PAGE, ['article', 'img::attr(src)'])).toBe('http://s.test/news/hay.jpg');
});

test.each([
  [PAGE, ['#story', 'article']],
  [PAGE, ['outerHtml', 'article']],
  [PAGE, [{ css: 'html' }, 'article']],
  [`<table><tr><td>${PARAGRAPH}<td>other`, ['td', 'article']],
  [JSON.stringify({ html: `<p>${PARAGRAPH}</p>` }), ['$.html', 'article']],
  [`<div id="js_content" style="visibility: hidden;"><p>${PARAGRAPH}</p></div>`, ['article']],
])('reads an element or a text: %#', async (page, steps) => {
  expect(await valueOn(page, steps)).toContain(PARAGRAPH);
});

test('leaves the page as it was, and gives null for an empty one', async () => {
  const fields = { body: ['article'], image: 'img::attr(src)', comment: '.comments' };
  expect((await extract({ fields }, PAGE)).records).toMatchObject([{ image: 'blank.gif', comment: 'First!' }]);
  for (const part of ['body', 'title', 'date', 'author']) expect(await valueOn('', [{ article: part }])).toBe(null);
});

test('a short Chinese item does not take the comments with it', async () => {
  const item = '今年秋粮收购进展顺利，各地已收购稻谷和玉米一亿多吨，市场价格总体平稳。'.repeat(5);
  const comments = '<p>写得很好，希望明年的收成也一样好，大家都能卖上好价钱，谢谢。</p>'.repeat(20);
  expect(await valueOn(`<div><p>${item}</p></div><div class="comment">${comments}</div>`, ['article'])).toBe(item);
});

test.each([
  ['title', PAGE, 'Making hay'],
  [
    'title',
    '<title>The Farm | Making hay in the rain</title><h1><a href="/">The Farm</a></h1>',
    'Making hay in the rain',
  ],
  ['title', '<title>Hay - Encyclopedia</title><h1>Hay</h1>', 'Hay'],
  ['title', '<title>放假通知_政务公开_某某市人民政府</title><div class="title">放假通知</div>', '放假通知'],
  ['title', '<title>某某大学</title><h1>关于2026-2027学年选课的通知</h1>', '关于2026-2027学年选课的通知'],
  ['title', '<title>首页</title><meta name="ArticleTitle" content="秋粮收购进展顺利">', '秋粮收购进展顺利'],
  ['date', '<meta name="PubDate" content="2026-03-05 14:30">', '2026-03-05T14:30:00'],
  ['date', '<p>今天是2027年1月1日<h1>通知</h1><p>2026年3月5日 14:30 来源：本站', '2026-03-05T14:30:00'],
  ['date', '<p>会议定于2026年4月1日举行<p>发布日期：2026/3/5', '2026-03-05'],
  ['date', '<h1>Hay</h1><p>By Ann, March 5, 2026', '2026-03-05'],
  [
    'date',
    '<script type="application/ld+json">{"@type":"NewsArticle","datePublished":"2026-03-05T01:02:03Z"}</script>',
    '2026-03-05T01:02:03Z',
  ],
  ['date', PAGE, null],
  ['author', '<meta name="author" content="某某网"><h1>通知</h1><p>作者：张三 李四 来源：本站', '张三 李四'],
  ['author', '<h1>通知</h1><p>作者： 来源：本站', null],
  ['author', '<h1>Hay</h1><p class="byline">By Ann Lee March 5, 2026', 'Ann Lee'],
])('%s: %#', async (part, page, expected) => {
  expect(await valueOn(page, [{ article: part }])).toBe(expected);
});

test('takes the date from the address as a last resort', async () => {
  expect(await valueOn(PAGE, [{ article: 'date' }], { url: 'http://s.test/202603/t20260305_1.html' })).toBe(
    '2026-03-05',
  );
});

test('a page that is too much for it fails by name, and the next one reads', async () => {
  const extractor = await createExtractor({ fields: { body: ['article'] } });
  const tangle = `${'<div>text, '.repeat(1_500)}${'</div>'.repeat(1_500)}`.repeat(15);
  expect(extractor.extract(tangle).failures).toMatchObject([{ cause: expect.stringMatching(/too slow|too deeply/) }]);
  expect(extractor.extract(PAGE).records[0].body).toContain(PARAGRAPH);
});

test('markdown takes a table of 10,000 rows', async () => {
  const markdown = await valueOn(`<table><tr><th>a<th>b${'<tr><td>1<td>2\n'.repeat(10_000)}`, ['table', 'markdown']);
  expect(markdown.split('\n')).toHaveLength(10_002);
});

describe.skipIf(!hasCorpora)('on saved pages', async () => {
  const parts = ['body', 'title', 'date', 'author'].map((part) => [part, [{ article: part }]]);
  const extractor = await createExtractor({ fields: Object.fromEntries(parts) });
  const read = (bytes) => extractor.extract(bytes.toString(), { url: PAGE_URL });

  test.each(corpus('real-pages', '.html'))('finds text in $name', ({ bytes }) => {
    expect(read(bytes)).toMatchObject({ records: [{ body: expect.stringMatching(/\S/) }], failures: [] });
  });

  /** Selectors that say where each page shows its parts. */
  const CHINESE = {
    'china_news1.html': { title: '.content h1', date: '.left-t', body: '.left_zw' },
    'ifeng_news1.html': { title: 'h1', date: '[class^=time-]', body: '[class^=main_content-]' },
    'ifeng_news1_detail_20220630.html': { title: 'h1', date: '[class^=timeBref-]', body: '[class^=text-]' },
    'netease_news1.html': { title: 'h1', date: '.post_time_source', body: '#endText' },
  };
  const chinese = corpus('chinese-pages/detail', '.html').filter(({ name }) => name in CHINESE);
  test.each(chinese)('agrees with selectors on $name', async ({ name, bytes }) => {
    const [shown] = (await extract({ fields: CHINESE[name] }, bytes.toString())).records;
    const [found] = read(bytes).records;
    expect(found.title).toBe(shown.title);
    expect(shown.date.replace(/\D/g, '')).toContain(found.date.replace(/\D/g, '').slice(0, 12));
    const shareIn = (text, other) => {
      const lines = text.split('\n').map((line) => line.trim());
      return lines.filter((line) => other.includes(line)).join('').length / lines.join('').length;
    };
    expect(shareIn(shown.body, found.body)).toBeGreaterThan(0.85);
    expect(shareIn(found.body, shown.body)).toBeGreaterThan(0.85);
  });
});
