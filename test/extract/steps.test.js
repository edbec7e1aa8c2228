import { describe, expect, test } from 'vitest';
import { extract } from '../../dist/index.js';
import { bytes } from '../support/site.js';
import { PAGE_URL, valueOn } from '../support/windrow.js';

const PAGE = `<!doctype html><title>T &amp; t</title>
<h1 class="big">  Hello,&nbsp; <b>big</b>
 world </h1>
<ul><li data-n="1">a</li><li data-n="2"> </li><li>c<i>!</i></li><li data-n="4">a</li></ul>
<div id="post"><p>One &lt;1&gt;</p><p class="ad">Buy</p><p>Two <a href="../x?a=1&amp;b=2#f">link</a><img src="i.png" alt="pic"></p></div>
<pre>
 a
  b</pre>
<table><tr><th>k</th><td>v</td></tr><tr><td>w</td></tr></table>
<script>var data = {id: 12345678901234567890, 'tags': ["x", "y"], html: "<td>cell &amp; co</td>", no: undefined, yes: !0,};</script>
<script type="application/ld+json">{"price": 19.90, "items": [{"n": 1}, {"n": 2}]}</script>
<span data-json="{&quot;a&quot;: 5}"></span><!-- <em>hidden</em> -->`;

const all = (...steps) => ({ get: steps, all: true });

describe.each(
  Object.entries({
    'visible text': [
      ['h1', 'Hello, big world'],
      ['title', 'T & t'],
      ['pre', 'a\n  b'],
      ['table', 'k v\nw'],
      ['#post', 'One <1>\nBuy\nTwo link'],
      ['li:nth-child(2)', null],
      ['.absent', null],
    ],
    selectors: [
      ['h1::text', 'Hello,'],
      [all('h1 ::text'), ['Hello,', 'big', 'world']],
      [all('li::attr(data-n)'), ['1', '2', '4']],
      [all('li'), ['a', 'c!', 'a']],
      ['(//li)[last()]/@data-n', '4'],
      [[{ xpath: 'count(//li)' }], 4],
      [['li:contains(c)', 'parent', { css: 'li' }], 'a'],
      [all('div, #post p', { css: 'a' }), ['link']],
      [['h1', 'page', 'title'], 'T & t'],
      [['//comment()', 'em'], 'hidden'],
      [[{ or: ['h2', 'li:nth-child(2)', ['b', { template: '${value}?' }]] }], 'big?'],
      [[{ or: ['video', 'img'] }, { attr: 'alt' }], 'pic'],
    ],
    JSON: [
      [['script[type]', '$.price'], 19.9],
      [
        ['script[type]', '$.items'],
        [{ n: 1 }, { n: 2 }],
      ],
      [all('script[type]', '$.items[?@.n > 1].n'), [2]],
      [[{ css: 'script' }, '$.id'], '12345678901234567890'],
      [[{ from: 'var data =' }, '$.tags', { join: '+' }], 'x+y'],
      [[{ css: 'script' }, '$.html', 'td'], 'cell & co'],
      [all({ css: 'script' }, '$["no", "yes"]'), [null, true]],
      [['span::attr(data-json)', '$.a'], 5],
      [[{ regex: 'data-json="(.*?)"' }, '$.a'], 5],
    ],
    'regexes and markers': [
      [[{ regex: '<title>(.*?)</title>' }], 'T & t'],
      [[{ regex: '(?i)<TITLE>.*?</title>' }], '<title>T &amp; t</title>'],
      [[{ regex: '(?s)big</b>(.*?)<' }], 'world'],
      [all('ul', { regex: 'n="(1)"|n="(4)"' }), ['1', '4']],
      [[{ css: 'script' }, { regex: 'cell.*?co' }], 'cell &amp; co'],
      [all({ between: ['<LI<*>>', '</li>'] }), ['a', 'c<i>!</i>', 'a']],
      [all({ between: ['<th><;><td>', '</t'] }), ['k', 'v', 'w', 'cell & co']],
      [[{ from: '<ul><,>"4"<,>>' }, { until: '<' }], 'a'],
      [[{ from: 'nowhere<;><th>' }, { until: '<' }], 'k'],
      [[{ from: '<ul>' }, { until: 'nowhere' }], null],
      [['#post', { cut: ['<p class', '</p>'] }, 'text'], 'One <1>\nTwo link'],
      [[{ between: ['data-n="${page}">', '<'] }], 'a'],
    ],
    reading: [
      [['li', { attr: 'DATA-N' }], '1'],
      [['h1', 'ownText'], 'Hello, world'],
      [
        [{ const: '<body><noscript><img src=n.png></noscript>' }, 'noscript', 'text', 'img', 'url'],
        'http://s.test/dir/n.png',
      ],
      [['#post p', 'html'], 'One &lt;1&gt;'],
      [['b', 'outerHtml'], '<b>big</b>'],
      [
        ['#post', { remove: '.ad' }, 'markdown'],
        'One <1>\n\nTwo [link](http://s.test/x?a=1&b=2#f)![pic](http://s.test/dir/i.png)',
      ],
      [['a', 'url'], 'http://s.test/x?a=1&b=2#f'],
      [['img', 'url'], 'http://s.test/dir/i.png'],
      [['pageUrl'], PAGE_URL],
      [['status'], 200],
      [[{ header: 'Content-Type' }], 'text/html'],
      [{ get: ['.big', { const: true }], default: false }, true],
      [{ get: ['.small', { const: true }], default: false }, false],
    ],
    editing: [
      [['#post', { remove: '.ad, a' }], 'One <1>\nTwo'],
      [['h1', { replace: ['big', '$&'] }], 'Hello, $& world'],
      [['h1', { replace: { regex: '(\\w+), (\\w+)', with: '$2 $1' } }], 'big Hello world'],
      [all('h1', { split: ',' }, 'trim'), ['Hello', 'big world']],
      [['li', 'unique', { join: '|' }], 'a|c!'],
      [{ get: 'li', join: ', ' }, 'a, c!, a'],
      [['li', { nth: -2 }], 'c!'],
      [all('li', { slice: [2] }), ['c!', 'a']],
      [['h1', { slice: [0, 5] }], 'Hello'],
      [all('#post p', { chars: [-3] }), ['<1>', 'Buy', 'ink']],
      [all('li', { keep: '^c' }), ['c!']],
      [all('#post p', { drop: '(?i)^buy' }), ['One <1>', 'Two link']],
      [[{ const: '%E4%B8%AD %u6587+' }, { decode: 'url' }], '中 文+'],
      [[{ const: '5Lit5paH' }, { decode: 'base64' }], '中文'],
      [[{ const: '&amp;lt;' }, { decode: 'entities' }], '&lt;'],
    ],
    'nested fields': [
      [
        {
          get: 'li[data-n]',
          all: true,
          fields: { n: [{ attr: 'data-n' }, 'number'], t: { get: ':scope', required: true } },
        },
        [
          { n: 1, t: 'a' },
          { n: 4, t: 'a' },
        ],
      ],
      [{ get: ['script[type]', '$.items'], fields: { n: '$.n' } }, { n: 1 }],
      [{ fields: { key: 'th', both: ['td', { template: '${key}=${value}' }] } }, { key: 'k', both: 'k=v' }],
    ],
  }),
)('%s', (_group, cases) => {
  test.each(cases)('%j gives %j', async (field, expected) => {
    expect(await valueOn(PAGE, field, { contentType: 'text/html' })).toEqual(expected);
  });
});

