// Faults that other crawlers have shipped.
import { describe, expect, test } from 'vitest';
import { extract } from '../dist/index.js';
import { bytes, json, linksTo, NOT_FOUND, redirect, serve } from './support/site.js';
import { causesOf, cliPath, crawl, folder, parseLines, valueOn, withoutUrl } from './support/windrow.js';

describe('URL resolution and identity', () => {
  const followed = async (routes, start, follow = 'a') => {
    const site = await serve(routes);
    await crawl({ start: site.url + start, follow });
    return site.paths().slice(1);
  };

  test('case 1: a relative <base>', async () => {
    expect(await followed({ '/a/b/c.html': '<base href="../lib/"><a href="p.html">' }, '/a/b/c.html')).toEqual([
      '/a/lib/p.html',
    ]);
  });

  test('case 2: whitespace in href', async () => {
    expect(await followed({ '/': '<a href=" \n/ne\tws/1.html ">' }, '/')).toEqual(['/news/1.html']);
  });

  test('case 3: links resolve against the address after a redirect', async () => {
    const routes = { '/go': redirect('/v2/guide/'), '/v2/guide/': linksTo('../api/') };
    expect(await followed(routes, '/go')).toEqual(['/v2/guide/', '/v2/api/']);
  });

  test('case 4: a URL is sent as written, and normalised only to know repeats', async () => {
    const page = linksTo('/i.php?/topic/7/&flag&b=2&a=1', '/i.php?/topic/7/&a=1&b=2&flag#top');
    expect(await followed({ '/': page }, '/')).toEqual(['/i.php?/topic/7/&flag&b=2&a=1']);
  });

  test.each([
    ['a selector', 'a'],
    ['a regex', { get: [{ regex: 'href="(.*?)"' }] }],
    ['markers', { get: [{ between: ['href="', '"'] }] }],
  ])('case 5: entities in an href taken by %s', async (_how, follow) => {
    const routes = { '/': '<a href="/l?id=1&amp;p=2&copy=3&times=4">' };
    expect(await followed(routes, '/', follow)).toEqual(['/l?id=1&p=2&copy=3&times=4']);
  });

  test('case 6: the body of a POST is part of its identity', async () => {
    const site = await serve({ '/list': 'ok' });
    await crawl({ start: [1, 2, 1].map((page) => ({ url: `${site.url}/list`, form: { page } })) });
    const posts = site.requests.filter(({ method }) => method === 'POST');
    expect(posts.map(({ body }) => body).sort()).toEqual(['page=1', 'page=2']);
  });
});

describe('character sets', () => {
  const textOf = async (body, type) => {
    const site = await serve({ '/': { headers: { 'content-type': type }, body: bytes(body) } });
    return (await crawl({ start: site.url, fields: { text: 'p' } })).records[0].text;
  };

  test('case 7: the path in UTF-8, the query in the charset of the page', async () => {
    const site = await serve({ '/': bytes('<meta charset=gbk><a href="/<D0 C2 CE C5>?q=<D6 D0 CE C4>&e=&#128512;">') });
    await crawl({ start: site.url, follow: 'a' });
    expect(site.paths()[1]).toBe('/%E6%96%B0%E9%97%BB?q=%D6%D0%CE%C4&e=%26%23128512%3B');
  });

  test('case 8: gb2312 is read as GB18030', async () => {
    expect(await textOf('<p><E9 46 95 32 82 36>', 'text/html; charset=gb2312')).toBe('镕𠀀');
  });

  test.each(['<meta charset="Shift_JIS">', '<meta http-equiv="Content-Type" content="text/html; charset=Shift_JIS">'])(
    'case 9: a charset declared only by %s',
    async (meta) => {
      expect(await textOf(`${meta}<p><87 40 95 5C>`, 'text/html')).toBe('①表');
    },
  );
});

