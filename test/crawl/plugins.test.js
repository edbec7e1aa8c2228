import { describe, expect, test } from 'vitest';
import { check, createExtractor } from '../../dist/index.js';
import { bytes, linksTo, redirect, serve } from '../support/site.js';
import { causesOf, crawl, folder, parseLines, withoutUrl } from '../support/windrow.js';

/** `plugins` maps file names to their source, or is the source of one plugin's default export. */
function project(rule, plugins) {
  const files = typeof plugins === 'string' ? { 'p.mjs': `export default ${plugins}` } : plugins;
  const place = folder({
    'job.json': {
      ...rule,
      plugins: rule.plugins ?? Object.keys(files),
      http: { delay: 0, robots: false, ...rule.http },
    },
    ...files,
  });
  return { ...place, rule: place.path('job.json') };
}

test.each([0, 1])('requests have their roles and their job (threads: %i)', async (threads) => {
  const site = await serve({
    '/': linksTo('/list'),
    '/list': '<li><a href="/item"></a></li><b><a href="/list2"></a></b>',
    '/item': '<p>1</p><a href="/item2"></a>',
  });
  const pages = {
    list: { rows: 'li', follow: { get: 'a', as: 'item' }, next: 'b a' },
    item: { fields: { body: { get: 'p', join: '' } }, continue: 'a', merge: { url: '/side', as: 'side' } },
    side: { fields: { more: 'p' } },
  };
  const plugin = `{ beforeRequest(request) { request.headers['X-Role'] = request.role + ' ' + request.job.name + ' ' + request.job.id.length; } }`;
  await crawl(project({ start: site.url, follow: { get: 'a', as: 'list' }, pages }, plugin).rule, { threads });
  expect(Object.fromEntries(site.requests.map(({ url, headers }) => [url, headers['x-role']]))).toEqual({
    '/': 'start job 12',
    '/list': 'list job 12',
    '/list2': 'list-next job 12',
    '/item': 'content job 12',
    '/item2': 'content-next job 12',
    '/side': 'related job 12',
  });
});

test('beforeRequest changes all of a request, in list order', async () => {
  const site = await serve(() => bytes('<meta charset=utf-8><h1><D6 D0></h1>'));
  const { rule } = project(
    { start: `${site.url}/a`, fields: { title: 'h1' }, http: { cookies: 'a=1' } },
    {
      'first.js': `export default { async beforeRequest(r) { r.url += '?q=中'; r.charset = 'gbk'; r.headers.cookie += '; b=2'; } }`,
      'second.cjs': `module.exports = { beforeRequest: (r) => ({ ...r, method: 'post', body: 'k=文&' + r.charset }) }`,
    },
  );
  const { records } = await crawl(rule);
  expect(site.requests).toMatchObject([
    { url: '/a?q=%D6%D0', method: 'POST', body: 'k=\xce\xc4&gbk', headers: { cookie: 'a=1; b=2' } },
  ]);
  expect(records).toEqual([{ title: '中', _url: `${site.url}/a` }]);
});

test('afterResponse reads the response and changes its text; findLinks adds links', async () => {
  const site = await serve({
    '/go': redirect('/dir/a'),
    '/dir/a': { headers: { 'content-type': 'text/html; charset=gbk', 'x-a': '1' }, body: bytes('go("b?q=<D6 D0>")') },
    '/dir/b?q=%D6%D0': '',
  });
  const plugin = `{
    afterResponse(r) { if (r.text) r.text += '<h1>' + [r.url, r.finalUrl, r.status, r.headers['x-a'], r.charset, r.request.method, r.role].join(' ') + '</h1>'; },
    findLinks: (r) => [...r.text.matchAll(/go\\("(.*?)"/g)].map((match) => match[1]),
  }`;
  const { records } = await crawl(project({ start: `${site.url}/go`, fields: { seen: 'h1' } }, plugin).rule);
  expect(records.map(({ seen }) => seen)).toEqual([`${site.url}/go ${site.url}/dir/a 200 1 gbk GET start`]);
  expect(site.paths().at(-1)).toBe('/dir/b?q=%D6%D0');
});

