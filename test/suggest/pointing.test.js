import { describe, expect, test } from 'vitest';
import { extract } from '../../dist/index.js';
import { CssSelector } from '../../dist/page/css/selector.js';
import { Page } from '../../dist/page/page.js';
import { pickField, pickLink, pickNext, pickRows } from '../../dist/suggest/pointing.js';
import { PAGE_URL, withoutUrl } from '../support/windrow.js';

/** Gives a function that finds the elements to click. */
function open(html) {
  const { document } = new Page({ url: PAGE_URL, body: Buffer.from(html), charset: 'utf-8' });
  return (selector) => new CssSelector(selector).select(document);
}
const read = (rule, html) => extract(rule, html, { url: PAGE_URL });
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at + 1)).join('');

const card = (n) => `<div class="card css-1x9k2f ${n % 2 ? 'odd' : 'even'}">
  <img src="data:," data-src="/i/${n}.jpg">${n === 2 ? '<span class="badge">Sale</span>' : ''}
  <h3><a href="/p/${n}" title="Garden tool number ${n}">Garden to...</a></h3><span class="sc-bdVaJa">$${n}.50</span>
  <ul class="tags">${times(n, (tag) => `<li><a href="/t/${tag}">t${tag}</a></li>`)}</ul></div>`;
const SHOP = `<h1>Tools</h1><ul><li><a href="/">Home</a></li></ul><div id="shop">
  <div class="row">${card(1)}${card(2)}</div><div class="row">${card(3)}${card(4)}</div></div>`;
const TABLE = `<table><tr><td>项目名称</td><td>地区</td><td>发布时间</td></tr>${times(
  3,
  (n) =>
    `<tr><td><a href="${n}.html">道路工程${n}</a></td><td>城区${n}</td><td>2026年3月${n}日</td></tr><tr><td colspan=3></td></tr>`,
)}</table>`;

describe('rows', () => {
  test.each([1, 2, 3])('two titles give all the cards of a grid (the first and number %i)', (other) => {
    const $ = open(SHOP);
    expect(pickRows($('h3 a')[0], $('h3 a')[other])).toEqual({ rows: '.card', nodes: $('.card') });
  });

  test('two files of a listing give the files, without the links above them', () => {
    const $ = open(
      `<pre><a href="?C=N">Name</a> <a href="../">Up</a>\n${times(3, (n) => `<a href="f${n}.gz">f${n}.gz</a> 2026-03-0${n}\n`)}</pre>`,
    );
    expect(pickRows($('a')[2], $('a')[4]).nodes).toHaveLength(3);
  });

  test('headings and separators are no rows', () => {
    const $ = open(TABLE);
    const cells = $('td:contains(城区)');
    expect(pickRows(cells[0], cells[2]).nodes.map(({ order }) => order)).toEqual(
      $('tr:has(a)').map(({ order }) => order),
    );
  });

  test('unlike things give none', () => {
    const [shop, table] = [open(SHOP), open(TABLE)];
    expect(pickRows(shop('h3 a')[0], shop('.sc-bdVaJa')[1])).toBeUndefined();
    expect(pickRows(shop('h3 a')[0], shop('h3 a')[0])).toBeUndefined();
    expect(pickRows(table('td:has(a)')[0], table('td:contains(城区)')[0])).toBeUndefined();
    expect(pickRows(table('td:has(a)')[0], table('td:contains(城区)')[1])).toBeUndefined();
  });
});