test('text that looks like markup stays text in Markdown', async () => {
  expect(await valueOn('<p>&lt;script>x&amp;lt; <code>a&lt;b</code>', ['p', 'markdown'])).toBe(
    '\\<script>x\\&lt; `a<b`',
  );
});

test.each([
  ['<h2 class=c4>Only 7 left</h2>', ['h2', { regex: '\\d+' }], '7'],
  ['<h2 class=c4>None left</h2>', ['h2', { regex: '\\d+' }], null],
  ['<a href="/item/5">6</a>', ['a', { regex: '/item/(\\d+)' }], '5'],
  ['<p id="1"><b id="2">', ['p', { regex: 'id="(\\d)"' }], '1'],
  ['<p title="a > £">£5</p>', ['p', { from: '£' }], '5'],
  ['<p class=x>one<br>two</p>', ['p', { until: '<br' }], 'one'],
  ['<p>Price: <b>12</b> <i>USD</i></p>', { get: 'p ::text', join: '' }, 'Price: 12 USD'],
  ['<p>Price: 12</p>', ['p', { replace: ['Price:', ''] }], '12'],
  ['<i data-n=4></i><b data-n=1>old</b>', [{ or: ['i', 'b'] }, { attr: 'data-n' }], '4'],
  ['<img src=a><b>text</b>', [{ or: ['img', 'b'] }], 'text'],
  ['<div><img src=a.png><a href=b>x</a></div>', ['div', 'url'], 'http://s.test/dir/b'],
  ['<script>{"a": "one\ntwo"}</script>', [{ css: 'script' }, '$.a'], 'one\ntwo'],
  ['<p><svg><desc>icon</desc></svg>Buy</p>', 'p', 'Buy'],
  ['<rss><pubDate>5 Mar 2026</pubDate></rss>', ['pubDate', 'date'], '2026-03-05'],
])('on %s, %j gives %j', async (page, field, expected) => {
  expect(await valueOn(page, field)).toEqual(expected);
});