describe('robots.txt', () => {
  test('case 19: wildcards, queries and Allow', async () => {
    const site = await serve({
      '/robots.txt': 'User-agent: *\nDisallow: /d/\nAllow: /d/pub/\nDisallow: /*sort=\nDisallow: /*.zip$',
      '/': linksTo('/d/pub/a', '/a.zip.html', '/d/b', '/?sort=1', '/a.zip'),
    });
    const { report } = await crawl({ start: site.url, follow: 'a' });
    expect(site.paths().sort()).toEqual(['/', '/a.zip.html', '/d/pub/a']);
    expect(causesOf(report.skipped)).toEqual({ 'forbidden by robots.txt': 3 });
  });

  test('case 20: a failing robots.txt is not permission, and a missing one is', async () => {
    const answers = [{ status: 503 }, 'User-agent: *\nDisallow: /x'];
    const first = await serve({ '/robots.txt': () => answers.shift(), '/x': 'x', '/y': 'y' });
    const second = await serve({ '/x': 'x' });
    await crawl({ start: [`${first.url}/x`, `${first.url}/y`, `${second.url}/x`] });
    expect(first.requests.map(({ url }) => url)).toEqual(['/robots.txt', '/robots.txt', '/y']);
    expect(second.paths()).toEqual(['/x']);
  });
});

describe('extraction', () => {
  test('case 22: an implied tbody is there, and its absence from a selector is explained', async () => {
    const page = '<table><tr><td>7</td></tr></table>';
    expect(await valueOn(page, '//table/tbody/tr/td')).toBe('7');
    const { windrow } = folder({ 'page.html': page, 'rule.yaml': 'fields: { a: //table/tr/td, b: table > tr > td }' });
    const { stderr } = await windrow('try', 'rule.yaml', 'page.html');
    expect(stderr).toContain('write //table/tbody/tr/td');
    expect(stderr).toContain('write table > tbody > tr > td');
  });

  test('case 23: XPath names ignore case in HTML, and keep it in XML', async () => {
    const xml = { contentType: 'application/xml' };
    expect(await valueOn('<P>x</P>', '//p')).toBe('x');
    expect(await valueOn('<r Key="1"/>', '//r/@Key', xml)).toBe('1');
    expect(await valueOn('<r Key="1"/>', '//r/@key', xml)).toBeNull();
  });

  test('case 24: text keeps its blocks apart and leaves scripts out', async () => {
    const page = '<div><p>a</p><p>b<br>c<b>d</b></p><script>z()</script></div>';
    expect(await valueOn(page, 'div')).toBe('a\nb\ncd');
    expect(await valueOn(page, 'script')).toBe('z()');
  });

  test('case 25: fields on the row itself and beside it', async () => {
    const rule = { rows: 'dt', fields: { id: ':scope::attr(id)', value: '+ dd' } };
    const { records } = await extract(rule, '<dl><dt id="1">A</dt><dd>5</dd><dt id="2">B</dt></dl>');
    expect(withoutUrl(records)).toEqual([
      { id: '1', value: '5' },
      { id: '2', value: null },
    ]);
  });

  test('case 26: long ids keep their digits in links, bodies, keys and exports', async () => {
    const ids = ['9007199254740993', '9007199254740992'];
    const site = await serve(({ url }) => (url === '/' ? json(`[{"id":${ids[0]}},{"id":${ids[1]}}]`) : NOT_FOUND));
    const follow = [{ url: '/item/${id}' }, { get: '$.id', url: '/stock', json: { id: '${value}' } }];
    const rule = { start: site.url, http: { delay: 0 }, rows: '$[*]', fields: { id: '$.id' }, key: 'id', follow };
    const { windrow, read } = folder({ 'rule.json': rule });
    await windrow('run', 'rule.json', '-o', 'out.jsonl', '-o', 'out.csv');
    expect(parseLines(read('out.jsonl')).map(({ id }) => id)).toEqual(ids);
    for (const id of ids) {
      expect(read('out.csv')).toContain(`\r\n${id},`);
      expect(site.paths()).toContain(`/item/${id}`);
      expect(site.requests.map(({ body }) => body)).toContain(`{"id":${id}}`);
    }
  });
});

