import { describe, expect, test } from 'vitest';
import { check, suggest } from '../../dist/index.js';
import { bytes, json, NOT_FOUND, serve } from '../support/site.js';
import { folder, PAGE_URL, parseLines, withoutUrl } from '../support/windrow.js';
import { english, framed, headline, LISTS, sentences, times } from './pages.js';

async function draft(content, examples, name = 'page.html') {
  const { path, write } = folder({ [name]: content });
  const suggested = await suggest(path(name), { url: PAGE_URL, examples });
  write('rule.yaml', suggested.yaml);
  await check(path('rule.yaml'));
  expect(suggested.extraction.failures).toEqual([]);
  return { ...suggested, records: withoutUrl(suggested.extraction.records) };
}

describe('a list', () => {
  test.each(Object.keys(LISTS))('of %s', async (layout) => {
    const [content, second] = LISTS[layout];
    const { kind, records, yaml } = await draft(framed(content));
    expect([kind, records.length], yaml).toEqual(['list', 8]);
    expect(records[1], yaml).toMatchObject(second);
    expect(yaml).not.toMatch(/css-|sc-|kXbqQz|3xK9a|post-10|thread_/);
  });

  test('in GBK is crawled to its end by the printed rule, with its details once that is uncommented', async () => {
    const pageOf = (page) =>
      `<meta charset=gbk><ul>${times(4, (n) => `<li><a href="/a/${page}${n}"><CD A8 D6 AA> ${page}${n}</a><i>2026<C4 EA>3<D4 C2>${n}<C8 D5></i></li>`)}</ul>` +
      (page < 3 ? `<a href="/?p=${page + 1}"><CF C2 D2 BB D2 B3></a>` : '');
    const site = await serve(({ url }) => {
      if (url === '/robots.txt') return NOT_FOUND;
      return url.startsWith('/a/') ? `<p>${sentences(url).repeat(3)}</p>` : bytes(pageOf(Number(url.at(-1))));
    });
    const { windrow, write } = folder();
    const { stdout, stderr, code } = await windrow('suggest', `${site.url}/?p=1`);
    expect([code, stderr]).toEqual([0, expect.stringMatching(/^A list: 4 records.*通知 11.*next page is .*p=2/s)]);
    write('rule.yaml', `${stdout.replace(/^# (?=merge|pages| )/gm, '')}http: { delay: 0 }`);
    const records = parseLines((await windrow('run', 'rule.yaml')).stdout);
    expect(records).toHaveLength(12);
    expect(records.find(({ title }) => title === '通知 34')).toMatchObject({
      date: '2026-03-04',
      body: expect.stringContaining('/a/34th'),
    });
  });

  test('of two rows still beats a long menu', async () => {
    const rows = times(2, (n) => `<li><a href="/a/${n}">${headline(n)}</a><span>2026-03-0${n}</span></li>`);
    expect((await draft(framed(`<ul class="news">${rows}</ul>`))).rows).toBe('.news li');
  });

  test.each([
    ['<a href="?p=2">← Older posts</a>', true],
    ['<a href="?p=2">Older</a>', true],
    ['<a href="?p=2">Load more</a>', true],
    ['<p class="pager"><a href="?p=2"><i class="icon-chevron-right"></i></a></p>', true],
    ['<a href="/news/">More</a>', false],
  ])('with %s below it has a next page: %s', async (pager, hasNext) => {
    const { next } = await draft(LISTS['headings and paragraphs'][0] + pager);
    expect(next !== undefined).toBe(hasNext);
  });

  test('does not take a tag for a row’s own page', async () => {
    const tags = (n) => times(n % 4, (m) => `<a class="tag" href="/t/${n}${m}">topic ${n}${m}</a>`);
    const { records } = await draft(
      times(8, (n) => `<div><q>${sentences(n)}</q><b class="author">Ann ${n}</b><p>${tags(n)}</p></div>`),
    );
    expect(records).toHaveLength(8);
    expect(records[1]).toEqual({ summary: sentences(2).trim(), author: 'Ann 2', tags: ['topic 21', 'topic 22'] });
  });

  test('in a long table outweighs its introduction and its references', async () => {
    const { records } = await draft(`<h1>Towns</h1><div>${times(4, (n) => `<p>${sentences(n).repeat(3)}</p>`)}
      <table><tr><th rowspan=2>Town<th colspan=2>People<tr><th>Men<th>Women</tr>${times(40, (n) => `<tr><td>Town number ${n}<td>${n}100<td>${n}200`)}</table>
      <ol class="references">${times(12, (n) => `<li><a href="/r/${n}">${english(n)}</a> <i>Retrieved ${n} March 2026</i>`)}</ol></div>`);
    expect(records).toHaveLength(40);
    expect(records[1]).toMatchObject({ town: 'Town number 2', people: 2100 });
  });

  test('keeps the rows that are marked up otherwise than most', async () => {
    const rows = times(60, (n) => `<li><a href="/a/${n}">${n % 3 ? english(n) : `<b>New</b> ${n}`}</a></li>`);
    expect((await draft(`<ul>${rows}</ul>`)).records).toHaveLength(60);
  });

  test('says so if scripts open its rows and turn its pages', async () => {
    const rows = times(8, (n) => `<li><a href="javascript:show(${n})">${headline(n)}</a></li>`);
    const { records, notes, next } = await draft(`<ul>${rows}</ul><a href="javascript:go(2)">下一页</a>`);
    expect([records[0], next]).toEqual([{ title: headline(1) }, undefined]);
    expect(notes).toEqual([expect.stringMatching(/next page has no address/), expect.stringMatching(/no link/)]);
  });

  test('keeps the page’s words as text', async () => {
    const odd = ['a: b #c', '${x}\n- y', '"), *:not(', '__proto__', '_url', '\u001b[2J\u2028z'];
    const cells = (n) =>
      odd.map((text, at) => `<td class='${text}'>${text.replace(/\W/g, ' ')}: v${n}${at}</td>`).join('');
    const page = `<table><tr>${odd.map((text) => `<th>${text}</th>`).join('')}</tr>${times(3, (n) => `<tr>${cells(n)}</tr>`)}</table>
      <a href="/2" title='\${page}") #' rel=nofollow class=next>#\${page}</a>`;
    const { records } = await draft(page);
    expect(Object.values(records[2]).map((value) => value.slice(-3))).toEqual(odd.map((_, at) => `v3${at}`));
  });
});

