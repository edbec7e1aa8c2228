import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { check, extract } from '../../dist/index.js';
import { json, linksTo, NOT_FOUND, redirect, serve } from '../support/site.js';
import { crawl, folder, parseLines, withoutUrl } from '../support/windrow.js';

const rowsTo = (...hrefs) => hrefs.map((href) => `<li><a href="${href}">${href}</a></li>`).join('');
const byName = (records) => withoutUrl(records).sort((a, b) => a.name.localeCompare(b.name));
const LIST = { rows: 'li', fields: { name: 'a' }, merge: { get: 'a', as: 'item' } };
const ITEM = { item: { fields: { title: 'h1' } } };

describe('merge', () => {
  test.each([0, 2])('a row, its page, further pages and a side call are one record (threads: %i)', async (threads) => {
    const site = await serve({
      '/': rowsTo('/a'),
      '/a': '<h1>A</h1><p>one</p><script>id = 7</script><nav><a href="/a_2">2</a><a href="/a_3">3</a></nav>',
      '/a_2': () => sleep(100, '<h1>A (2)</h1><p>two</p><nav><a href="/a">1</a><a href="/a_3">3</a></nav>'),
      '/a_3': '<p>three</p><script>id = 7</script>',
      '/stats?id=7': json({ views: 5 }),
    });
    const pages = {
      item: {
        fields: { title: { get: 'h1', required: true }, body: { get: 'p', join: '|' } },
        continue: 'nav a',
        merge: { get: [{ regex: 'id = (\\d+)' }], url: '/stats?id=${value}', as: 'stats' },
      },
      stats: { fields: { views: '$.views' } },
    };
    const { records } = await crawl({ start: site.url, ...LIST, pages, scope: { depth: 0, pages: 1 } }, { threads });
    expect(records.map(Object.entries)).toEqual([
      Object.entries({ name: '/a', title: 'A', body: 'one|two|three', views: 5, _url: `${site.url}/` }),
    ]);
    expect(site.paths().sort()).toEqual(['/', '/a', '/a_2', '/a_3', '/stats?id=7']);
  });

  test('a page that several records need is fetched once, even by way of a redirect or much later', async () => {
    const site = await serve({
      '/': `${rowsTo('/a', '/old')}<b><a href="/2">`,
      '/2': rowsTo('/a#again'),
      '/old': redirect('/a'),
      '/a': '<h1>A</h1>',
    });
    const { records } = await crawl({ start: site.url, ...LIST, next: 'b a', pages: ITEM });
    expect(records.map(({ title }) => title)).toEqual(['A', 'A', 'A']);
    expect(site.paths().filter((path) => path === '/a')).toHaveLength(1);
  });

  test('the later value wins, but never a null or a default', async () => {
    const site = await serve({
      '/': '<i>own</i><a href="/1"></a><a href="/2"></a>',
      '/1': '<b>first</b><u>first</u>',
      '/2': '<u>second</u>',
    });
    const part = { fields: { a: { get: 'i', default: 'none' }, b: 'b', c: 'u', d: { get: 's', default: 0 } } };
    const merge = [
      { url: '/1', as: 'part' },
      { url: '/2', as: 'part' },
    ];
    const { records } = await crawl({ start: site.url, fields: { a: 'i', b: 'i', c: 'i' }, merge, pages: { part } });
    expect(withoutUrl(records)).toEqual([{ a: 'own', b: 'first', c: 'second', d: 0 }]);
  });

  test('a failed or forbidden page marks the record, a denied or absent one does not', async () => {
    const site = await serve({
      '/robots.txt': 'User-agent: *\nDisallow: /robot',
      '/': `${rowsTo('/broken', '/denied', '/gone', '/robot')}<li><a>none</a>`,
      '/broken': { status: 500 },
    });
    const { records, report } = await crawl({
      start: site.url,
      ...LIST,
      pages: ITEM,
      scope: { deny: 'denied' },
      http: { retries: 0 },
    });
    expect(byName(records).map(({ name, title, _incomplete }) => [name, title, _incomplete])).toEqual([
      ['/broken', null, true],
      ['/denied', null, undefined],
      ['/gone', null, true],
      ['/robot', null, true],
      ['none', null, undefined],
    ]);
    expect(report.incomplete).toBe(3);
  });

  test('a required field may come from any of the pages', async () => {
    const site = await serve({
      '/': `${rowsTo('/has', '/lacks')}<li><h1>Row</h1><a href="/lacks">own</a>`,
      '/has': '<h1>Page</h1>',
      '/lacks': '<p>',
    });
    const title = { get: 'h1', required: true };
    const { records, report } = await crawl({
      start: site.url,
      ...LIST,
      fields: { name: 'a', title },
      pages: { item: { fields: { title } } },
    });
    expect(byName(records)).toEqual([
      { name: '/has', title: 'Page' },
      { name: 'own', title: 'Row' },
    ]);
    expect(report.flaws.map(({ count }) => count)).toEqual([1]);
  });

  test('the key may be merged, and a whole record beats an incomplete one', async () => {
    const site = await serve({
      '/': rowsTo('/1', '/2'),
      '/1': '<h1>A</h1><a href="/gone">',
      '/2': () => sleep(150, '<h1>A</h1>'),
    });
    const { records, report } = await crawl({
      start: site.url,
      ...LIST,
      key: 'title',
      pages: { item: { ...ITEM.item, merge: { get: 'a', as: 'item' } } },
    });
    expect(withoutUrl(records)).toEqual([{ name: '/2', title: 'A' }]);
    expect(report.keyCollisions).toBe(1);
  });

  test('a page that is both followed and merged serves both', async () => {
    const site = await serve({ '/': rowsTo('/a'), '/a': '<h1>A</h1>' });
    const { records } = await crawl({
      name: 'list',
      start: site.url,
      ...LIST,
      follow: { get: 'a', as: 'item' },
      pages: ITEM,
    });
    expect(records.map(({ _table, title }) => `${_table} ${title}`).sort()).toEqual(['item A', 'list A']);
  });

  test('the layout that won on the merged page is named', async () => {
    const site = await serve({ '/': rowsTo('/a', '/b'), '/a': '<h1>A</h1>', '/b': '<h2>B</h2>' });
    const pages = {
      item: { fields: { title: { get: 'h1', required: true } }, otherwise: 'old' },
      old: { fields: { title: 'h2' } },
    };
    const { records } = await crawl({ start: site.url, ...LIST, pages });
    expect(byName(records)).toEqual([
      { name: '/a', title: 'A', _type: 'item' },
      { name: '/b', title: 'B', _type: 'old' },
    ]);
  });

  test('in any graph of merges, with cycles and failures, a record has each page that it can reach once', async () => {
    const size = 6;
    const node = fc.record({
      to: fc.uniqueArray(fc.nat(size - 1), { maxLength: 3 }),
      isGone: fc.nat(5).map((n) => n === 0),
    });
    let graph;
    const site = await serve(({ url }) => {
      const page = graph[url.slice(1)];
      return page && !page.isGone ? `<h1>${url.slice(1)}</h1>${linksTo(...page.to.map((n) => `/${n}`))}` : NOT_FOUND;
    });
    const property = fc.asyncProperty(fc.array(node, { minLength: size, maxLength: size }), async (given) => {
      graph = given;
      const { records } = await crawl({
        start: { url: `${site.url}/{0..${size - 1}}`, as: 'page' },
        pages: { page: { fields: { id: 'h1' }, merge: { get: 'a', as: 'page' } } },
      });
      const reached = (first) => {
        const found = new Set([first]);
        for (const at of found) if (!graph[at].isGone) for (const next of graph[at].to) found.add(next);
        return [...found];
      };
      const expected = graph.flatMap(({ isGone }, at) =>
        isGone ? [] : `${at} ${reached(at).some((n) => graph[n].isGone)}`,
      );
      expect(records.map(({ _url, _incomplete = false }) => `${_url.at(-1)} ${_incomplete}`).sort()).toEqual(expected);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  test('a list whose rows differ only in what they merge is paged to its end', async () => {
    const site = await serve(({ url }) =>
      url.startsWith('/list') ? `${rowsTo(`/item${Math.min(url.slice(5), 3)}`)}` : `<h1>${url}</h1>`,
    );
    const { records } = await crawl({
      start: `${site.url}/list1`,
      ...LIST,
      fields: { kind: [{ const: 'x' }] },
      next: { url: '/list${page}' },
      pages: ITEM,
    });
    expect(records.map(({ title }) => title)).toEqual(['/item1', '/item2', '/item3']);
  });

  test('a 64-bit id goes into a JSON body as the number that it was', async () => {
    const site = await serve({ '/1': json('[{"id":9007199254740993}]'), '/stock': json({ left: 2 }) });
    const merge = { url: '/stock', json: { id: '${id}' }, as: 'stock' };
    const rule = { vars: { last: 1 }, start: `${site.url}/{1..\${last}}`, rows: '$[*]', fields: { id: '$.id' }, merge };
    const { records } = await crawl({ ...rule, pages: { stock: { fields: { left: '$.left' } } } });
    expect([withoutUrl(records), site.requests.at(-1).body]).toEqual([
      [{ id: '9007199254740993', left: 2 }],
      '{"id":9007199254740993}',
    ]);
  });

  test('merges that never end are cut', async () => {
    const site = await serve(({ url }) => `<h1>x</h1>${linksTo(`/${Number(url.slice(1)) + 1}`)}`);
    const { records } = await crawl({
      start: `${site.url}/0`,
      http: { robots: false },
      fields: { title: 'h1' },
      merge: 'a',
    });
    expect(records.map(({ _incomplete }) => _incomplete)).toEqual([true]);
  });

  test('--limit does not wait for all lists to be read', async () => {
    const site = await serve(({ url }) => (url.startsWith('/list') ? rowsTo(`/item${url}`) : '<h1>A</h1>'));
    const { records } = await crawl({ start: `${site.url}/list{1..500}`, ...LIST, pages: ITEM }, { limit: 3 });
    expect(records).toHaveLength(3);
    expect(site.paths().length).toBeLessThan(20);
  });

  test('half-built records survive a kill', async () => {
    let kill;
    const site = await serve(async ({ url }) => {
      if (url.startsWith('/list')) return rowsTo(...[1, 2, 3, 4, 5].map((n) => `/i${url.slice(5)}-${n}`));
      await sleep(10);
      if (url === '/i6-3_2') kill?.();
      return `<p>${url}</p>${url.endsWith('_2') ? '' : linksTo(`${url}_2`)}`;
    });
    const item = { fields: { body: { get: 'p', join: ' ' } }, continue: 'a' };
    const { windrow } = folder({
      'r.json': { start: `${site.url}/list{1..10}`, http: { delay: 0, robots: false }, ...LIST, pages: { item } },
    });
    const first = windrow('run', 'r.json');
    kill = () => first.child.kill('SIGKILL');
    expect((await first).code).toBe(null);
    const records = parseLines((await windrow('run', 'r.json')).stdout);
    expect(new Set(records.map(({ name }) => name)).size).toBe(50);
    expect(records.map(({ body }) => body)).toEqual(records.map(({ name }) => `${name} ${name}_2`));
    expect(site.paths().length).toBeLessThan(160);
  });
});

describe('continue', () => {
  const bodyOf = async (routes, more = {}) => {
    const site = await serve(routes);
    const { records, report } = await crawl({
      start: `${site.url}/p1`,
      fields: { body: { get: 'p', join: ' ' } },
      continue: 'a',
      http: { robots: false },
      ...more,
    });
    expect(records).toHaveLength(1);
    return { ...records[0], site, report };
  };
  const numberIn = (url) => Number(url.slice(2));
  const pager = (numbers, label = String) => numbers.map((n) => `<a href="/p${n}">${label(n)}</a>`).join('');
  const TEN = '1 2 3 4 5 6 7 8 9 10';

  test.each([
    ['a chain of next links', (n) => pager(n < 10 ? [n + 1] : [], () => 'next')],
    ['a chain that leads back to the start', (n) => pager([(n % 10) + 1], () => 'next')],
    [
      'a window with no numbers',
      (n) =>
        pager(
          [1, n - 1, n + 1, n + 2, 10].filter((m) => m >= 1 && m <= 10),
          () => '•',
        ),
    ],
    [
      'the last page before the others',
      (n) => pager([10], () => 'last') + pager([n + 1, n + 2].filter((m) => m <= 10)),
    ],
  ])('pages join in order: %s', async (_name, links) => {
    const { body, site } = await bodyOf(({ url }) => `<p>${numberIn(url)}</p>${links(numberIn(url))}`);
    expect(body).toBe(TEN);
    expect(site.paths()).toHaveLength(10);
  });

  test('a page that repeats another is left out, and ends the chain', async () => {
    const { body, site } = await bodyOf(
      ({ url }) => `<p>${Math.min(numberIn(url), 3)}</p><b>${Math.random()}</b>${pager([numberIn(url) + 1])}`,
    );
    expect([body, site.paths().length]).toEqual(['1 2 3', 13]);
    const alias = await bodyOf({
      '/p1': `<p>1</p>${pager([2])}`,
      '/p2': '<p>2</p><a href="/p1?page=1">1</a>',
      '/p1?page=1': '<p>1</p>',
    });
    expect(alias.body).toBe('1 2');
  });

  test('pages with little or nothing in them are not the end', async () => {
    const texts = ['a', '', '', '+1', '+1', 'z'];
    const { body } = await bodyOf(
      ({ url }) => `<p>${texts[numberIn(url) - 1]}</p>${pager(numberIn(url) < 6 ? [numberIn(url) + 1] : [])}`,
    );
    expect(body).toBe('a +1 +1 z');
  });

  test('templates on further and merged pages see the record’s fields', async () => {
    const site = await serve({
      '/': '<li><i>7</i><a href="/p"></a><li><i>8</i><a href="/p"></a>',
      '/p': '<h1>T</h1><p>1</p><u>2</u>',
      '/m?t=T&p=2': '<p>2</p><u>3</u>',
      '/m?t=T&p=3': '<p>3</p>',
      '/s?id=7': json({ n: 70 }),
      '/s?id=8': json({ n: 80 }),
    });
    const item = {
      fields: { t: 'h1', body: { get: 'p', join: ' ' } },
      continue: { get: ['u', 'text'], url: '/m?t=${t}&p=${value}' },
      merge: { url: '/s?id=${id}', as: 's' },
    };
    const { records } = await crawl({
      start: site.url,
      ...LIST,
      fields: { id: 'i' },
      pages: { item, s: { fields: { n: '$.n' } } },
    });
    expect(withoutUrl(records).map(Object.values).sort()).toEqual([
      ['7', 'T', '1 2 3', 70],
      ['8', 'T', '1 2 3', 80],
    ]);
  });

  test('a list that names every page of an article gives one record', async () => {
    const urls = ['/7.html', '/7_2.html', '/7_3.html'];
    const page = (own) =>
      `<p>${own + 1}</p>${urls.map((url, at) => (at === own ? '' : `<a href="${url}">${at + 1}</a>`)).join('')}`;
    const site = await serve({
      '/': linksTo(...urls.toReversed()),
      ...Object.fromEntries(urls.map((url, at) => [url, page(at)])),
    });
    const { records } = await crawl({
      start: site.url,
      follow: { get: 'a', as: 'a' },
      pages: { a: { fields: { body: { get: 'p', join: ' ' } }, continue: 'a' } },
    });
    expect(records).toEqual([{ body: '1 2 3', _url: `${site.url}/7.html` }]);
  });

  test('by page number, a 404 is the end', async () => {
    const found = await bodyOf(({ url }) => (numberIn(url) <= 3 ? `<p>${numberIn(url)}` : NOT_FOUND), {
      continue: { url: '/p${page}' },
    });
    expect([found.body, found._incomplete, found.report.pages.failed]).toEqual(['1 2 3', undefined, 0]);
  });

  test('limit counts the first page, in a chain or a pager', async () => {
    for (const links of [
      (n) => pager([n + 1], () => 'next'),
      () => pager([1, 2, 3, 4, 5]),
      () => pager([2, 3, 4, 5], () => '•'),
    ]) {
      const found = await bodyOf(({ url }) => `<p>${numberIn(url)}</p>${links(numberIn(url))}`, {
        continue: { get: 'a', limit: 3 },
      });
      expect([found.body, found._incomplete]).toEqual(['1 2 3', undefined]);
    }
  });

  test('a failed page leaves the others, and marks the record', async () => {
    const found = await bodyOf({ '/p1': `<p>1</p>${pager([2, 3])}`, '/p3': '<p>3' });
    expect([found.body, found._incomplete]).toEqual(['1 3', true]);
  });

  test('a further page that is also followed gives no record', async () => {
    const page = (n, next) =>
      `<h1>A</h1><p>${n}</p>${linksTo('/a.html', '/a_2.html', '/a_3.html')}${next ? `<a id=next href=${next}></a>` : ''}`;
    const site = await serve({
      '/': linksTo('/a.html'),
      '/a.html': page(1, '/a_2.html'),
      '/a_2.html': page(2, '/a_3.html'),
      '/a_3.html': page(3),
    });
    const article = { match: '/a', fields: { title: 'h1', body: { get: 'p', all: true } }, continue: '#next' };
    const { records } = await crawl({ start: site.url, follow: 'a', pages: { article } });
    expect(withoutUrl(records)).toEqual([{ title: 'A', body: ['1', '2', '3'] }]);
  });
});

describe('carry', () => {
  test('fields go on through next and follow', async () => {
    const site = await serve({
      '/': '<li><a href="/s">World</a>',
      '/s': '<li><a href="/a">A</a><i>May</i></li><b><a href="/s2"></a></b>',
      '/s2': '<li><a href="/b">B</a></li>',
      '/a': '<h1>One</h1>',
      '/b': '<h1>Two</h1><i>June</i>',
    });
    const { records } = await crawl({
      start: site.url,
      rows: 'li',
      fields: { section: 'a' },
      table: false,
      follow: { get: 'a', as: 'list', carry: ['section'] },
      pages: {
        list: {
          rows: 'li',
          fields: { date: 'i' },
          table: false,
          follow: { get: 'a', as: 'item' },
          carry: 'date',
          next: 'b a',
        },
        item: { fields: { title: 'h1', date: 'i', path: [{ template: '${section}/${title}' }] } },
      },
    });
    expect(withoutUrl(records).map(Object.values).sort()).toEqual([
      ['World', 'June', 'Two', 'World/Two'],
      ['World', 'May', 'One', 'World/One'],
    ]);
  });
});

test('a fallback layout has the table and key of the type before it', async () => {
  const site = await serve({ '/1': '<h1>x</h1>', '/2': '<h2>x</h2>', '/3': '<h2>y</h2>' });
  const pages = {
    p: { fields: { t: { get: 'h1', required: true } }, key: 't', table: 'all', otherwise: 'q' },
    q: { fields: { t: 'h2' } },
  };
  const { records } = await crawl({ start: { url: `${site.url}/{1..3}`, as: 'p' }, pages, http: { concurrency: 1 } });
  expect(withoutUrl(records)).toEqual([
    { t: 'x', _type: 'p' },
    { t: 'y', _type: 'q' },
  ]);
});

test('slips are refused before the first request', async () => {
  const fields = { title: 'h1' };
  await expect(check({ fields, follow: { get: 'a', carry: ['titel'] } })).rejects.toThrow('did you mean "title"');
  await expect(check({ fields: { a: ['img', 'download', { split: '/' }] } })).rejects.toThrow(
    'put that step before download',
  );
  await expect(check({ ...LIST, pages: { item: { fields, next: 'a' } } })).rejects.toThrow('belong in "continue"');
  await expect(check({ fields, continue: 'a' })).rejects.toThrow('further pages would add nothing');
  await expect(check({ fields, merge: { get: 'a', as: 'itme' }, pages: ITEM })).rejects.toThrow('did you mean "item"');
  await expect(check({ fields, follow: { get: ['a', 'download'] } })).rejects.toThrow('only a field');
});

test('one page alone shows its record so far, and what it would fetch', async () => {
  const rule = { ...LIST, fields: { name: 'a', photo: ['img', 'download'] }, pages: ITEM };
  const { records, links } = await extract(rule, '<li><a href="/a">A</a><img src="/a.png">', { url: 'http://s.test/' });
  expect(withoutUrl(records)).toEqual([{ name: 'A', photo: 'http://s.test/a.png', title: null }]);
  expect(links.map(({ kind, url }) => `${kind} ${url}`)).toEqual([
    'merge http://s.test/a',
    'download http://s.test/a.png',
  ]);
});

test('CSV has the merged columns and _incomplete', async () => {
  const site = await serve({ '/': rowsTo('/gone') });
  const { windrow, read } = folder({ 'r.json': { start: site.url, http: { delay: 0 }, ...LIST, pages: ITEM } });
  const { stderr } = await windrow('run', 'r.json', '-o', 'o.csv');
  expect(read('o.csv')).toBe(`\uFEFFname,title,_url,_incomplete\r\n/gone,,${site.url}/,true\r\n`);
  expect(stderr).toContain('Marked 1 record as _incomplete');
});
