import { existsSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import Ajv from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { serve as startInProcess } from '../../dist/index.js';
import { NOT_FOUND, serve } from '../support/site.js';
import { folder } from '../support/windrow.js';
import { startServer } from '../support/workbench.js';

/** `fetch` would not send these headers as they are given. */
const statusOf = (url, headers, chunks) =>
  new Promise((resolve, reject) => {
    const outgoing = request(url, { method: chunks ? 'POST' : 'GET', headers, agent: false }, (reply) =>
      resolve(reply.resume().statusCode),
    );
    outgoing.on('error', reject);
    for (const chunk of chunks ?? []) outgoing.write(chunk);
    outgoing.end();
  });

test('every operation needs the token, and comes only from this host and origin', async () => {
  const { url, link, token, must, home } = await startServer();
  expect(link).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=\w{48}$/);
  expect(statSync(home.path('data/token')).mode & 0o077).toBe(0);
  const { paths } = await must('GET', '/openapi.json');
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => [method.toUpperCase(), path.replace(/\{\w+\}/g, '1')]),
  );
  const statuses = [];
  for (const [method, path] of [['GET', '/metrics'], ...operations])
    statuses.push((await fetch(url + path, { method })).status);
  // After twenty in a second, a guesser is only told to wait; that does not hold up a user.
  expect(statuses.slice(0, 20)).toEqual(Array(20).fill(401));
  expect(statuses.filter((status) => status !== 401 && status !== 429)).toEqual([]);

  const authorization = `Bearer ${token}`;
  const withHeaders = (headers, path = '/api/rules') => statusOf(url + path, { authorization, ...headers });
  expect(await withHeaders({ origin: url })).toBe(200);
  expect(await withHeaders({ host: 'localhost:1' })).toBe(200);
  expect([401, 429]).toContain(await withHeaders({ authorization: `${authorization}x` }));
  for (const headers of [
    { origin: 'null' },
    { origin: 'http://127.0.0.1:1' },
    { 'sec-fetch-site': 'same-site' },
    { host: 'rebound.test' },
    { host: '127.0.0.1.test' },
  ])
    expect(await withHeaders(headers), JSON.stringify(headers)).toBe(403);
  expect(await withHeaders({ host: 'rebound.test' }, '/')).toBe(403);
  expect(await withHeaders({}, '/assets/..%2Fopenapi.json')).toBe(404);
  expect(await statusOf(`${url}/view/guessed/`)).toBe(404);
  expect(await statusOf(`${url}/healthz`)).toBe(200);
});

test('bodies and rates have limits', async () => {
  const { url, token, send } = await startServer({ flags: ['--rate', '5'] });
  const authorization = `Bearer ${token}`;
  expect((await send('POST', '/api/rules', { text: 'x'.repeat(5 << 20) })).status).toBe(413);
  expect(
    await statusOf(
      `${url}/api/rules`,
      { authorization, connection: 'keep-alive' },
      Array(5).fill(Buffer.alloc(1 << 20)),
    ),
  ).toBe(413);
  const replies = await Promise.all(Array.from({ length: 60 }, () => send('GET', '/api/rules')));
  expect(replies.find(({ status }) => status === 429).headers.get('retry-after')).toBe('1');
  await expect.poll(async () => (await send('GET', '/api/rules')).status, { interval: 300, timeout: 5_000 }).toBe(200);
});

