import { setTimeout as sleep } from 'node:timers/promises';
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { deadUrl, linksTo, NOT_FOUND, redirect, serve } from '../support/site.js';
import { causesOf, crawl } from '../support/windrow.js';

const fields = { text: 'p' };
const gapsOf = (requests) => requests.slice(1).map(({ at }, index) => at - requests[index].at);

describe('pacing', () => {
  test('requests to one host keep their distance', async () => {
    const site = await serve(() => '<p>x');
    await crawl({ start: `${site.url}/{1..10}`, http: { delay: 100 } });
    // Every gap is at least half the delay. Only the sum is safe from the jitter of arrival.
    expect(gapsOf(site.requests).reduce((sum, gap) => sum + gap)).toBeGreaterThan(450);
  });

  test.each([0, 2])('a host never has more requests open than concurrency allows, with %i threads', async (threads) => {
    let [open, most] = [0, 0];
    const site = await serve(async () => {
      most = Math.max(most, ++open);
      await sleep(30);
      open--;
      return '<p>x';
    });
    const { records } = await crawl({ start: `${site.url}/{1..40}`, fields, http: { concurrency: 3 } }, { threads });
    expect([most, records.length]).toEqual([3, 40]);
  });

  test('a host that does not answer holds up no other', async () => {
    const { promise: otherIsDone, resolve } = withResolvers();
    const stuck = await serve(() => otherIsDone.then(() => '<p>late'));
    const other = await serve(({ url }) => {
      if (url === '/20') resolve();
      return '<p>x';
    });
    const { records } = await crawl({ start: [`${stuck.url}/{1..5}`, `${other.url}/{1..20}`], fields });
    expect(records).toHaveLength(25);
  });

  test('Crawl-delay and Retry-After are waited out', async () => {
    const polite = await serve(({ url }) => (url === '/robots.txt' ? 'User-agent: windrow\nCrawl-delay: 0.4' : '<p>x'));
    const answers = [{ status: 429, headers: { 'retry-after': '1' } }];
    const busy = await serve(({ url }) => (url === '/robots.txt' ? NOT_FOUND : (answers.pop() ?? '<p>x')));
    const { records } = await crawl({
      start: [`${polite.url}/{1,2}`, `${busy.url}/{1,2}`],
      fields,
      http: { concurrency: 1 },
    });
    expect(records).toHaveLength(4);
    expect(gapsOf(polite.requests)[1]).toBeGreaterThan(300);
    expect(gapsOf(busy.requests)[1]).toBeGreaterThan(990);
  });
});

function withResolvers() {
  let resolve;
  return { promise: new Promise((settle) => (resolve = settle)), resolve };
}

describe('robots.txt', () => {
  test('that keeps failing forbids everything, and says so', async () => {
    const site = await serve({ '/robots.txt': { status: 500 }, '/': '<p>x' });
    const { report } = await crawl({ start: site.url, http: { retries: 1 } });
    expect([site.paths(), causesOf(report.failures), report.status]).toEqual([
      [],
      { 'robots.txt unavailable': 1 },
      'unmet',
    ]);
  });

  test('is followed through redirects, and binds redirect targets too', async () => {
    const site = await serve({
      '/robots.txt': redirect('/rules'),
      '/rules': '\uFEFFUser-agent: *\nDisallow: /no',
      '/': redirect('/no'),
    });
    await crawl({ start: site.url });
    expect(site.paths()).toEqual(['/rules', '/']);
  });

  test('can be turned off', async () => {
    const site = await serve({ '/robots.txt': 'User-agent: *\nDisallow: /', '/': '<p>x' });
    await crawl({ start: site.url, http: { robots: false } });
    expect(site.requests.map(({ url }) => url)).toEqual(['/']);
  });
});

describe('retries and redirects', () => {
  test('passing failures are retried, and lasting ones are not', async () => {
    const answers = [
      { status: 503 },
      (response) => void response.writeHead(200, { 'content-length': 100 }).write('<p>half', () => response.destroy()),
    ];
    const flaky = (_request, response) => {
      const answer = answers.shift() ?? '<p>whole';
      return typeof answer === 'function' ? answer(response) : answer;
    };
    const site = await serve({ '/flaky': flaky, '/broken': { status: 500 }, '/denied': { status: 403 } });
    const { records, report } = await crawl({
      start: `${site.url}/{flaky,broken,denied}`,
      fields,
      http: { retries: 2 },
    });
    expect(records).toMatchObject([{ text: 'whole' }]);
    expect(site.paths().sort()).toEqual([...Array(3).fill('/broken'), '/denied', ...Array(3).fill('/flaky')]);
    expect(causesOf(report.failures)).toEqual({ 'HTTP 500': 1, 'HTTP 403': 1 });
  });

  test.each([
    [302, 'GET', ''],
    [303, 'GET', ''],
    [307, 'POST', 'a=1'],
  ])('after %i a POST goes on as %s', async (status, method, body) => {
    const site = await serve({ '/from': redirect('/to', status), '/to': '<p>x' });
    const { records } = await crawl({ start: { url: `${site.url}/from`, form: { a: 1 } }, fields });
    expect(site.requests.at(-1)).toMatchObject({ url: '/to', method, body });
    expect(records[0]._url).toBe(`${site.url}/to`);
  });

  test('redirect loops fail by name, even between two pages that are both queued', async () => {
    const site = await serve({
      '/self': redirect('/self'),
      '/a': redirect('/b'),
      '/b': redirect('/a'),
      '/odd': redirect('ftp://s.test/'),
    });
    const { report } = await crawl({ start: `${site.url}/{self,a,b,odd}`, http: { redirects: 5 } });
    expect(causesOf(report.failures)).toEqual({ 'too many redirects': 2, 'bad redirect': 1 });
  });

  test('a Location in raw bytes goes back as those bytes', async () => {
    const site = await serve({ '/': redirect('/\xD6\xD0'), '/%D6%D0': '<p>x' });
    expect((await crawl({ start: site.url, fields })).records).toHaveLength(1);
  });
});