test('processRecord sees whole records, may drop them or give their key, and its fields reach CSV', async () => {
  const site = await serve({
    '/': '<title>List</title><li><a href=/a>a</a><li><a href=/b>b</a><li><a>c</a>',
    '/a': '<h1>A</h1>',
    '/b': '<h1>B</h1>',
  });
  const plugin = `{ async processRecord(record, response) {
    if (record.title === 'B') return null;
    record.id = record.name + (record.title ?? '');
    record.from = /<title>(\\w+)/.exec(response.text)[1];
  } }`;
  const rule = {
    start: site.url,
    rows: 'li',
    fields: { name: 'a', id: 'i' },
    key: 'id',
    merge: { get: 'a', as: 'item' },
    pages: { item: { fields: { title: 'h1' } } },
  };
  const { windrow, read } = project(rule, plugin);
  const { stderr } = await windrow('run', 'job.json', '-o', 'o.csv');
  expect(read('o.csv')).toBe(
    `\uFEFFname,id,title,from,_url,_incomplete\r\nc,c,,List,${site.url}/,\r\na,aA,A,List,${site.url}/,\r\n`,
  );
  expect(stderr).toContain('Plugins dropped 1 record');
});

test('beforeDownload moves, renames, replaces and cancels', async () => {
  const site = await serve(({ url }) => {
    if (url === '/') return '<div><img src=/thumb.png><img src=/advert.png><img src=/moved.png></div>';
    return url === '/moved.png' ? redirect('/real.png') : { body: url, headers: { 'content-type': 'image/png' } };
  });
  const plugin = `{ beforeDownload(request, file) {
    request.headers.referer = [file.field, file.pageUrl, file.recordId].join(' ');
    file.cancel = file.url.includes('advert');
    file.url = file.url.replace('thumb', 'full');
    file.path = 'kept/' + file.finalUrl.split('/').pop();
    file.replaceWith = 'https://cdn.example/' + file.path;
  } }`;
  const { rule, read } = project({ start: site.url, fields: { body: ['div', 'download'] } }, plugin);
  const { records } = await crawl(rule);
  expect(withoutUrl(records)).toEqual([
    {
      body: `<img src="https://cdn.example/kept/thumb.png"><img src="${site.url}/advert.png"><img src="https://cdn.example/kept/real.png">`,
    },
  ]);
  expect([read('kept/thumb.png'), read('kept/real.png')]).toEqual(['/full.png', '/real.png']);
  expect(site.paths()).not.toContain('/advert.png');
  expect(site.requests.at(-1).headers.referer).toBe(`body ${site.url}/ 1`);
});

test('steps in TypeScript, async or not, with imports of their own', async () => {
  const site = await serve({ '/': '<li>a,b<li>c' });
  const plugins = {
    'steps.ts': `import { Mark } from './mark.js';
      export default { steps: { pieces: (text: string, by: string) => text.split(by), slowly: async (text: string) => text + Mark.Done } };`,
    'mark.ts': `export enum Mark { Done = '!' }`,
  };
  const fields = { all: { get: [{ pieces: ',' }, 'slowly', 'slowly'], all: true } };
  const { windrow, rule } = project({ start: site.url, rows: 'li', fields, plugins: 'steps.ts' }, plugins);
  const expected = [{ all: ['a!!', 'b!!'] }, { all: ['c!!'] }];
  expect(withoutUrl(parseLines((await windrow('run', 'job.json', '--threads', '1')).stdout))).toEqual(expected);
  const extractor = await createExtractor(rule);
  expect(withoutUrl((await extractor.extractAsync('<li>a,b<li>c')).records)).toEqual(expected);
  expect(extractor.extract('<li>a').failures[0].message).toContain('use extractAsync');
});