test('no rule loads code, or touches a file outside its folder', async () => {
  const plugin = `import { writeFileSync } from 'node:fs'; writeFileSync('loaded', ''); export default {};`;
  const home = folder({
    'data/rules/plugin.mjs': plugin,
    'outside/base.yaml': 'fields: { a: p }',
    'data/rules/with-plugin.yaml': 'plugins: [plugin.mjs]',
  });
  const site = await serve({ '/': '<a href="/file">x</a>', '/file': 'bytes' });
  symlinkSync(home.path('outside'), home.path('data/rules/door'));
  const { ask, must, run } = await startServer({ home });
  const base = { start: `${site.url}/`, fields: { a: 'a' } };
  const escapes = [
    { plugins: ['plugin.mjs'] },
    { extends: 'with-plugin.yaml' },
    ...['../../outside', home.path('outside'), 'door'].flatMap((dir) => [
      { extends: `${dir}/base.yaml` },
      { output: `${dir}/a.csv` },
      { output: `sqlite:${dir}/a` },
      { mirror: { dir } },
      { mirror: { warc: `${dir}/a.warc.gz` } },
      { start: { file: `${dir}/base.yaml` } },
    ]),
    { start: { file: '../token' } },
    { output: '../workbench.db' },
    { http: { cookies: '../../outside/cookies.txt' } },
    { start: `file://${home.path('outside/base.yaml')}` },
    { fields: { a: ['a', { download: { dir: '../../outside' } }] } },
  ];
  for (const given of escapes) {
    const text = JSON.stringify({ ...base, ...given });
    const replies = await Promise.all([
      ask('POST', '/rules', { name: 'a', text }),
      ask('POST', '/pages', { text }),
      ask('POST', '/extract', { url: site.url, html: '', rule: JSON.parse(text) }),
    ]);
    expect(
      replies.map(({ code }) => code),
      text,
    ).toEqual([422, 422, 422]);
  }

  // Nor does one that was put there by hand, or that a download leads through a link.
  home.write('data/rules/by-hand.yaml', {
    ...base,
    start: `${site.url}/?q=\${query}`,
    fields: { url: 'a' },
    search: {},
    plugins: ['plugin.mjs'],
  });
  await must('POST', '/rules', {
    name: 'through',
    text: JSON.stringify({ ...base, fields: { a: ['a', { download: { dir: 'door' } }] } }),
  });
  expect(await run('by-hand')).toMatchObject({
    status: 'failed',
    reasons: [expect.stringContaining('plugins are code')],
  });
  expect((await must('GET', '/search?q=a')).engines).toMatchObject([
    { status: 'failed', message: expect.stringContaining('plugins are code') },
  ]);
  expect((await run('through')).progress.failed).toBe(1);
  await must('POST', '/rules', {
    name: 'beside',
    text: JSON.stringify({ ...base, fields: { a: ['a', { download: { dir: '.', name: 'planted.yaml' } }] } }),
  });
  expect((await run('beside')).progress.failed).toBe(1);
  expect(existsSync(home.path('data/rules/planted.yaml'))).toBe(false);
  expect(readdirSync(home.path('outside'))).toEqual(['base.yaml']);
  expect(existsSync(home.path('loaded'))).toBe(false);
});

test('a server that others can reach keeps its rules off private addresses, unless it is told', async () => {
  const site = await serve(() => '<p>inside</p>');
  const rule = { start: site.url, fields: { a: 'p' }, http: { robots: false } };
  const text = JSON.stringify(rule);
  const open = await startServer({ flags: ['--allow-host', 'windrow.test'] });
  expect(await statusOf(open.url, { host: 'windrow.test' })).toBe(200);
  expect(await open.ask('POST', '/pages', { text })).toMatchObject({
    code: 502,
    error: expect.stringContaining('--allow-private'),
  });
  await open.save('inside', { ...rule, http: { robots: false, delay: 0, concurrency: 32 } });
  expect((await open.run('inside')).report.failures).toMatchObject([{ cause: 'private address' }]);
  expect(
    (
      await open.ask('POST', '/rules', {
        name: 'b',
        text: JSON.stringify({ ...rule, output: `postgres://u@${site.host}/d` }),
      })
    ).code,
  ).toBe(422);
  expect(site.requests).toEqual([]);

  const told = await startServer({ flags: ['--allow-host', 'windrow.test', '--allow-private'] });
  expect((await told.ask('POST', '/pages', { text })).code).toBe(201);
});