describe('fields', () => {
  async function recordsOf(html, rows, clicks) {
    const $ = open(html);
    const fields = {};
    for (const [selector, options] of clicks) {
      const { name, field } = pickField($(selector)[0], rows && $(rows), { ...options, taken: Object.keys(fields) });
      fields[name] = field;
    }
    expect(JSON.stringify(fields)).not.toMatch(/css-1|sc-/);
    return withoutUrl((await read({ rows, fields }, html)).records);
  }

  test('hold in the other rows, with names and conversions', async () => {
    const clicks = [['h3 a'], ['h3', { read: 'link' }], ['img'], ['.sc-bdVaJa'], ['.tags a', { all: true }], ['h1']];
    expect((await recordsOf(SHOP, '.card', clicks))[1]).toEqual({
      title: 'Garden tool number 2',
      link: 'http://s.test/p/2',
      image: 'http://s.test/i/2.jpg',
      price: 2.5,
      tags: ['t1', 't2'],
      title_2: 'Tools',
    });
  });

  test('are named after their columns', async () => {
    const records = await recordsOf(TABLE, 'tr:has(a)', [['a'], ['td:contains(城区)'], ['td:contains(2026)']]);
    expect(records[2]).toEqual({ 项目名称: '道路工程3', 地区: '城区3', date: '2026-03-03' });
  });

  test('reach the siblings of a row', async () => {
    const html = `<dl>${times(3, (n) => `<dt>Term ${n}</dt><dd>One ${n}</dd><dd><i class="author">Ann ${n}</i></dd>`)}</dl>`;
    const records = await recordsOf(html, 'dt', [['dt'], ['dd'], ['i']]);
    expect(records[2]).toEqual({ text: 'Term 3', text_2: 'One 3', author: 'Ann 3' });
  });

  test('of a page go by their label, whatever it holds', async () => {
    const rows = ['<tr><th>Size</th><td>big</td></tr>', '<tr><th>A "b") ${c}\\</th><td>odd</td></tr>'];
    const { name, field } = pickField(open(`<table>${rows.join('')}</table>`)('td')[1], undefined);
    const { records } = await read({ fields: { [name]: field } }, `<table>${rows.reverse().join('')}</table>`);
    expect(withoutUrl(records)).toEqual([{ a_b_c: 'odd' }]);
  });
});

test('a link stands for those like it', async () => {
  const $ = open(SHOP);
  expect(pickLink($('h3')[0], $('.card'))).toBe('h3 a');
  expect(pickLink($('h1')[0], undefined)).toBeUndefined();
  const { links } = await read({ follow: pickLink($('h3')[1], undefined) }, SHOP);
  expect(links.map(({ url }) => url.slice(-4))).toEqual(['/p/1', '/p/2', '/p/3', '/p/4']);
});

describe('next holds on every page, and ends on the last', () => {
  const link = (n, text, more = '') => `<a href="?p=${n}" ${more}>${text}</a>`;
  const numbers = (page, current, other = (n) => link(n, n)) => times(3, (n) => (n === page ? current(n) : other(n)));
  const steps = (page, back, on, more) =>
    (page > 1 ? link(page - 1, back, more) : '') + (page < 3 ? link(page + 1, on, more) : '');
  const PAGERS = {
    'words, with a class that others share': (page) =>
      steps(page, '上一页', '下一页', 'class="Next"') + link(3, '尾页', 'class="Next"'),
    arrows: (page) => steps(page, '&lt;', '&gt;') + link(3, '&gt;&gt;'),
    pictures: (page) => steps(page, '<img src="/back.gif">', '<img src="/on.gif">'),
    'numbers with a marked one': (page) =>
      `<ul>${numbers(
        page,
        (n) => `<li class="active">${link(n, n)}</li>`,
        (n) => `<li>${link(n, n)}</li>`,
      )}<li>${link(1, 'First')}</li></ul>`,
    'numbers with a bold one': (page) => `<b>Pages</b>${numbers(page, (n) => `<b>${n}</b>`)}${link(1, 'First')}`,
    'numbers with a bare one': (page) => `共3页 ${numbers(page, (n) => ` [${n}] `)}`,
  };
  test.each(Object.keys(PAGERS))('%s', async (name) => {
    const pageOf = (page) => `<p><a href="/x">Next year</a></p><div>${PAGERS[name](page)}</div>`;
    const next = pickNext(open(pageOf(1))('a[href="?p=2"]')[0]);
    const found = await Promise.all(
      [1, 2, 3].map(async (page) => (await read({ next }, pageOf(page))).links[0]?.url.slice(-3)),
    );
    expect(found).toEqual(['p=2', 'p=3', undefined]);
  });
});