test.each([
  ['gzip', gzipSync],
  ['br', brotliCompressSync],
  ['deflate', deflateSync],
  ['deflate', deflateRawSync],
])('a body in %s is read', async (encoding, compress) => {
  const site = await serve({ '/': { headers: { 'content-encoding': encoding }, body: compress('<p>中文') } });
  expect((await crawl({ start: site.url, fields })).records).toMatchObject([{ text: '中文' }]);
});

test('requests carry the user agent, the linking page and credentials from the URL', async () => {
  const site = await serve({ '/': linksTo('/next'), '/next': 'x' });
  await crawl({ start: `http://user:p%40ss@${site.host}/`, follow: 'a' });
  expect(site.requests.at(-1).headers).toMatchObject({
    'user-agent': expect.stringMatching(/^Windrow\/\d/),
    referer: `${site.url}/`,
    authorization: `Basic ${btoa('user:p@ss')}`,
  });
});

test('text from a page cannot add a header', async () => {
  const site = await serve({ '/': '<pre>a\nX-Evil: 中</pre>', '/next': 'x' });
  await crawl({ start: site.url, follow: { get: 'pre', url: '/next', headers: { 'x-token': '${value}' } } });
  const { headers } = site.requests.at(-1);
  expect([Buffer.from(headers['x-token'], 'latin1').toString(), headers['x-evil']]).toEqual([
    'a X-Evil: 中',
    undefined,
  ]);
});

describe.each([0, 2])('with %i threads, a bad page fails by name and the others are kept', (threads) => {
  const pour = (chunk, pause) => async (_request, response) => {
    response.writeHead(200, { 'content-type': 'text/html' });
    while (!response.destroyed) await new Promise((resolve) => response.write(chunk, () => setTimeout(resolve, pause)));
  };
  const formatting = Array.from({ length: 1500 }, (_, n) => `<b id=${n}>`).join('');

  test.each([
    ['an endless body', pour(Buffer.alloc(1 << 20, 'x'), 0), 'too large', '64MB (http.maxBytes)', {}],
    ['a body that drips for ever', pour('x', 20), 'timed out', 'had not ended', { timeout: '1s', retries: 0 }],
    [
      'a huge body',
      (_request, response) => response.writeHead(200, { 'content-length': 1e10 }).flushHeaders(),
      'too large',
      '64MB',
      {},
    ],
    [
      'a compression bomb',
      () => ({ headers: { 'content-encoding': 'gzip' }, body: gzipSync(Buffer.alloc(9e6)) }),
      'too large',
      '1MB',
      { maxBytes: '1MB' },
    ],
    ['deep nesting', '<div>'.repeat(200_000), 'nested too deeply', '2,000', {}],
    ['misnested formatting', `<p>${formatting}${'<p>x'.repeat(5000)}`, 'too many nodes', 'nodes', {}],
    ['a runaway regex', `<p>${'a'.repeat(60)}!`, 'too slow', 'in "text" of rule, at regex: ^(a+)+$', {}],
  ])('%s', async (_kind, bad, cause, words, http) => {
    const site = await serve({ '/1': '<p>a', '/bad': bad, '/2': '<p>aa', '/3': '<p>aaa' });
    const rule = { start: `${site.url}/{1,bad,2,3}`, fields: { text: ['p', 'text', { regex: '^(a+)+$' }] }, http };
    const { records, report } = await crawl(rule, { threads });
    expect(records.map(({ text }) => text).sort()).toEqual(['a', 'aa', 'aaa']);
    expect(report.failures).toEqual([
      { cause, count: 1, samples: [{ url: `${site.url}/bad`, message: expect.stringContaining(words) }] },
    ]);
  });
});

test('an unreachable host fails by name, once asked for each try and not for each page', async () => {
  const site = await serve({ '/': '<p>x' });
  const { records, report } = await crawl({
    start: [`${await deadUrl()}/{1..500}`, site.url],
    fields,
    http: { retries: 1 },
  });
  expect([records.length, causesOf(report.failures), report.pages.retries]).toEqual([
    1,
    { 'connection refused': 500 },
    0,
  ]);
});

test('a runaway regex in the scope fails that link alone', async () => {
  const site = await serve({ '/': linksTo(`/${'a'.repeat(60)}!`, '/b'), '/b': '<p>x' });
  const { records, report } = await crawl({ start: site.url, follow: 'a', fields, scope: { deny: '/(a+)+$' } });
  expect([records.length, causesOf(report.failures), report.status]).toEqual([1, { 'too slow': 1 }, 'unmet']);
});

test('a page that should be JSON and is not fails, and an image is not downloaded', async () => {
  const site = await serve({
    '/api': '<h1>Please log in',
    '/a.png': { headers: { 'content-type': 'image/png' }, body: Buffer.alloc(1e6) },
  });
  const { report } = await crawl({ start: `${site.url}/{api,a.png}`, rows: '$.items', fields: { id: '$.id' } });
  expect([causesOf(report.failures), causesOf(report.skipped), report.pages.bytes]).toEqual([
    { 'not JSON': 1 },
    { 'not a page': 1 },
    0,
  ]);
});