const ARTICLE = framed(
  `<div class="hd"><div class="tit">${headline(1)}</div><p>来源：交通局 发布时间：2026年3月5日 浏览：12</p></div>
  <div id="zoom">${times(4, (n) => `<p>第${n}条　为做好农村公路养护工作，保障群众出行安全，现将有关事项通知如下，请认真落实。</p>`)}</div>`,
  `<title>${headline(1)}_某某市人民政府</title>`,
);
const PRODUCT = `<h1>Oak rake</h1><p class="cost">£21.50</p><img alt="Oak rake" src="/r.jpg">
  <dl><dt>Weight</dt><dd>2 kg</dd><dt>Maker</dt><dd>Ash &amp; Co</dd></dl>
  <ul>${times(6, (n) => `<li><h3><a href="/p/${n}">Another tool, number ${n}</a></h3><b>£${n}.00</b></li>`)}</ul>`;

describe('a page about one thing', () => {
  test('an article gives its title, date and body', async () => {
    const { kind, records, fields } = await draft(ARTICLE);
    expect([kind, fields.title, fields.body]).toEqual(['article', '.tit', '#zoom']);
    expect(records).toEqual([
      { title: headline(1), date: '2026-03-05', body: expect.stringMatching(/^第1条.*第4条.*落实。$/s) },
    ]);
  });

  test('so does a notice of two lines', async () => {
    const notice = `<h1>${headline(1)}</h1><p>2026-03-05 来源：办公室</p><div class="zw"><p>各有关单位：</p><p>现将名单予以公布，详见附件。</p></div>`;
    expect((await draft(framed(notice, `<title>${headline(1)}</title>`))).records).toEqual([
      { title: headline(1), date: '2026-03-05', body: '各有关单位：\n现将名单予以公布，详见附件。' },
    ]);
  });

  test.each(['Hay', 'hay — Bales', 'C#'])(
    'a manual’s page gives its heading, %s, and not the manual’s name',
    async (title) => {
      const page = `<title>${title} — The Farm 3.1 handbook</title><h1>${title}<a href="#top">¶</a></h1><p>${sentences(1).repeat(4)}</p>`;
      expect((await draft(page)).records[0].title).toBe(title);
    },
  );

  test('the sections of a reference page are no rows, nor are its bars of links', async () => {
    const bar = (n) =>
      `<div role="navigation"><h3>Navigation ${n}</h3>${times(4, (m) => `<a href="/${m}">${english(m)}</a>`)}</div>`;
    const sections = [
      '<pre>MOW field</pre>',
      `<p>${sentences(1).repeat(4)}</p>`,
      `<dl><dt>field<dd>${sentences(2)}</dl>`,
      '<a href="/rake">RAKE</a>',
    ];
    const page = `<h1>MOW</h1><div>${times(4, (n) => `<div class="part"><h2>Part ${n}</h2>${sections[n - 1]}</div>`)}</div>`;
    expect((await draft(page)).kind).toBe('article');
    expect((await draft(`${bar(1)}<h1>MOW</h1><p>${sentences(1).repeat(2)}</p>${bar(2)}`)).kind).toBe('article');
  });

  test('a product gives its own values, and not those of the others below it', async () => {
    expect((await draft(PRODUCT)).records).toEqual([
      { title: 'Oak rake', price: 21.5, weight: '2 kg', maker: 'Ash & Co', image: 'http://s.test/r.jpg' },
    ]);
  });
});