test('a secret reaches its site, and no reply, view, log or file', async () => {
  const secret = 'open-sesame-42';
  const site = await serve(({ url }) =>
    url.endsWith(`key=${secret}`) ? `<p>Hello ${secret}</p><a href="/gone?was=${secret}">x</a>` : NOT_FOUND,
  );
  const server = await startServer();
  const { must, home } = server;
  const text = JSON.stringify({
    vars: { key: null },
    start: `${site.url}/?key=\${key}`,
    fields: { a: 'p' },
    follow: 'a',
  });
  await server.save('keyed', text);
  const run = await server.run('keyed', { vars: { key: secret } });
  const page = await must('POST', '/pages', { name: 'keyed', text });
  const records = await must('GET', '/records?run=1');
  expect(records.records[0].a).toBe('Hello ${key}');
  const seen = [
    ...[run, page, records, await must('GET', '/rules/keyed')],
    await must('POST', '/preview', { name: 'keyed', text, page: page.id }),
    await must('GET', `/rules/keyed/why?url=${encodeURIComponent(`${site.url}/?key=${secret}`)}`),
    await server.ask('POST', '/runs', { rule: 'keyed', vars: secret }),
    await (await fetch(`${server.url}/view/${page.id}/`)).text(),
  ];
  expect((await server.ask('POST', '/pages', { name: 'another', text })).error).toContain('has no value');
  seen.push(await server.stop());
  const files = readdirSync(home.dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  seen.push(...files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1')));
  expect(JSON.stringify(seen)).not.toContain(secret);
});

test('the editor sends a site’s secrets to no other host', async () => {
  const [own, other] = await Promise.all([serve(() => '<p>own</p>'), serve(() => '<p>other</p>')]);
  const { must, ask } = await startServer();
  const paste = async (text, input) => (await must('POST', '/edit', { text, action: { kind: 'start', input } })).text;
  const text = await paste(
    '',
    `curl '${own.url}/?access_token=t0ken-of-own' -H 'Authorization: Bearer of-own' -b sid=of-own -d 'password=of-own&n=1'`,
  );
  expect(text).not.toContain('of-own');
  await must('POST', '/pages', { text, url: other.url });
  await must('POST', '/pages', { text: await paste(text, `curl ${other.url}`) });
  await must('POST', '/pages', { text: await paste(text, `curl ${other.url} -b sid=of-other`) });
  // As after an undo.
  await must('POST', '/pages', { text });
  expect((await ask('POST', '/pages', { text: text.replace(own.url, other.url) })).error).toContain('has no value');
  expect(other.requests.map(({ headers }) => [headers.authorization, headers.cookie])).toEqual([
    [undefined, undefined],
    [undefined, undefined],
    [undefined, 'sid=of-other'],
  ]);
  expect(own.requests).toMatchObject([
    {
      url: '/?access_token=t0ken-of-own',
      body: 'password=of-own&n=1',
      headers: { authorization: 'Bearer of-own', cookie: 'sid=of-own' },
    },
  ]);
});

test('the replies fit the OpenAPI description, and the metrics follow them', async () => {
  const site = await serve(() => '<a href="http://found.test/">Found</a>');
  const server = await startInProcess({ data: folder().dir, port: 0, builtinEngines: false });
  const send = (method, path, body) =>
    fetch(server.url + path, {
      method,
      headers: { authorization: `Bearer ${server.token}` },
      body: body && JSON.stringify(body),
    });
  const { paths } = await (await send('GET', '/api/openapi.json')).json();
  const untried = new Set(
    Object.entries(paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
    ),
  );
  const ajv = new Ajv({ strict: false });
  const ask = async (route, body) => {
    const [method, target] = route.split(' ');
    const path = Object.keys(paths).find(
      (one) =>
        new RegExp(`^${one.replace(/\{\w+\}/g, '[^/]+')}(?:\\?|$)`).test(`/api${target}`) &&
        paths[one][method.toLowerCase()],
    );
    const { requestBody, responses } = paths[path][method.toLowerCase()];
    const response = await send(method, `/api${target}`, body);
    const reply = await response.json();
    if (body) expect(ajv.validate(requestBody.content['application/json'].schema, body), route).toBe(true);
    expect(responses[response.status], `${route} ${reply.error}`).toBeDefined();
    expect(
      ajv.validate(responses[response.status].content['application/json'].schema, reply),
      `${route} ${ajv.errorsText()}`,
    ).toBe(true);
    untried.delete(`${method} ${path}`);
    return reply;
  };
  try {
    const text = `search: { sample: a }\nstart: ${site.url}/?q=\${query}\nfields: { url: a, title: a }\n`;
    await ask('POST /rules', { name: 'it', text });
    await ask('PUT /rules/it', { text: `${text}# again`, version: 1 });
    await ask('PUT /rules/it/secrets', { values: {} });
    await ask('PUT /rules/it/schedule', { cron: '0 0 1 1 *' });
    await ask('POST /runs', { rule: 'it' });
    for (const verb of ['pause', 'resume', 'stop']) await ask(`POST /runs/1/${verb}`);
    await ask('DELETE /runs/1');
    await ask('POST /runs', { rule: 'it' });
    await expect.poll(async () => (await ask('GET /runs/2')).status, { timeout: 20_000 }).toBe('finished');
    const reads = [
      'rules',
      'rules/it',
      'rules/it/versions',
      'rules/it/versions/1',
      `rules/it/why?url=${site.url}`,
      'runs',
      'records?run=2',
      'engines',
      'engines/it',
      'workers',
      'rule-set',
    ];
    for (const path of reads) await ask(`GET /${path}`);
    const { query, results } = await ask('GET /search?q=b');
    expect(results).toMatchObject([{ url: 'http://found.test/', engines: ['it'] }]);
    await ask('POST /search/export', { query, results, format: 'json' });
    await ask('POST /engines/check', {});
    await ask('POST /extract', { url: site.url, html: '<a href="/">x</a>', rule: 'it' });
    const { id: page } = await ask('POST /pages', { text });
    await ask('POST /preview', { text, page });
    await ask('POST /edit', { text, action: { kind: 'set', path: ['name'], value: 'x' } });
    await ask('POST /import', { base64: btoa(text) });

    const metrics = await (await send('GET', '/metrics')).text();
    for (const line of [
      'windrow_run_records{rule="it"} 1',
      'windrow_runs{status="finished"} 1',
      'windrow_extracted_pages_total 1',
    ])
      expect(metrics.split('\n')).toContain(line);
    expect(
      metrics
        .split('\n')
        .filter((line) => !/^(?:# (?:HELP|TYPE) \w+ .+|\w+(?:\{\w+="[^"]*"\})? [\d.e+-]+|)$/.test(line)),
    ).toEqual([]);
    await ask('DELETE /rules/it/schedule');
    await ask('DELETE /rules/it');
    expect([...untried]).toEqual([]);
  } finally {
    await server.close();
  }
});
