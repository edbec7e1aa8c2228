import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { describe, expect, onTestFinished, test } from 'vitest';
import { followRules } from '../../dist/index.js';
import { saying, startRedis, startWorker, until } from '../support/cluster.js';
import { redisPath } from '../support/environment.js';
import { json, NOT_FOUND, serve } from '../support/site.js';
import { folder, parseLines } from '../support/windrow.js';
import { startServer } from '../support/workbench.js';

const range = (first, last) => Array.from({ length: last - first + 1 }, (_none, index) => first + index);

/** A watched run of 40 pages. Those past `gate.at` wait. */
async function watchedRun(flags, more = {}) {
  const gate = { at: 10 };
  const site = await serve(async ({ url }) => {
    const number = Number(url.slice(1));
    while (number > gate.at) await sleep(10);
    return number ? `<p>${number}</p><b>bold ${number}</b>` : NOT_FOUND;
  });
  const rule = { start: `${site.url}/{1..40}`, http: { delay: 0 }, fields: { n: ['p', 'number'] }, key: 'n', ...more };
  const home = folder({ 'rule.json': { extends: 'base.json' }, 'base.json': rule });
  const start = (...words) =>
    home.windrow('run', 'rule.json', '-o', '-', '-o', 'out.csv', '-o', 'out.sqlite', ...flags, ...words);
  const running = start('--watch');
  const edit = (changes, answer = /has taken effect/, file = 'base.json') => {
    const said = saying(running.child, 'stderr', answer);
    home.write(file, typeof changes === 'string' ? changes : { ...rule, ...changes });
    return said;
  };
  return { gate, site, rule, home, running, start, edit };
}

const byNumber = (stdout) => parseLines(stdout).sort((a, b) => a.n - b.n);

async function editsFieldsAndScope(flags) {
  const { gate, site, rule, home, running, edit } = await watchedRun(flags);
  await until(() => site.paths().length === 12);
  await edit('feilds: {}', /refused, and the rule runs as it was: rule.json:1:1: .*did you mean "fields"/, 'rule.json');
  await edit({ key: undefined }, /refused.*cannot change a page type/, 'rule.json');
  home.write('rule.json', { extends: 'base.json' });
  await edit({ fields: { ...rule.fields, bold: 'b' }, scope: { deny: '/3\\d$' } });
  gate.at = 40;
  const { code, stdout, stderr } = await running;
  expect(code, stderr).toBe(0);

  const records = byNumber(stdout);
  const [first, second] = [records[0]._rule_version, records.at(-1)._rule_version];
  expect(first).not.toBe(second);
  const expected = [...range(1, 29), 40].map((n) => (n > 10 ? [n, `bold ${n}`, second] : [n, null, first]));
  expect(records.map(({ n, bold = null, _rule_version }) => [n, bold, _rule_version])).toEqual(expected);
  expect(site.paths().filter((path) => /3\d/.test(path))).toEqual([]);
  expect(stderr).toMatch(/10 +matches scope.deny/);
  const [heading, ...lines] = home.read('out.csv').trim().split('\r\n');
  expect([heading, lines.length]).toEqual(['n,bold,_url,_rule_version', 30]);
  expect(lines).toContain(`1,,${site.url}/1,${first}`);
  const db = new Sqlite(home.path('out.sqlite'));
  expect(db.prepare('SELECT n, bold, _rule_version FROM rule ORDER BY n').raw().all()).toEqual(expected);
  db.close();
}

describe('an edit to a watched rule', () => {
  test('changes the fields and prunes the queue; a bad one is refused; each record has its version', () =>
    editsFieldsAndScope([]));

  test.skipIf(!redisPath)('does the same through workers', async () => {
    const redis = await startRedis();
    await Promise.all(['one', 'two'].map((name) => startWorker(redis.url, name)));
    await editsFieldsAndScope(['--redis', redis.url]);
  });

  test('cuts short a delay that has begun', async () => {
    const { gate, site, running, edit } = await watchedRun([], { http: { delay: '1h', robots: false } });
    gate.at = 40;
    await until(() => site.paths().length === 1);
    await edit({ http: { delay: 0, robots: false } });
    expect(byNumber((await running).stdout).map(({ n }) => n)).toEqual(range(1, 40));
  });

  test('lets the edited rule resume the pass, and calls nothing gone that it was kept from', async () => {
    const { gate, site, home, rule, running, start } = await watchedRun([]);
    gate.at = 40;
    await running;
    gate.at = 10;
    site.requests.length = 0;
    const second = start('--watch');
    await until(() => site.paths().length === 12);
    const taken = saying(second.child, 'stderr', /has taken effect/);
    home.write('base.json', { ...rule, fields: { ...rule.fields, bold: 'b' }, scope: { deny: '/39$' } });
    await taken;
    second.child.kill('SIGKILL');
    await second;
    gate.at = 40;
    const { stdout, stderr } = await start('--changes');
    expect(stderr).toContain('Resuming');
    expect(byNumber(stdout).map(({ n, _change }) => `${n} ${_change}`)).toEqual(
      [...range(11, 38), 40].map((n) => `${n} changed`),
    );
    expect(home.read('out.csv')).toMatch(/^\uFEFFn,bold,_url,_rule_version,_change\r\n/);
  });
});