describe('a faulty plugin fails one page, by name', () => {
  test.each([
    ['beforeRequest', `throw new Error('no luck')`, 'no luck'],
    ['beforeRequest', `it.url = 'file:///etc/hosts'`, 'is not a URL'],
    ['beforeRequest', `it.headers['a b'] = '1'`, 'the name of a header'],
    ['beforeRequest', `it.role = 'list'`, 'read only'],
    ['beforeRequest', 'return 42', 'not 42'],
    ['beforeRequest', 'return new Promise(() => {})', 'had not finished'],
    ['afterResponse', 'it.text = null', 'must be text'],
    ['afterResponse', `throw 'a string'`, 'a string'],
    ['findLinks', 'return [1]', 'a link must be'],
    ['processRecord', `return 'yes'`, 'must give a record'],
    ['processRecord', 'it.self = it', 'circular'],
    ['processRecord', 'it.tags = new Set()', '"tags" is a Set'],
  ])('%s: %s', async (hook, fault, message) => {
    const site = await serve(({ url }) => `<h1>${url}</h1>`);
    const plugin = `{ ${hook}(it) { if ((it.url ?? it._url).endsWith('bad')) { ${fault}; } } }`;
    const { records, report } = await crawl(
      project({ start: `${site.url}/{bad,good}`, fields: { at: 'h1' }, http: { timeout: 500 } }, plugin).rule,
    );
    expect([records.map(({ at }) => at), causesOf(report.failures)]).toEqual([['/good'], { 'plugin failed': 1 }]);
    expect(report.failures[0].samples[0].message).toMatch(new RegExp(`^p.mjs, in ${hook}: .*${message}`, 's'));
  });

  test('in a step, a download or a merged record', async () => {
    const site = await serve(({ url }) => (url.endsWith('png') ? 'PNG' : `<h1>${url}</h1><img src="${url}.png">`));
    const plugin = `{
      steps: { async check(text) { if (text === '/1') throw new Error('step'); return text; } },
      beforeDownload(request, file) { if (file.url.includes('/2.')) file.path = '../out.png'; },
      processRecord(record) { if (record.at === '/3') throw new Error('record'); },
    }`;
    const { records, report } = await crawl(
      project({ start: `${site.url}/{1..4}`, fields: { at: ['h1', 'check'], image: ['img', 'download'] } }, plugin)
        .rule,
    );
    expect(records.map(({ at, image }) => `${at} ${image}`).sort()).toEqual(['/2 null', '/4 downloads/4.png']);
    expect(report.failures[0].samples.map(({ message }) => message.split(':')[0]).sort()).toEqual([
      'p.mjs, in beforeDownload',
      'p.mjs, in processRecord',
      'p.mjs, in the step check',
    ]);
  });
});

test.each(['0', '1'])(
  'a promise that a plugin leaves is reported, and the crawl goes on (threads: %s)',
  async (threads) => {
    const site = await serve({ '/': '<h1>A</h1>' });
    const plugin = `{ beforeRequest() { Promise.reject(new Error('no log')); }, steps: { up: async (text) => text + '!' } }`;
    const { windrow } = project(
      { start: site.url, fields: { at: [{ script: 'Math.random()' }], title: ['h1', 'up'] } },
      plugin,
    );
    const { code, stdout, stderr } = await windrow('run', 'job.json', '--threads', threads);
    expect([code, parseLines(stdout)[0].title]).toEqual([0, 'A!']);
    expect(stderr).toContain('The plugin p.mjs left a promise that failed: no log');
  },
);

test('a timer that a plugin leaves running does not keep the command alive', async () => {
  const site = await serve({ '/': '<h1>A</h1>' });
  const { windrow } = project(
    { start: site.url, fields: { title: 'h1' } },
    '{ beforeRequest() { setInterval(() => {}, 1000); } }',
  );
  expect(await windrow('run', 'job.json')).toMatchObject({ code: 0, stdout: expect.stringContaining('"A"') });
});

test('a plugin that cannot be used is refused with the rule', async () => {
  const refusal = (plugin, rule = {}) => expect(check(project(rule, plugin).rule)).rejects;
  await refusal('{ beforeReqest() {} }').toThrow('did you mean "beforeRequest"');
  await refusal('() => {}').toThrow('not a function');
  await refusal('{ steps: { css() {} } }').toThrow('already has');
  await refusal('{ oops').toThrow('cannot load the plugin p.mjs');
  await refusal('{}', { plugins: 'absent.mjs' }).toThrow(
    /job.json:1:\d+: cannot load the plugin absent.mjs: no such file/,
  );
  await refusal('{}', { plugins: '../p.mjs' }).toThrow("outside the rule's folder");
  const site = await serve({ '/r.yaml': 'plugins: p.mjs' });
  await expect(check(`${site.url}/r.yaml`)).rejects.toThrow('cannot read files');
});
