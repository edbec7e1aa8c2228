import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { check } from '../../dist/index.js';
import { bytes, json, linksTo, redirect, serve } from '../support/site.js';
import { causesOf, crawl, folder, parseLines } from '../support/windrow.js';

const file = (body, headers) => ({ body, headers: { 'content-type': 'application/octet-stream', ...headers } });
const named = (body, disposition) => file(body, { 'content-disposition': disposition });
const ALL_LINKS = { files: { get: ['a', 'download'], all: true } };

async function harvest(routes, fields = ALL_LINKS, more = {}) {
  const site = await serve(routes);
  const place = folder({
    'r.json': { start: site.url, fields, ...more, http: { delay: 0, robots: false, ...more.http } },
  });
  const { records, report } = await crawl(place.path('r.json'));
  const saved = () =>
    existsSync(place.path('downloads')) ? readdirSync(place.path('downloads'), { recursive: true }).sort() : [];
  return { ...place, site, records, record: records[0], report, saved };
}

describe('names', () => {
  test('case 18: the header names a file, and another of that name does not overwrite it', async () => {
    const disposition = "attachment; filename*=UTF-8''%E6%8A%A5%E5%91%8A.pdf";
    const routes = {
      '/': linksTo('/get?v=1.0&id=9', '/get?id=10'),
      '/get?v=1.0&id=9': named('nine', disposition),
      '/get?id=10': () => sleep(100, named('ten', disposition)),
    };
    const { record, read, path, saved } = await harvest(routes);
    expect(record.files).toEqual(['downloads/报告.pdf', expect.stringMatching(/^downloads\/报告-[\da-f]{8}\.pdf$/)]);
    expect(record.files.map(read)).toEqual(['nine', 'ten']);
    expect((await crawl(path('r.json'))).records[0].files).toEqual(record.files);
    expect(saved()).toHaveLength(2);
  });

  test.each([
    ['/a%20b.tar.gz?x=1.exe', {}, 'a b.tar.gz'],
    ['/%D6%D0%CE%C4.doc', {}, '中文.doc'],
    ['/img.php?id=1', { 'content-type': 'image/jpeg' }, 'img.jpg'],
    ['/dir/', { 'content-type': 'application/pdf' }, 'dir.pdf'],
    ['/x', { 'content-disposition': 'attachment; filename="\xd6\xd0\xce\xc4.rar"' }, '中文.rar'],
    ['/x', { 'content-disposition': 'attachment;filename=\xe4\xb8\xad \xe6\x96\x87.txt' }, '中 文.txt'],
    ['/x', { 'content-disposition': 'filename=%E4%B8%AD.txt' }, '中.txt'],
    ['/x', { 'content-disposition': 'attachment; filename="../../.bashrc"' }, 'file.bashrc'],
    ['/..%2F..%5Cup.txt', {}, 'up.txt'],
    ['/con.txt', {}, '_con.txt'],
    ['/a:b*c.txt', {}, 'a_b_c.txt'],
    [`/${'%E9%95%BF'.repeat(100)}.txt`, {}, `${'长'.repeat(66)}.txt`],
  ])('%s with %j', async (url, headers, name) => {
    const { record, saved } = await harvest({ '/': `<meta charset=gbk>${linksTo(url)}`, [url]: file('x', headers) });
    expect([record.files, saved()]).toEqual([[`downloads/${name}`], [name]]);
  });

  test('dir and name are templates, which no page can lead astray', async () => {
    const get = (options) => ['a', { download: options }];
    const fields = {
      title: 'h1',
      a: get({ dir: 'by/${title}', name: '${title}' }),
      b: get({ name: '${stem}-1.${ext}' }),
      c: get({ name: 'fixed.bin' }),
    };
    const { record, read } = await harvest(
      { '/': `<h1>../v1.x</h1>${linksTo('/go')}`, '/go': redirect('/real.pdf'), '/real.pdf': file('x') },
      fields,
    );
    expect([record.a, record.b, record.c]).toEqual([
      'by/_v1.x/_v1.x.pdf',
      'downloads/real-1.pdf',
      'downloads/fixed.bin',
    ]);
    expect(read(record.a)).toBe('x');
    for (const dir of ['../out', '/tmp', '.git/hooks'])
      await expect(check({ fields: { a: get({ dir }) } })).rejects.toThrow("inside the rule's folder");
  });

  test('a link in the folder does not lead out', async () => {
    const site = await serve({ '/': linksTo('/a.txt'), '/a.txt': file('x') });
    const [outside, place] = [
      folder(),
      folder({ 'r.json': { start: site.url, fields: ALL_LINKS, http: { delay: 0 } } }),
    ];
    symlinkSync(outside.dir, place.path('downloads'));
    const { report } = await crawl(place.path('r.json'));
    expect([readdirSync(outside.dir), causesOf(report.failures)]).toEqual([[], { 'cannot write': 1 }]);
  });
});