test('case 27: a last page that repeats for ever', async () => {
  const site = await serve(({ url }) => {
    const page = Number(url.split('=')[1]);
    const rows = [1, 2].map((row) => `<li>${Math.min(page, 3)}.${row}</li>`).join('');
    return page ? `<p>${performance.now()}</p><ul>${rows}</ul><a href="?p=${page + 1}">next</a>` : NOT_FOUND;
  });
  const { records, report } = await crawl({
    start: `${site.url}/?p=1`,
    rows: 'li',
    fields: { row: ':scope' },
    next: 'a',
  });
  expect(records.map(({ row }) => row)).toEqual(['1.1', '1.2', '2.1', '2.2', '3.1', '3.2']);
  expect(site.paths().at(-1)).toBe('/?p=4');
  expect(report.listEnds).toMatchObject([
    { cause: 'the page had no new row or link', samples: [{ url: `${site.url}/?p=4` }] },
  ]);
});

test.each([
  ['selectors', { title: 'title', link: [{ css: 'a' }, 'url'] }],
  ['regexes and markers', { title: [{ regex: '<title>(.*?)<' }], link: [{ between: ['href="', '"'] }] }],
])('case 37: short values taken by %s do not keep their pages in memory', async (_how, fields) => {
  const filler = `<p>${'word '.repeat(200)}</p>`.repeat(1000);
  const site = await serve(
    ({ url }) => `<title>${url.padEnd(40, '.')}</title><a href="/a/long/enough/link${url}">x</a>${filler}`,
  );
  // The program keeps every record, and extracts on its own thread, where nothing copies the strings for it.
  const program = `
    import { createExtractor } from ${JSON.stringify(new URL('../dist/index.js', import.meta.url))};
    const extractor = await createExtractor({ fields: ${JSON.stringify(fields)} });
    const kept = [];
    for (let n = 0; n < 500; n++) kept.push(await extractor.extractUrl('${site.url}/' + n));
    globalThis.gc();
    console.log(kept.length, process.memoryUsage().heapUsed + process.memoryUsage().external);`;
  const rule = { start: `${site.url}/{1..500}`, http: { delay: 0, robots: false }, fields };
  const { start } = folder({ 'keep.mjs': program, 'rule.json': rule });
  const [count, held] = (await start(process.execPath, ['--max-old-space-size=200', '--expose-gc', 'keep.mjs'])).stdout
    .split(' ')
    .map(Number);
  expect(count).toBe(500);
  expect(held).toBeLessThan(150e6);
  const { code, stdout } = await start(process.execPath, ['--max-old-space-size=200', cliPath, 'run', 'rule.json']);
  expect([code, parseLines(stdout).length]).toEqual([0, 500]);
});

