import { describe, expect, test } from 'vitest';
import { createExtractor, extract } from '../../dist/index.js';
import { finishesWithin } from '../../dist/visit/time-limit.js';
import { serve } from '../support/site.js';
import { crawl, folder, PAGE_URL, parseLines, valueOn, withoutUrl } from '../support/windrow.js';

const onText = (script, text = 'ab c') => valueOn(`<p>${text}</p>`, ['p', { script }]);

test.each([
  ['value.toUpperCase()', 'AB C'],
  ['value.length; // a comment', 4],
  ['const [first] = value.split(" ");\nreturn first', 'ab'],
  ['const url = value.split(" "); url.at(-1)', 'c'],
  ['var value = value + "!"; value', 'ab c!'],
  ['if (value.length > 9) "long"; else { "short" }', 'short'],
  ['try { JSON.parse(value) } catch { "plain" }', 'plain'],
  ['v => v + v', 'ab cab c'],
  ['function (v) { return v[0] }', 'a'],
  ['const n = 1; function second(v) { return v[n] }', 'b'],
  ['twice(value.length); function twice(n) { return 2 * n }', 8],
  ['{ text: value, list: [1, undefined], no: undefined }', { text: 'ab c', list: [1, null] }],
  ['value.split(" ")', ['ab', 'c']],
  ['new Set("aab")', ['a', 'b']],
  ['2n ** 64n', '18446744073709551616'],
  ['new Date(0)', '1970-01-01T00:00:00.000Z'],
  ['undefined', null],
  ['Number(value)', null],
  ['false', false],
  ['url', PAGE_URL],
  ['btoa(value)', 'YWIgYw=='],
  ['decodeURIComponent(escape(atob("5Lit5paH")))', '中文'],
  ['[...atob("AP8A")].map((c) => c.charCodeAt(0)).join()', '0,255,0'],
  ['"a\\0😀"', 'a\0😀'],
  ['eval("value + 1")', 'ab c1'],
])('%s', async (script, expected) => {
  expect(await onText(script)).toEqual(expected);
});

test('sees JSON values, long numbers, earlier fields and vars', async () => {
  const fields = {
    price: '$.item.price',
    total: ['$.item', { script: 'value.count * fields.price * vars.rate' }],
    id: ['$.id', { script: 'typeof value + value' }],
    deep: ['$.item', { script: '({ list: [value] })' }, '$.list[0].count'],
  };
  const page = '{"id": 12345678901234567891, "item": {"price": 2, "count": 3}}';
  const { records } = await extract({ vars: { rate: 10 }, fields }, page);
  expect(withoutUrl(records)).toEqual([{ price: 2, total: 60, id: 'string12345678901234567891', deep: 3 }]);
});

test('a list becomes several values where a list is wanted', async () => {
  const page = '<p>a,b</p><p>c</p>';
  const split = ['p', { script: 'value.split(",")' }];
  expect(await valueOn(page, { get: split, all: true })).toEqual(['a', 'b', 'c']);
  expect(await valueOn(page, [...split, { nth: 1 }])).toBe('b');
  const rows = ['p', { script: 'value.split(",").map((name) => ({ name }))' }];
  expect((await extract({ rows, fields: { name: '$.name' } }, page)).records).toHaveLength(3);
});

test.each([
  ['value.(', /bad script: Unexpected token \(1:6\)/],
  ['1) + (2', /bad script/],
  ['import fs from "node:fs"', /bad script/],
  ['const a = value', /gives nothing/],
])('refuses %s with the rule', async (script, message) => {
  await expect(onText(script)).rejects.toThrow(message);
});

test('a throw gives null for that value alone, and is reported', async () => {
  const fields = { it: { get: ['p', { script: 'JSON.parse(value).a.b' }], all: true } };
  const { records, failures } = await extract({ fields }, '<p>{}<p>{"a": {"b": 1}}');
  expect(records[0].it).toEqual([null, 1]);
  expect(failures).toMatchObject([{ cause: 'unreadable value', field: 'it', message: /TypeError: cannot read/ }]);
});

test.each([
  ['throw "no price"', 'no price'],
  ['atob("*")', 'Invalid character'],
  ['async (v) => v', 'cannot be asynchronous'],
  ['const a = {}; a.a = a; a', 'circular'],
])('reports %s', async (script, message) => {
  const { failures } = await extract({ fields: { it: ['p', { script }] } }, '<p>x');
  expect(failures).toMatchObject([{ cause: 'unreadable value', message: expect.stringContaining(message) }]);
});