describe('HTML', () => {
  const page =
    '<div id=t><p>Hi <a href="/more">there</a></p><img src="/blank.gif" data-src="/a (1).png" srcset="/x.png 2x" alt="A">' +
    '<picture><source srcset="/b.webp"><img srcset="/s.png 100w, /w_9,h_9/b%23.png 900w"></picture><noscript><img src="/c.png"></noscript><img src="/gone.png"></div>';
  const routes = ({ url }) => (url === '/' ? page : url === '/gone.png' ? { status: 404 } : file(url));

  test('images are saved, lazy ones too, and the HTML points at them', async () => {
    const { record, site, saved } = await harvest(routes, {
      html: ['#t', 'download'],
      md: ['#t', 'download', { remove: 'p, picture' }, 'markdown'],
    });
    expect(record.html).toBe(
      `<p>Hi <a href="${site.url}/more">there</a></p><img src="downloads/a%20%281%29.png" alt="A"><picture><img src="downloads/b%23.png"></picture><img src="downloads/c.png"><img src="${site.url}/gone.png">`,
    );
    expect(record.md).toBe(`![A](downloads/a%20%281%29.png)![](downloads/c.png)![](${site.url}/gone.png)`);
    expect([saved(), record._incomplete, site.paths().length]).toEqual([['a (1).png', 'b#.png', 'c.png'], true, 5]);
    expect(site.requests[1].headers.referer).toBe(`${site.url}/`);
  });

  test('in JSON, and in fields that are carried or gathered', async () => {
    const pages = { item: { fields: { body: { get: ['$.html', 'download'], join: '' } }, continue: '$.next' } };
    const { record } = await harvest(
      {
        '/': '<img src="/cover.png"><a href="/1">',
        '/1': json({ html: '<img src="/1.png">', next: '/2' }),
        '/2': json({ html: '<img src="/2.png">' }),
        '/cover.png': file('c'),
        '/1.png': file('1'),
        '/2.png': file('2'),
      },
      { cover: ['img', 'download'] },
      { table: false, follow: { get: 'a', as: 'item', carry: 'cover' }, pages },
    );
    expect(record).toMatchObject({
      cover: 'downloads/cover.png',
      body: '<img src="downloads/1.png"><img src="downloads/2.png">',
    });
  });
});