test('no step changes the page', async () => {
  const fields = {
    first: ['#post', { remove: 'p' }],
    second: ['#post', 'markdown'],
    again: '.ad',
    href: 'a::attr(href)',
  };
  const [record] = (await extract({ fields }, PAGE, { url: PAGE_URL })).records;
  expect(record).toMatchObject({ first: null, again: 'Buy', href: '../x?a=1&b=2#f' });
});

test('an XPath that starts with // stays inside its row', async () => {
  const rule = { rows: 'tr', fields: { cell: '//td', title: '/html/head/title' } };
  expect((await extract(rule, PAGE)).records).toMatchObject([{ cell: 'v', title: 'T & t' }, { cell: 'w' }]);
});

test('a feed is read with its prefixes, CDATA and escaped HTML', async () => {
  const feed = `\n<?xml version="1.0"?><rss xmlns:dc="urn:dc"><channel><item><title>A &amp; B&nbsp;C</title><link>/a</link>
    <dc:creator>张</dc:creator><description><![CDATA[<p>one</p><p>two</p>]]></description><enclosure url="/a.mp3"/></item></channel></rss>`;
  const fields = {
    title: 'title',
    link: ['link', 'url'],
    by: '//dc:creator',
    also: 'dc|creator',
    body: [{ css: 'description' }, 'html', 'text'],
    file: [{ css: 'enclosure' }, 'url'],
  };
  const [record] = (await extract({ rows: 'item', fields }, feed, { url: PAGE_URL, contentType: 'text/html' })).records;
  expect(record).toMatchObject({
    title: 'A & B C',
    link: 'http://s.test/a',
    by: '张',
    also: '张',
    body: 'one\ntwo',
    file: 'http://s.test/a.mp3',
  });
});

test.each([
  ['JSONP', 'cb({"a": 1});', 1],
  ['a guarded reply', ')]}\',\n{"a": 1}', 1],
  ['a long decimal', '{"a": 0.12345678901234567891}', '0.12345678901234567891'],
  ['a quoted meta tag', '{"m": "<meta charset=gbk>", "a": "中"}', '中'],
])('JSON as servers send it: %s', async (_kind, text, expected) => {
  expect(await valueOn(Buffer.from(text), '$.a', { contentType: 'text/html' })).toEqual(expected);
});

describe('charsets', () => {
  const GBK = '<D6 D0 BB AA C8 CB C3 F1 B9 B2 BA CD B9 FA B5 C4 CA D7 B6 BC CA C7 B1 B1 BE A9>';
  test.each([
    ['an undeclared GBK page', `<p>${GBK}`, undefined, '中华人民共和国的首都是北京'],
    [
      'an undeclared Shift_JIS page',
      '<p><93 FA 96 7B 8C EA 82 CC 95 B6 8F CD 82 C5 82 B7 81 42>',
      undefined,
      '日本語の文章です。',
    ],
    ['an undeclared UTF-8 page', '<p><E4 B8 AD>', undefined, '中'],
    ['Hong Kong Big5', '<meta charset=big5><p><9D EF A4 A4>', undefined, '嘅中'],
    ['latin1 as windows-1252', '<p><80>5', 'text/html; charset=ISO-8859-1', '€5'],
    ['the header before the meta tag', '<meta charset=utf-8><p><D6 D0>', 'text/html; charset="GBK"', '中'],
    ['a byte order mark before the header', '<EF BB BF><p><E4 B8 AD>', 'text/html; charset=gbk', '中'],
    ['a bad label in the header', '<meta charset=gbk><p><D6 D0>', 'text/html; charset=none', '中'],
    ['a late meta tag', `<title>${'x'.repeat(3000)}</title><meta charset=gbk><p><D6 D0>`, undefined, '中'],
  ])('%s', async (_kind, page, contentType, expected) => {
    expect(await valueOn(bytes(page), 'p', { contentType })).toBe(expected);
  });

  test('escapes in the charset of the page are decoded', async () => {
    expect(await valueOn(bytes('<meta charset=gbk><p>%D6%D0%E9F'), ['p', { decode: 'url' }])).toBe('中镕');
  });
});
