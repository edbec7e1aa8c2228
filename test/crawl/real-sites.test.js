import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { chromiumPath, corporaDir, hasCorpora } from '../support/environment.js';
import { httpProxy, socksProxy } from '../support/proxies.js';
import { deadUrl, json, linksTo, NOT_FOUND, redirect, serve } from '../support/site.js';
import { causesOf, cliPath, crawl, folder } from '../support/windrow.js';

const fields = { at: 'h1' };
const pageAt = ({ url }) => `<h1>${url}</h1>`;
const places = (records) => records.map(({ at }) => at).sort();

describe('sitemaps and feeds', () => {
  const urlset = (path) =>
    `<urlset><url><loc>${path}</loc><image:image><image:loc>/no.png</image:loc></image:image></url></urlset>`;

  test('an index leads to every kind, however it is compressed', async () => {
    const maps = {
      '/plain.xml': urlset('/1'),
      '/file.xml.gz': { body: gzipSync(urlset('/2')), headers: { 'content-type': 'application/gzip' } },
      '/twice.xml.gz': { body: gzipSync(gzipSync(urlset('/3'))), headers: { 'content-encoding': 'gzip' } },
      '/said.xml.gz': urlset('/4'),
      '/file.xml.br': brotliCompressSync(urlset('/5')),
      '/zlib': deflateSync(urlset('/6')),
      '/lines.txt': ({ headers }) => `\uFEFFhttp://${headers.host}/7\r\n\r\n`,
      '/rss': '<rss><channel><link>/no</link><item><link>/8</link></item></channel></rss>',
      '/atom': '<feed><link href="/no"/><entry><link rel="edit" href="/no"/><link href="/9"/></entry></feed>',
    };
    const entries = ['/index', ...Object.keys(maps)].map((path) => `<sm:sitemap><sm:loc>${path}</sm:loc></sm:sitemap>`);
    const pages = Object.fromEntries([1, 2, 3, 4, 5, 6, 7, 8, 9].map((n) => [`/${n}`, pageAt]));
    const site = await serve({
      ...maps,
      ...pages,
      '/robots.txt': 'Sitemap: /index',
      '/index': `<sm:sitemapindex>${entries.join('')}</sm:sitemapindex>`,
    });
    const { records, report } = await crawl({
      start: { sitemap: `${site.url}/robots.txt`, as: 'item' },
      scope: { depth: 0, allow: '/\\d$' },
      pages: { item: { fields } },
    });
    expect([places(records), report.failures]).toEqual([Object.keys(pages), []]);
  });

  test('a sitemap that fails hides its pages, so the pass is not as expected', async () => {
    const pages = Array.from({ length: 50 }, (_, n) => `<url><loc>/${n}</loc></url>`).join('');
    const site = await serve(
      ({ url }) => ({ '/a': `<urlset>${pages}</urlset>`, '/b': { status: 403 } })[url] ?? pageAt({ url }),
    );
    const { records, report } = await crawl({ start: { sitemap: `${site.url}/{a,b}` }, fields });
    expect([records.length, report.status]).toEqual([50, 'unmet']);
  });

  test('a page that is no sitemap, and a bomb, fail by name', async () => {
    const site = await serve({ '/page': '<html><h1>Not found</h1>', '/bomb': gzipSync(Buffer.alloc(4 << 20, 32)) });
    const { report } = await crawl({ start: { feed: `${site.url}/{page,bomb}` }, http: { maxBytes: '1MB' } });
    expect(causesOf(report.failures)).toEqual({ 'not a sitemap': 1, 'too large': 1 });
  });

  test.skipIf(!hasCorpora).each([
    ['sitemap.ns.xml', 2],
    ['sitemap.badns.xml', 2],
    ['sitemap.index.xml', 15],
    ['sitemap-with-bom.txt', 2],
    ['sitemap.txt.gz', 5],
    ['xmlSitemap.gz', 5],
    ['atom.xml', 1],
  ])('the corpus’s %s lists %i', async (name, count) => {
    const site = await serve({ '/map': readFileSync(join(corporaDir, 'sitemaps', name)) });
    const { stdout } = await folder({ 'r.json': { start: { sitemap: `${site.url}/map` } } }).windrow(
      'try',
      'r.json',
      '--json',
    );
    expect(JSON.parse(stdout).links).toHaveLength(count);
  });
});