describe('trouble', () => {
  const CONTENT = randomBytes(300_000);
  /** Sends at most `most` bytes of a range, and then drops the connection or stalls. */
  const ranged =
    ({ most, etag = () => '"1"', content = () => CONTENT, stalls }) =>
    ({ headers }, response) => {
      const from = headers['if-range'] === etag() ? Number(/\d+/.exec(headers.range)) : 0;
      const whole = content();
      const range = from > 0 ? { 'content-range': `bytes ${from}-${whole.length - 1}/${whole.length}` } : {};
      response.writeHead(from > 0 ? 206 : 200, { etag: etag(), 'content-length': whole.length - from, ...range });
      if (whole.length - from <= most) response.end(whole.subarray(from));
      else
        response.write(whole.subarray(from, from + most), () =>
          stalls ? stalls() : setTimeout(() => response.destroy(), 50),
        );
    };

  test('case 17: a file over the cap or cut short is a failure, and never takes its name', async () => {
    const cut = (_request, response) =>
      void response.writeHead(200, { 'content-length': 1000 }).write(Buffer.alloc(400), () => response.destroy());
    const unannounced = (_request, response) => void response.write(Buffer.alloc(12 << 20), () => response.end());
    const routes = {
      '/': linksTo('/big.bin', '/chunked.bin', '/cut.bin'),
      '/big.bin': file(Buffer.alloc(12 << 20), { 'content-length': 12 << 20 }),
      '/chunked.bin': unannounced,
      '/cut.bin': cut,
    };
    const { record, report, saved, site } = await harvest(routes, ALL_LINKS, {
      http: { maxBytes: '10MB', retries: 1 },
    });
    expect(causesOf(report.failures)).toEqual({ 'too large': 2, 'connection closed': 1 });
    expect(site.paths().filter((path) => path === '/cut.bin')).toHaveLength(2);
    expect([saved(), record._incomplete, record.files.filter(Boolean)]).toEqual([[], true, []]);
  });

  test('a file goes on from where it broke, for as long as it advances', async () => {
    const { record, path, site } = await harvest(
      { '/': linksTo('/f.bin'), '/f.bin': ranged({ most: 100_000 }) },
      ALL_LINKS,
      { http: { retries: 1 } },
    );
    expect(readFileSync(path(record.files[0])).equals(CONTENT)).toBe(true);
    expect(site.requests.slice(1).map(({ headers }) => headers.range)).toEqual([
      undefined,
      'bytes=100000-',
      'bytes=200000-',
    ]);
  });

  test('a file that has changed meanwhile is fetched afresh', async () => {
    let asked = 0;
    const route = ranged({
      most: 100_000,
      etag: () => `"${asked}"`,
      content: () => (asked === 1 ? CONTENT : bytes('new')),
    });
    const { record, read } = await harvest({
      '/': linksTo('/f.bin'),
      '/f.bin': (...exchange) => ++asked && route(...exchange),
    });
    expect(read(record.files[0])).toBe('new');
  });

  test('a file goes on after a kill', async () => {
    let first;
    const stalls = () => setTimeout(() => first.child.kill('SIGKILL'), 400);
    const site = await serve({ '/': linksTo('/f.bin'), '/f.bin': ranged({ most: 200_000, stalls }) });
    const { windrow, path } = folder({ 'r.json': { start: site.url, fields: ALL_LINKS, http: { delay: 0 } } });
    first = windrow('run', 'r.json');
    await first;
    expect(existsSync(path('downloads/f.bin'))).toBe(false);
    expect(parseLines((await windrow('run', 'r.json')).stdout).map(({ files }) => files)).toEqual([
      ['downloads/f.bin'],
    ]);
    expect(readFileSync(path('downloads/f.bin')).equals(CONTENT)).toBe(true);
    expect([site.requests.at(-1).headers.range, readdirSync(path('downloads'))]).toEqual(['bytes=200000-', ['f.bin']]);
  });

  test('a home page that comes in place of an image is a failure', async () => {
    const { record, report, saved } = await harvest(
      { '/': '<img src="/i?1">', '/i?1': redirect('/home'), '/home': '<!doctype html><h1>Home' },
      { at: ['pageUrl'], photo: ['img', 'download'] },
    );
    expect([record._incomplete, causesOf(report.failures), saved()]).toEqual([true, { 'not the file': 1 }, []]);
  });

  test('a ban page is not saved as the file', async () => {
    let asked = 0;
    const http = { blocked: { when: '.captcha', pause: 10 } };
    const { record, read, saved } = await harvest(
      { '/': linksTo('/f.pdf'), '/f.pdf': () => (asked++ ? file('pdf') : '<div class=captcha>') },
      ALL_LINKS,
      { http },
    );
    expect([read(record.files[0]), saved()]).toEqual(['pdf', ['f.pdf']]);
  });
});
