import { existsSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { serve } from '../support/site.js';
import { folder } from '../support/windrow.js';
import { startServer } from '../support/workbench.js';

const rule = (field) => `start: http://127.0.0.1:9/\nfields: { it: ${field} } # kept\n`;

test('every save is a version, and of two edits of one version only one is taken', async () => {
  const { ask, must, save, home } = await startServer();
  expect(await save('新闻', rule('h1'))).toMatchObject({ code: 201, version: 1, kind: 'crawl' });
  const edits = await Promise.all(
    ['h2', 'h3'].map((field) => ask('PUT', '/rules/新闻', { text: rule(field), version: 1 })),
  );
  const [taken, refused] = edits.sort((a, b) => a.code - b.code);
  expect([taken.code, refused.code]).toEqual([200, 409]);
  expect(refused.current).toMatchObject({ version: 2, text: taken.text });
  expect(home.read('data/rules/新闻.yaml')).toBe(taken.text);

  expect((await ask('PUT', '/rules/新闻', { text: rule('p') })).code).toBe(409);
  expect((await must('PUT', '/rules/新闻', { text: taken.text.replaceAll('\n', '\r\n'), version: 2 })).version).toBe(2);
  expect((await must('GET', '/rules/新闻/versions/1')).text).toBe(rule('h1'));
  expect((await ask('DELETE', '/rules/新闻?version=1')).code).toBe(409);
  await must('DELETE', '/rules/新闻');
  expect(existsSync(home.path('data/rules/新闻.yaml'))).toBe(false);
  await save('新闻', rule('b'));
  expect((await must('GET', '/rules/新闻/versions')).versions.map(({ version }) => version)).toEqual([4, 2, 1]);
});

test('a change to the file itself is a version too, however it was saved, and outlasts a restart', async () => {
  const utf16 = Buffer.from(`\uFEFF${rule('标题').replaceAll('\n', '\r\n')}`, 'utf16le');
  const home = folder({ 'data/rules/old.yml': utf16, 'data/rules/broken.yaml': 'start: [' });
  const first = await startServer({ home });
  expect((await first.must('GET', '/rules')).rules.map(({ name }) => name)).toEqual(['broken', 'old']);
  expect(await first.must('GET', '/rules/old')).toMatchObject({ text: rule('标题'), version: 1, origin: 'file' });
  home.write('data/rules/old.yml', rule('h2'));
  expect(await first.ask('PUT', '/rules/old', { text: rule('h3'), version: 1 })).toMatchObject({
    code: 409,
    current: { text: rule('h2') },
  });
  await first.stop();

  rmSync(home.path('data/rules/broken.yaml'));
  const second = await startServer({ home });
  expect(second.token).toBe(first.token);
  expect((await second.must('GET', '/rules')).rules).toMatchObject([{ name: 'old', version: 2 }]);
  expect((await second.must('GET', '/rules/broken/versions/1')).text).toBe('start: [');
  await expect(startServer({ home })).rejects.toThrow('another server is using');
});

test('bad input names its cause, and changes nothing', async () => {
  const { ask, save, must, send, url, token } = await startServer();
  await save('shop', rule('h1'));
  expect(await ask('PUT', '/rules/shop', { text: 'start: http://a.test/\nfeilds: {}', version: 1 })).toMatchObject({
    code: 422,
    problems: [{ file: 'shop.yaml', line: 2, column: 1, message: expect.stringContaining('did you mean "fields"') }],
  });
  const refusals = [
    [['POST', '/rules', { name: 'Shop', text: rule('p') }], 409, 'already a rule "shop"'],
    [['POST', '/rules', { name: 'a', txet: '' }], 400, 'did you mean "text"'],
    [['POST', '/rules', { name: 'a', text: 5 }], 400, '"text" must be string'],
    [['POST', '/rules', { name: 'a', text: `# ${'x'.repeat(2 << 20)}` }], 400, 'larger than 1 MB'],
    [['POST', '/rules', [1]], 400, 'a JSON object'],
    [['GET', '/rules/none'], 404, 'no rule "none"'],
    [['GET', '/runs/first'], 400, '"id" must be number'],
    [['GET', '/records'], 400, 'name a "run" or a "rule"'],
    [['GET', '/nothing'], 404, 'openapi.json'],
    ...['../a', 'a/b', 'a\\b', '.a', 'a.', 'NUL', '', 'a'.repeat(61)].map((name) => [
      ['POST', '/rules', { name, text: rule('p') }],
      400,
      'name of a file',
    ]),
  ];
  for (const [request, code, cause] of refusals)
    expect(await ask(...request)).toMatchObject({ code, error: expect.stringContaining(cause) });
  const headers = { authorization: `Bearer ${token}` };
  expect(await (await fetch(`${url}/api/rules`, { method: 'POST', headers, body: 'start: x' })).text()).toContain(
    'not JSON',
  );
  expect((await send('GET', '/api/rules/%E0%A4%A')).status).toBe(400);
  expect((await must('GET', '/rules')).rules).toMatchObject([{ name: 'shop', version: 1 }]);
});

test('/api/extract reads a page by a saved rule, a given one, or all that cover its host', async () => {
  const { must, save } = await startServer();
  await save('any', 'fields: { bold: b }');
  await save('base', 'fields: { heading: h1 }');
  await save(
    'news',
    'extends: base.yaml\nstart: https://news.example/\nfields: { price: [b, number], author: { get: i, required: true } }',
  );
  const page = { url: 'https://www.news.example/a', html: '<h1>标题</h1><h2>Other</h2><b>£5</b><i>Desk</i>' };
  const extract = (more) => must('POST', '/extract', { ...page, ...more });

  expect((await extract({ rule: 'news' })).records).toEqual([
    { heading: '标题', price: 5, author: 'Desk', _url: page.url },
  ]);
  expect(await extract({ rule: 'news', html: '<h1>x</h1>' })).toMatchObject({
    records: [],
    failures: [{ cause: 'required field missing', field: 'author' }],
  });
  expect((await extract({ rule: { fields: { it: 'b' } } })).records[0].it).toBe('£5');
  expect((await extract({ text: 'fields: { it: i }' })).records[0].it).toBe('Desk');
  expect((await extract()).records.map(({ _rule }) => _rule)).toEqual(['any', 'news']);
  expect((await extract({ url: 'https://other.example/' })).records.map(({ _rule }) => _rule)).toEqual(['any']);

  await must('PUT', '/rules/base', { text: 'fields: { heading: h2 }', version: 1 });
  expect((await extract({ rule: 'news' })).records[0].heading).toBe('Other');
  await must('DELETE', '/rules/base');
  await must('DELETE', '/rules/any');
  expect((await extract()).failures.map(({ cause }) => cause)).toEqual(['no rule', 'bad rule']);
});

test('a runaway regex fails its own request, while the others are answered', async () => {
  const { must } = await startServer();
  let isOver = false;
  const stuck = must('POST', '/extract', {
    url: 'http://a.test/',
    html: `${'a'.repeat(50)}!`,
    rule: { fields: { it: [{ regex: '(a+)+$' }] } },
  }).finally(() => (isOver = true));
  expect((await must('POST', '/preview', { text: rule('h1') })).problems).toEqual([]);
  expect(isOver).toBe(false);
  expect((await stuck).failures).toMatchObject([{ cause: 'too slow' }]);
});

test('edits keep what a person wrote, and make fields that fit where they stand', async () => {
  const ITEMS = { 1: 'Kettle', 2: 'Tea cups', 3: 'Bamboo tray' };
  const row = (n) => `<li><a href="/${n}">${ITEMS[n]}</a><span class="cost">${n}0 元</span></li>`;
  const site = await serve({
    '/': `<h1>Shelf</h1><ul>${[1, 2, 3].map(row).join('')}</ul>`,
    '/1': '<h1>Whole title</h1>',
  });
  const { must, ask, url } = await startServer();
  let text = `# Mine\nstart: ${site.url}/\nfields:\n  shelf: h1 # the heading\n  cost: { get: [.cost, { replace: [' 元', ''] }], required: true }\nkey: cost\n`;
  let page = await must('POST', '/pages', { text });
  const act = async (action, shown, as) => {
    const view = await (await fetch(`${url}/view/${page.id}/`)).text();
    const place = shown && Number(new RegExp(`data-windrow="(\\d+)"[^>]*>${shown}<`).exec(view)[1]);
    const outcome = await ask('POST', '/edit', { text, page: page.id, as, action: { ...action, place } });
    text = outcome.text ?? text;
    return outcome;
  };
  expect(await act({ kind: 'field' }, '10 元')).toMatchObject({ summary: 'That is already the field cost' });
  expect(await act({ kind: 'field' }, '30 元')).toMatchObject({ isGeneralised: true });
  await act({ kind: 'field' }, ITEMS[2]);
  await act({ kind: 'rename', field: 'cost', to: 'yuan' });
  expect(await act({ kind: 'rename', field: 'yuan', to: 'shelf' })).toMatchObject({
    code: 400,
    error: 'the name "shelf" is taken',
  });
  expect(await act({ kind: 'next' }, 'Shelf')).toMatchObject({ code: 400 });
  expect((await must('POST', '/preview', { text, page: page.id })).extraction.records).toMatchObject(
    [1, 2, 3].map((n) => ({ shelf: 'Shelf', yuan: `${n}0`, title: ITEMS[n] })),
  );
  expect(text).toMatch(/^# Mine\n.*# the heading\n.*\{ replace: \[' 元', ''\] \}\], required: true \}.*key: yuan/s);

  const { open } = await act({ kind: 'link' }, ITEMS[1]);
  const before = text;
  expect((await act({ kind: 'link' }, ITEMS[2])).open).toEqual({ url: `${site.url}/2`, as: open.as });
  expect(text).toBe(before);
  page = await must('POST', '/pages', { text, ...open });
  expect((await act({ kind: 'field' }, 'Whole title', open.as)).field).toBe('title_2');
});

test('a list behind each row’s link gives a record for each of its rows, and its marked words are no fields', async () => {
  const site = await serve({
    '/': [1, 2, 3]
      .map((n) => `<div class="thread"><a href="/${n}">A thread about <em>tea</em> ${n}</a></div>`)
      .join(''),
    ...Object.fromEntries(
      [1, 2, 3].map((n) => [
        `/${n}`,
        ['First', 'Second', 'Third'].map((post) => `<div class="post"><p>${post} in ${n}</p></div>`).join(''),
      ]),
    ),
  });
  const { must, url, save, run } = await startServer();
  let text = `start: ${site.url}/\nhttp: { delay: 0 }\n`;
  const click = async (page, action, shown, nth = 0) => {
    const view = await (await fetch(`${url}/view/${page.id}/`)).text();
    const place = Number([...view.matchAll(new RegExp(`data-windrow="(\\d+)"[^>]*>${shown}`, 'g'))][nth][1]);
    const outcome = await must('POST', '/edit', { text, page: page.id, as: page.as, action: { ...action, place } });
    if (!outcome.mayBeList) text = outcome.text;
    return outcome;
  };
  const board = await must('POST', '/pages', { text });
  for (const nth of [0, 1]) await click(board, { kind: 'field' }, 'tea', nth);
  const { open } = await click(board, { kind: 'link' }, 'tea');
  const thread = await must('POST', '/pages', { text, ...open });
  const { field } = await click(thread, { kind: 'field' }, 'First');
  expect((await click(thread, { kind: 'field' }, 'Second')).mayBeList).toBe(true);
  await click(thread, { kind: 'field', each: true }, 'Second');
  ({ text } = await must('POST', '/edit', {
    text,
    page: board.id,
    action: { kind: 'rename', field: 'title', to: 'thread' },
  }));
  await save('forum', text);
  expect((await run('forum')).progress.records).toBe(9);
  expect(
    (await must('GET', '/records?run=1&q=Third')).records.map((record) => `${record.thread}: ${record[field]}`).sort(),
  ).toEqual([1, 2, 3].map((n) => `A thread about tea ${n}: Third in ${n}`));
});

test('a request becomes a profile, in the charset that it spells the query in', async () => {
  const { must } = await startServer();
  const profile = async (input, query) =>
    (await must('POST', '/edit', { text: '', action: { kind: 'start', input, query } })).text;
  expect(await profile('https://go.example/go/s?wd=%D6%D0%CE%C4&n=1', '中文')).toMatch(
    /s\?wd=\$\{query\}&n=1.*charset: gbk/s,
  );
  expect(await profile('https://go.example/s?q=go&lang=golang', 'go')).toContain(
    'https://go.example/s?q=${query}&lang=golang',
  );
  expect(await profile(`curl https://a.example/s -d 'kw=red+kite'`, 'red kite')).toMatch(/kw\W+\$\{query\}/);
});