describe('examples', () => {
  const POSTS = `<h1>Harbour news</h1><div>${times(5, (n) => `<div><a href="/a/${n}"><b>${english(n)}</b></a><img src="/i/${n}.png"><p>By Ann Lee${n} | March ${n}, 2026 | ${n}7 views</p><p>${sentences(n).repeat(2)}</p></div>`)}</div>`;

  test('teach the fields of all the rows', async () => {
    const { records } = await draft(POSTS, {
      name: english(2).toUpperCase(),
      by: 'Ann Lee2',
      day: 'March 2, 2026',
      views: '27',
      photo: 'http://s.test/i/2.png',
      about: 'The harbour board met for the 2th',
      site: 'Harbour news',
    });
    expect(records).toHaveLength(5);
    expect(records[3]).toEqual({
      name: english(4),
      by: 'Ann Lee4',
      day: '2026-03-04',
      views: 47,
      photo: 'http://s.test/i/4.png',
      about: sentences(4).repeat(2).trim(),
      site: 'Harbour news',
      link: 'http://s.test/a/4',
    });
  });

  test('choose another list than the main one', async () => {
    const { records } = await draft(framed(LISTS['a table for each row'][0]), { hot: '本周最受关注的消息之2' });
    expect(records.map(({ hot }) => hot.at(-1))).toEqual(['1', '2', '3', '4', '5']);
  });

  test('make one record of a page about one thing', async () => {
    expect((await draft(PRODUCT, { maker: 'Ash & Co' })).records).toEqual([{ maker: 'Ash & Co' }]);
    expect((await draft(PRODUCT, { name: 'Oak rake', cost: '21.50' })).records).toEqual([
      { name: 'Oak rake', cost: 21.5 },
    ]);
    expect((await draft(ARTICLE, { source: '交通局' })).records).toEqual([{ source: '交通局' }]);
  });

  test('one that is not on the page is named', async () => {
    const { windrow } = folder({ 'page.html': POSTS });
    const result = await windrow('suggest', 'page.html', '--example', 'by=Ann Lee2', '--example', 'cost=£5');
    expect(result).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('cost, "£5", is not on the page'),
    });
  });
});