test.each([[[]], [[{ regex: '<([^>]*)>; *rel="?next' }]]])('a Link header pages an API, with %j', async (more) => {
  const site = await serve(({ url }) => ({
    body: `[{"n":"${url}"}]`,
    headers: url === '/3' ? {} : { link: `</0>; rel="prev", </${Number(url.slice(1)) + 1}>; rel="next"` },
  }));
  const next = { get: [{ header: 'link' }, ...more] };
  const { records } = await crawl({
    start: `${site.url}/1`,
    rows: '$[*]',
    fields: { at: '$.n' },
    next,
    http: { robots: false },
  });
  expect(places(records)).toEqual(['/1', '/2', '/3']);
});

test('a scroll id that stays the same pages to the end', async () => {
  let sent = 0;
  const site = await serve(() => json({ id: 'same', hits: sent < 4 ? [{ n: `${++sent}` }] : [] }));
  const { records } = await crawl({
    start: site.url,
    rows: '$.hits[*]',
    fields: { at: '$.n' },
    next: { get: '$.id', json: { id: '${value}' } },
    http: { robots: false },
  });
  expect(places(records)).toEqual(['1', '2', '3', '4']);
});

describe('refreshes', () => {
  test.each([
    [{ headers: { refresh: '0;url=/to' } }, '/to'],
    [`<meta http-equiv=Refresh content="3 ; URL='/to'">`, '/to'],
    ['<meta http-equiv=refresh content="0,/to">', '/to'],
    ['<meta http-equiv=refresh content="300; url=/to"><h1>/</h1>', '/'],
    ['<meta http-equiv=refresh content="0"><h1>/</h1>', '/'],
    ['<meta http-equiv=refresh content="1; url=/"><h1>/</h1>', '/'],
    ['<!-- <meta http-equiv=refresh content="0; url=/to"> --><h1>/</h1>', '/'],
  ])('%j ends at %s', async (page, end) => {
    const site = await serve({ '/': page, '/to': pageAt });
    expect(places((await crawl({ start: site.url, fields })).records)).toEqual([end]);
  });
});

describe('politeness', () => {
  test('a host that says 429 is asked more slowly, until nothing is lost', async () => {
    let lastAt = 0;
    const site = await serve((request) => {
      if (request.at - lastAt < 40) return { status: 429 };
      lastAt = request.at;
      return pageAt(request);
    });
    const { records } = await crawl({ start: `${site.url}/{1..20}`, fields, http: { robots: false, concurrency: 4 } });
    expect(records).toHaveLength(20);
    expect(site.requests.length).toBeLessThan(35);
  });

  test('an empty calendar is left, and its pattern named', async () => {
    const site = await serve(({ url }) =>
      url === '/' ? `<h1>Home</h1>${linksTo('/month/1')}` : linksTo(`/month/${Number(url.slice(7)) + 1}`),
    );
    const { report } = await crawl({ start: site.url, fields, follow: 'a', http: { robots: false } });
    expect(report.skipped.map(({ cause }) => cause)).toEqual([
      expect.stringMatching(/trap: 1000 pages in a row like .*\/month\/N/),
    ]);
  });

  test.each([
    ['a return address', (url) => `/login?next=${encodeURIComponent(url)}`],
    ['a parameter with new values', (url) => `${url}${url.includes('?') ? '&' : '?'}t=${url.length}`],
    ['new path segments', (url) => `${url}${url.length}/`],
    ['a letter', (url) => `${url}x`],
  ])('a URL that grows by %s ends', async (_name, grow) => {
    const site = await serve(({ url }) => linksTo(grow(url)));
    const { report } = await crawl({ start: site.url, follow: 'a', http: { robots: false } });
    expect(report.skipped.map(({ cause }) => cause)).toEqual([expect.stringContaining('a crawler trap')]);
    expect(site.paths().length).toBeLessThan(40);
  });

  test('a relative menu on a page that answers for any path ends', async () => {
    const site = await serve(() => linksTo('news/', 'about/', 'shop/', 'help/', 'blog/'));
    const { report } = await crawl({ start: site.url, follow: 'a', http: { robots: false } });
    expect([site.paths().length, report.skipped.length]).toEqual([31, 5]);
  });

  test('a deep site whose pages have one size is no trap', async () => {
    const site = await serve(({ url }) => (url.length < 17 ? linksTo(`${(url.length + 1) / 2}/`) : ''));
    await crawl({ start: site.url, follow: 'a', http: { robots: false } });
    expect(site.paths().at(-1)).toBe('/1/2/3/4/5/6/7/8/');
  });

  test('a list of over 1,000 pages that leads to records is no trap', async () => {
    const site = await serve(({ url }) =>
      url.startsWith('/item')
        ? pageAt({ url })
        : linksTo(`/item${url}`, `/${Math.min(Number(url.slice(1)) + 1, 1010)}`),
    );
    const { records } = await crawl({ start: `${site.url}/1`, fields, follow: 'a', http: { robots: false } });
    expect(records).toHaveLength(1010);
  });

  test('addresses that are merely odd are no trap', async () => {
    const odd = ['/0/0/0/0/0/a', '/s?id=1&id=2&id=3&id=4&id=5'];
    const site = await serve({ '/0/0/0/1': linksTo(...odd) });
    await crawl({ start: `${site.url}/0/0/0/1`, follow: 'a' });
    expect(site.paths().slice(1).sort()).toEqual(odd);
  });
});