describe('forms, redirects, cookies and transport', () => {
  const submitted = async (form, values) => {
    const site = await serve({ '/': form, '/s': '' });
    await crawl({ start: site.url, follow: { get: 'form', form: values } });
    return site.requests.at(-1);
  };

  test('case 10: Big5 is encoded as browsers do it', async () => {
    const { url } = await submitted('<meta charset=big5><form action=/s><input name=q></form>', { q: '十起' });
    expect(url).toBe('/s?q=%A4Q%B0_');
  });

  test('case 11: a form is sent in the charset of its page, or the one that it asks for', async () => {
    const form = (more) => `<meta charset=gbk><form method=post action=/s ${more}><input name=user></form>`;
    expect((await submitted(form(''), { user: '张三' })).body).toBe('user=%D5%C5%C8%FD');
    expect((await submitted(form('accept-charset=utf-8'), { user: '张三' })).body).toBe('user=%E5%BC%A0%E4%B8%89');
  });

  test('case 12: a cookie that is set on a redirect is kept', async () => {
    const site = await serve({
      '/login': { status: 302, headers: { location: '/me', 'set-cookie': 'sid=1' } },
      '/me': '',
    });
    await crawl({ start: { url: `${site.url}/login`, form: { a: 1 } } });
    expect(site.requests.at(-1)).toMatchObject({ url: '/me', method: 'GET', body: '', headers: { cookie: 'sid=1' } });
  });

  test('case 13: a start may redirect to www, but an inner link may not leave the scope', async () => {
    const site = await serve(({ url, headers: { host } }) => {
      if (host.startsWith('s.test') && url === '/') return redirect(`http://www.${host}/`);
      if (url === '/out') return redirect(`http://${host.replace('www.s', 'other')}/page`);
      return url === '/' ? linksTo('/a', '/out') : `<h1>${url}</h1>`;
    });
    const lookup = (_name, { all }, done) =>
      all ? done(null, [{ address: '127.0.0.1', family: 4 }]) : done(null, '127.0.0.1', 4);
    const { records, report } = await crawl(
      { start: site.url.replace('127.0.0.1', 's.test'), follow: 'a', fields: { at: 'h1' } },
      { lookup },
    );
    expect(withoutUrl(records)).toEqual([{ at: '/a' }]);
    expect(causesOf(report.skipped)).toEqual({ 'redirected out of scope (on another host)': 1 });
  });

  test('case 14: a pasted Cookie header joins the jar', async () => {
    const site = await serve({ '/': { headers: { 'set-cookie': 'b=2' }, body: linksTo('/2') }, '/2': '' });
    await crawl({ start: site.url, follow: 'a', http: { headers: { Cookie: 'a=1' }, robots: false } });
    expect(site.requests.map(({ headers }) => headers.cookie)).toEqual(['a=1', 'a=1; b=2']);
  });

  test('case 15: a refresh counts unless it is in <noscript>, and uses the base', async () => {
    const site = await serve({
      '/a': '<noscript><meta http-equiv=refresh content="0;url=/nojs"></noscript><h1>Article</h1>',
      '/b': '<base href="/n/"><meta http-equiv=refresh content="0;url=t.html"><h1>Wait</h1>',
      '/n/t.html': '<h1>Target</h1>',
    });
    const { records } = await crawl({ start: `${site.url}/{a,b}`, fields: { title: 'h1' } });
    expect(records.map(({ title }) => title).sort()).toEqual(['Article', 'Target']);
  });

  test.each([
    [429, () => '3'],
    [503, () => new Date(Date.now() + 4_000).toUTCString()],
  ])('case 16: Retry-After with %i holds that host alone', async (status, retryAfter) => {
    const site = await serve(({ at }) =>
      at < site.requests[0].at + 3_000 ? { status, headers: { 'retry-after': retryAfter() } } : '<h1>A</h1>',
    );
    const other = await serve(() => '<h1>B</h1>');
    const { records } = await crawl({
      start: [`${site.url}/{1,2}`, `${other.url}/{1..5}`],
      fields: { title: 'h1' },
      http: { robots: false, concurrency: 1 },
    });
    expect(records.map(({ title }) => title).join('')).toBe('BBBBBAA');
    expect(site.requests).toHaveLength(3);
  });

  test('case 21: an untidy sitemap', async () => {
    const site = await serve(({ url, headers: { host } }) =>
      url === '/map'
        ? `\n<?xml version="1.0"?>\n<urlset><url><loc>\n    http://${host}/a\n  </loc></url><url><loc><![CDATA[http://${host}/b?x=1&y=2]]></loc></url></urlset>`
        : '',
    );
    await crawl({ start: { sitemap: `${site.url}/map` } });
    expect(site.paths().sort()).toEqual(['/a', '/b?x=1&y=2', '/map']);
  });

  test('case 28: URLs that grow end, with their pattern named, and a long list does not', async () => {
    const trap = await serve(({ url }) => (url === '/robots.txt' ? NOT_FOUND : linksTo('more/', `${url}&k=`)));
    const { report } = await crawl({ start: trap.url, follow: 'a' });
    expect(report.skipped.map(({ cause }) => cause).sort()).toEqual([
      'a crawler trap: the URL keeps gaining "k="',
      'a crawler trap: the URL keeps gaining "more"',
    ]);
    expect(trap.paths().length).toBeLessThan(50);

    const list = await serve(({ url }) => linksTo(`/list?page=${Math.min(Number(url.slice(11)) + 1, 500)}`));
    await crawl({ start: `${list.url}/list?page=1`, follow: 'a', fields: { title: 'h1' }, http: { robots: false } });
    expect(list.paths()).toHaveLength(500);
  });
});