describe.skipIf(!redisPath)('an extractor that follows a master', () => {
  const follow = async (...words) => {
    const rules = await followRules(...words);
    onTestFinished(() => rules.close());
    return rules;
  };

  test('has each save, catches up on a notice that it missed, and keeps its rules while the master is down', async () => {
    const redis = await startRedis();
    const server = await startServer({ flags: ['--redis', redis.url] });
    const text = (selector) =>
      `extends: base.yaml\nstart: { file: urls.txt }\noutput: out.csv\nfields: { it: ${selector} }`;
    server.home.write('data/rules/urls.txt', 'https://shop.example/a\n');
    await server.save('base', 'fields: { all: body }');
    await server.save('shop', text('h1'));
    const rules = await follow(server.link, { redis: redis.url, pollMs: 3_600_000 });
    const read = (url = 'https://shop.example/b') => rules.extract('<h1>1</h1><h2>2</h2><h3>3</h3>', { url }).records;
    expect(read()).toMatchObject([{ it: '1', all: '1\n2\n3', _rule: 'shop' }]);
    expect(read('https://other.example/')).toEqual([]);

    await server.must('PUT', '/rules/shop', { text: text('h2'), version: 1 });
    await until(() => read()[0].it === '2');
    await redis.stop();
    await server.must('PUT', '/rules/shop', { text: text('h3'), version: 2 });
    await redis.start();
    await until(() => read()[0].it === '3');

    const changed = new Promise((resolve) => rules.once('change', resolve));
    server.home.write('data/rules/shop.yaml', 'feilds: {}');
    expect(await changed).toContain('shop');
    await server.stop();
    const trouble = new Promise((resolve) =>
      rules.on('trouble', (message) => /last good/.test(message) && resolve(message)),
    );
    await until(async () => (await redis.connect().publish('windrow:0:rules', 'changed')) > 0);
    expect(await trouble).toContain('connection refused');
    expect(read().find(({ _rule }) => _rule === 'shop').it).toBe('3');
    await expect(followRules(server.link)).rejects.toThrow('connection refused');
  });

  test('can follow an HtmlExtractor master, by its notices or by polling', async () => {
    const patterns = (cssPath) => [
      {
        urlPattern: 'http://news.example/.*',
        htmlTemplates: [
          {
            templateName: 'news',
            tableName: 'news',
            cssPaths: [{ cssPath, fieldName: 'title', fieldDescription: '标题', extractFunctions: [] }],
          },
        ],
      },
    ];
    let served = patterns('h1');
    const [redis, master] = await Promise.all([startRedis(), serve(() => json(served))]);
    const url = `${master.url}/api/all_extract_regular.jsp`;
    const [noticed, polling] = [
      await follow(url, { redis: redis.url, pollMs: 3_600_000 }),
      await follow(url, { pollMs: 50 }),
    ];
    const titleBy = (rules) =>
      rules.extract('<h1>1</h1><h2>2</h2>', { url: 'http://news.example/a' }).records[0].title[0];
    const client = redis.connect();
    await until(async () => (await client.publish('pr', 'other')) > 0);
    expect([titleBy(noticed), noticed.names]).toEqual(['1', ['http://news.example/.*']]);

    served = patterns('h2');
    await client.publish('pr', 'CHANGE');
    await until(() => titleBy(noticed) === '2' && titleBy(polling) === '2');
    served = [];
    await new Promise((resolve) => polling.once('trouble', resolve));
    expect(titleBy(polling)).toBe('2');
  });
});