test('proxies rotate, and a dead one costs no page', async () => {
  const site = await serve(pageAt);
  const [http, socks] = [await httpProxy({ login: 'me:s3cret@' }), await socksProxy()];
  const proxy = [await deadUrl(), `http://me:\${key}@127.0.0.1:${http.port}`, `socks5://127.0.0.1:${socks.port}`];
  const { records } = await crawl(
    { vars: { key: null }, start: `${site.url}/{1..10}`, fields, http: { proxy, retries: 0 } },
    { vars: { key: 's3cret@' } },
  );
  expect(records).toHaveLength(10);
  expect(Math.min(http.asked.length, socks.asked.length)).toBeGreaterThan(0);
});

test('a retry goes by another proxy', async () => {
  const site = await serve(pageAt);
  const proxy = [(await serve(() => ({ status: 500 }))).url, `http://127.0.0.1:${(await httpProxy()).port}`];
  const { records } = await crawl({ start: `${site.url}/{1..8}`, fields, http: { proxy, retries: 1, robots: false } });
  expect(records).toHaveLength(8);
});

describe('the address guard', () => {
  /** Every name is on loopback, but for one that does not resolve, and so makes the crawl a public one. */
  const lookup = (name, options, done) => {
    if (name === 'absent.test') done(Object.assign(new Error('not found'), { code: 'ENOTFOUND' }));
    else if (options.all) done(null, [{ address: '127.0.0.1', family: 4 }]);
    else done(null, '127.0.0.1', 4);
  };

  async function attempt({ isPublic, hosts = [], ...more }) {
    const inner = await serve(pageAt);
    const named = inner.url.replace('127.0.0.1', 'inner.test');
    const site = await serve({
      '/': `<a href="${named}/followed"></a><i>${inner.url}/merged</i><img src="${named}/file"><a href="/hop"></a><script src="${named}/script"></script>`,
      '/hop': redirect(`${named}/redirected`),
    });
    const start = [site.url, ...(isPublic ? ['http://absent.test/'] : [])];
    const rule = {
      start,
      scope: { hosts: ['*', ...hosts] },
      http: { delay: 0, robots: false },
      follow: 'a',
      fields: { file: ['img', 'download'] },
      merge: { get: ['i', 'text'] },
      ...more,
    };
    const { report } = await crawl(folder({ 'r.json': rule }).path('r.json'), { lookup });
    return { reached: inner.paths().sort(), causes: causesOf(report.failures) };
  }

  test('a public crawl reaches no private address by link, redirect, merge or download', async () => {
    expect(await attempt({ isPublic: true })).toEqual({
      reached: [],
      causes: { 'host not found': 1, 'private address': 4 },
    });
  });

  test('a named host is allowed, and a private crawl is free', async () => {
    expect((await attempt({ isPublic: true, hosts: ['inner.test'] })).reached).toEqual([
      '/file',
      '/followed',
      '/redirected',
    ]);
    expect((await attempt({ isPublic: false })).reached).toHaveLength(4);
  });

  test.skipIf(!chromiumPath)('it holds in the browser', async () => {
    expect((await attempt({ isPublic: true, render: true })).reached).toEqual([]);
    expect((await attempt({ isPublic: true, render: true, hosts: ['inner.test'] })).reached).toContain('/script');
  });
});