describe('data', () => {
  const item = (n) => ({
    id: n,
    docTitle: `T${n}`,
    url: `/a/${n}`,
    'by "${x}"': { name: `Ann ${n}` },
    tags: ['a', 'b'],
  });
  const DATA = {
    code: 0,
    tabs: ['x', 'y', 'z', 'w'],
    data: { list: [1, 2, 3].map(item), links: { next: '/api?p=2' } },
  };

  test('JSON gives its list of objects', async () => {
    const { records, rows, next } = await draft(DATA, undefined, 'page.json');
    expect([rows, next]).toEqual(['$.data.list[*]', '$.data.links.next']);
    expect(records[2]).toEqual({
      id: 3,
      doc_title: 'T3',
      link: 'http://s.test/a/3',
      tags: ['a', 'b'],
      by_x_name: 'Ann 3',
    });
    expect((await draft(`cb(${JSON.stringify(DATA)})`, { who: 'Ann 2' })).records[0]).toEqual({ who: 'Ann 1' });
  });

  test('a cURL command asks for it, and its cookie stays out of the rule', async () => {
    const site = await serve(({ body, headers }) =>
      body === '{"q":{}}' && headers.cookie === 'sid=opensesame' ? json({ list: DATA.data.list }) : NOT_FOUND,
    );
    const { windrow, write } = folder();
    const { stdout, stderr } = await windrow('suggest', `curl '${site.url}/api' -b sid=opensesame --json '{"q":{}}'`);
    expect(stdout + stderr).not.toContain('opensesame');
    expect(stderr).toContain('WINDROW_VAR_COOKIE');
    write('rule.yaml', stdout);
    expect(parseLines((await windrow('run', 'rule.yaml', '--var', 'cookie=sid=opensesame')).stdout)).toHaveLength(3);
  });

  const FEEDS = {
    RSS: `<?xml version="1.0"?><rss xmlns:dc="d"><channel><title>All</title>${times(2, (n) => `<item><title>T${n}</title><link>http://s.test/${n}</link><pubDate>0${n} Mar 2026 10:00:00 GMT</pubDate><dc:creator>Ann</dc:creator><description><![CDATA[<p>S${n}</p>]]></description></item>`)}</channel></rss>`,
    Atom: `<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom">${times(2, (n) => `<entry><title>T${n}</title><link rel="replies" href="/c"/><link href="/${n}"/><published>2026-03-0${n}T10:00:00Z</published><author><name>Ann</name><uri>u</uri></author><summary>S${n}</summary></entry>`)}</feed>`,
  };
  test.each(Object.keys(FEEDS))('%s gives its entries', async (format) => {
    expect((await draft(FEEDS[format])).records[1]).toEqual({
      title: 'T2',
      link: 'http://s.test/2',
      date: '2026-03-02T10:00:00Z',
      author: 'Ann',
      summary: 'S2',
    });
  });
});

test.each([
  '',
  '[]',
  `\0${sentences(1).repeat(3)}`,
  '<div id=app></div><nav><a href=/a>Home</a><a href=/b>Shop</a><a href=/c>Help</a></nav>',
])('a page with nothing to find says so (%#)', async (content) => {
  await expect(draft(content)).rejects.toThrow(/found no list, article or record/);
});

test('a saved page starts from its own address, if it gives one', async () => {
  const [list] = LISTS['a table for each row'];
  const { path } = folder({
    'a.html': list,
    'b.html': `<link rel=canonical href="http://own.test/?q=\${a}{1..9}">${list}`,
  });
  expect((await suggest(path('a.html'))).notes).toEqual([expect.stringContaining('--url')]);
  const { yaml, extraction } = await suggest(path('b.html'));
  expect(extraction.records[0].link).toBe('http://own.test/a/1.html');
  expect((await check(folder({ 'rule.yaml': yaml }).path('rule.yaml'))).startUrls).toBe(1);
});

test('a table of 20,000 rows takes seconds', async () => {
  const row = (n) => `<tr><td><a href="/${n}">Item number ${n}</a></td><td>${n}</td></tr>`;
  const started = performance.now();
  expect((await draft(`<table><tr><th>Name</th><th>Size</th></tr>${times(20_000, row)}</table>`)).records).toHaveLength(
    20_000,
  );
  expect(performance.now() - started).toBeLessThan(10_000);
});