test('has nothing of the host', async () => {
  const names = ['require', 'process', 'fetch', 'setTimeout', 'Buffer', 'WebAssembly', 'host', 'std', 'os'];
  expect(await onText(`[${names.map((name) => `typeof ${name}`)}]`)).toEqual(names.map(() => 'undefined'));
  expect(await onText('atob.constructor("return typeof process")()')).toBe('undefined');
});

/** A rule that runs the text of each paragraph as a script. */
async function runner() {
  const extractor = await createExtractor({ rows: 'p', fields: { it: [{ script: '(0, eval)(value)' }] } });
  return (code, times = 1) => extractor.extract(`<p>${code.replaceAll('<', '&lt;')}`.repeat(times));
}

test('carries nothing from one page to the next', async () => {
  const run = await runner();
  expect(run('globalThis.left = 1; Array.prototype.left = 2; delete globalThis.atob').records[0].it).toBe(true);
  expect(run('[typeof left, typeof [].left, atob("YQ==")].join()').records[0].it).toBe('undefined,undefined,a');
  expect(run('Math.random()').records).not.toEqual(run('Math.random()').records);
});

test('frees what each call used', async () => {
  const { records, failures } = (await runner())('new ArrayBuffer(1e6).byteLength', 200);
  expect([records.length, failures]).toEqual([200, []]);
});

describe('limits', () => {
  test.each([
    ['for (;;);', 'script too slow'],
    ['for (;;) try { for (;;); } catch {}', 'script too slow'],
    ['/(a+)+$/.test("a".repeat(60) + "!")', 'script too slow'],
    ['throw { toString() { for (;;); } }', 'script too slow'],
    ['const all = []; for (;;) all.push(new ArrayBuffer(1e6))', 'script out of memory'],
    ['let text = "x"; for (;;) text += text', 'script out of memory'],
    ['try { new ArrayBuffer(1e8) } catch { "caught" }', 'script out of memory'],
    ['(function f() { return f() + 1 })()', 'script nested too deeply'],
    ['JSON.parse("[".repeat(1e5))', 'script nested too deeply'],
    ['eval("(".repeat(1e5))', 'script nested too deeply'],
    ['"x".repeat(8.1e6)', 'script result too large'],
  ])('%s fails its page as %s', async (code, cause) => {
    const run = await runner();
    expect(run(code)).toMatchObject({ records: [], failures: [{ cause }] });
    expect(run('1 + 1').records[0].it).toBe(2);
  });

  test('the time is summed over a page', async () => {
    const run = await runner();
    const wait = 'for (const end = Date.now() + 100; Date.now() < end; ); 1';
    expect(run(wait, 25).failures).toMatchObject([{ cause: 'script too slow' }]);
    expect(run(wait, 2).records).toHaveLength(2);
  });

  test('a value that does not fit fails by name', async () => {
    const extractor = await createExtractor({ http: { maxBytes: '100MB' }, fields: { it: [{ script: 'value[0]' }] } });
    const read = (text) => extractor.extract(text, { contentType: 'text/plain' });
    expect(read('x'.repeat(65 << 20)).failures).toMatchObject([{ cause: 'script out of memory' }]);
    expect(read('yz').records[0].it).toBe('y');
  });

  test('the sandbox is sound after being stopped from outside, deep in its stack', async () => {
    const run = await runner();
    const descend = (then) => `(function f(n) { return n ? f(n - 1) + 1 : ${then} })(600)`;
    for (let round = 0; round < 60; round++) {
      expect(finishesWithin(20, () => run(descend('eval("globalThis.left = []; for (;;) left = [{}]")')))).toBe(false);
      expect(run(`${descend(0)} + typeof left`).records[0].it).toBe('600undefined');
    }
  });
});

test('runs on worker threads, and from the command', async () => {
  const site = await serve({ '/1': '<p>for (;;);', '/2': '<p>6 * 7' });
  const rule = {
    start: `${site.url}/{1,2}`,
    fields: { it: ['p', { script: 'eval(value)' }] },
    expect: { failures: 1 },
  };
  const { records, report } = await crawl(rule, { threads: 1 });
  expect(withoutUrl(records)).toEqual([{ it: 42 }]);
  expect(report.failures).toMatchObject([{ cause: 'script too slow' }]);
  const { stdout } = await folder({ 'rule.json': rule }).windrow('try', 'rule.json', `${site.url}/2`);
  expect(withoutUrl(parseLines(stdout))).toEqual([{ it: 42 }]);
});