describe('render', () => {
  test.skipIf(!chromiumPath)('only the type that asks is rendered, with the crawl’s cookies and headers', async () => {
    const app = `<script>fetch('/data').then((r) => r.json()).then((text) => {
      document.cookie = 'b=2; path=/'; fetch('/denied'); document.body.innerHTML = '<h1>' + text + '</h1><a href="/last"></a>' })</script>`;
    const site = await serve({
      '/': { headers: { 'set-cookie': 'a=1; HttpOnly' }, body: `${linksTo('/app')}<script src="/never"></script>` },
      '/app': app,
      '/data': ({ headers }) => json(JSON.stringify(`${headers.cookie} ${headers['x-key']}`)),
      '/last': ({ headers }) => `<h1>${headers.cookie}</h1>`,
    });
    const rule = {
      start: site.url,
      follow: 'a',
      fields,
      scope: { deny: 'denied' },
      http: { headers: { 'X-Key': 'k' } },
      pages: { app: { match: '/app', render: { waitFor: 'h1' } } },
    };
    expect(places((await crawl(rule)).records)).toEqual(['a=1 k', 'a=1; b=2']);
    expect(site.paths()).toEqual(['/', '/app', '/data', '/last']);
  });

  test.skipIf(!chromiumPath)(
    'routes in the fragment are pages, and an ended session in their data brings a login',
    async () => {
      let [logins, uses] = [0, 0];
      const app = `<script>fetch('/api' + location.hash.slice(1)).then((r) => r.text()).then((text) => { document.body.innerHTML = text })</script>`;
      const site = await serve(({ url }) => {
        if (url === '/login') [logins, uses] = [logins + 1, 1];
        if (!url.startsWith('/api')) return app;
        return uses-- > 0 ? `<h1>${url}</h1><a href="#/b"></a>` : { status: 401 };
      });
      const { records } = await crawl({
        start: `${site.url}/#/a`,
        render: true,
        fields,
        follow: 'a',
        login: { steps: `${site.url}/login` },
        http: { robots: false },
      });
      expect([records, logins]).toEqual([
        [
          { at: '/api/a', _url: `${site.url}/#/a` },
          { at: '/api/b', _url: `${site.url}/#/b` },
        ],
        2,
      ]);
    },
  );

  test.skipIf(!chromiumPath)('a page that a script sends out of scope gives no record', async () => {
    const other = await serve(pageAt);
    const site = await serve({ '/': linksTo('/out'), '/out': `<script>location = '${other.url}/page'</script>` });
    const { records, report } = await crawl({
      start: site.url,
      follow: 'a',
      pages: { out: { match: '/out', render: true, fields } },
    });
    expect([records, causesOf(report.skipped)]).toEqual([[], { 'redirected out of scope (on another host)': 1 }]);
  });

  test('a missing browser is reported before the first request', async () => {
    const site = await serve(() => NOT_FOUND);
    const { start } = folder({ 'r.json': { start: site.url, render: true, fields } });
    const { code, stderr } = await start(process.execPath, [cliPath, 'run', 'r.json'], {
      WINDROW_BROWSER: '/no/such/browser',
    });
    expect([code, site.requests]).toEqual([2, []]);
    expect(stderr).toMatch(/install/i);
  });
});
