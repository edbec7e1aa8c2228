import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { RuleError, run } from '../../dist/index.js';
import { projectDir } from '../support/environment.js';
import { NOT_FOUND, serve } from '../support/site.js';
import { crawl, folder, parseLines, toArray } from '../support/windrow.js';

async function numberedPages(count, pause = 0) {
  const site = await serve(({ url }) => (/\d/.test(url) ? sleep(pause, `<h1>${url.slice(1)}</h1>`) : NOT_FOUND));
  return { site, rule: { start: `${site.url}/{1..${count}}`, http: { delay: 0 }, fields: { n: ['h1', 'number'] } } };
}
const numbersOf = (records) => records.map(({ n }) => n).sort((a, b) => a - b);
const upTo = (count) => Array.from({ length: count }, (_, n) => n + 1);

test.each([0, 2, undefined])('every record comes once, with threads: %s', async (threads) => {
  const { rule } = await numberedPages(6000);
  const { records, report } = await crawl({ ...rule, http: { concurrency: 8 } }, { threads });
  expect(numbersOf(records)).toEqual(upTo(6000));
  expect(report).toMatchObject({
    status: 'finished',
    records: 6000,
    tables: [{ fields: [{ name: 'n', filled: 6000, of: 6000 }] }],
  });
});

test('events tell of pages, failures and progress, and finish() needs no loop', async () => {
  const { site, rule } = await numberedPages(2);
  const { path, read } = folder();
  const pass = run(
    { ...rule, start: [rule.start, `${site.url}/none`], expect: { failures: 0.5 } },
    { output: path('out.jsonl') },
  );
  const events = { page: [], failure: [], progress: [] };
  for (const name of Object.keys(events)) pass.on(name, (event) => events[name].push(event));
  expect(await pass.finish()).toMatchObject({ status: 'finished', files: [path('out.jsonl')] });
  expect(events.page).toContainEqual({ url: `${site.url}/2`, status: 200, records: 1 });
  expect(events.failure).toEqual([{ url: `${site.url}/none`, cause: 'HTTP 404', message: 'Not Found' }]);
  expect(events.progress.at(-1)).toMatchObject({ pages: 3, failed: 1, records: 2, queued: 0 });
  expect(numbersOf(parseLines(read('out.jsonl')))).toEqual([1, 2]);
});

test.each([0, 500])('leaving the loop after %i ms stops the crawl', async (pause) => {
  const { site, rule } = await numberedPages(5000, 10);
  const pass = run(rule);
  for await (const _record of pass) {
    await sleep(pause);
    break;
  }
  expect((await pass.finish()).status).toBe('stopped');
  expect(site.paths().length).toBeLessThan(5000);
});

test('the signal stops the crawl, and its state lets it go on', async () => {
  const { site, rule } = await numberedPages(200, 10);
  const [stop, state] = [new AbortController(), folder().path('state')];
  const loop = async () => {
    for await (const _record of run(rule, { state, signal: stop.signal })) stop.abort();
  };
  await expect(loop()).rejects.toMatchObject({ name: 'AbortError' });
  expect(numbersOf(await toArray(run(rule, { state })))).toEqual(upTo(200));
  expect(site.paths().filter((path) => path === '/1')).toHaveLength(1);
});

test('the signal stops a crawl whose output takes nothing', async () => {
  const { rule } = await numberedPages(3);
  const stop = new AbortController();
  const output = new Writable({ write: () => stop.abort() });
  expect((await run(rule, { output, signal: stop.signal }).finish()).status).toBe('stopped');
});

test('of two runs with one output file, neither publishes the other’s records', async () => {
  const [slow, quick] = [await numberedPages(20, 50), await numberedPages(2)];
  const { path, read } = folder();
  const first = run(slow.rule, { output: path('out.jsonl') });
  const [firstReport] = await Promise.all([
    first.finish(),
    once(first, 'page').then(() => run(quick.rule, { output: path('out.jsonl') }).finish()),
  ]);
  expect(firstReport).toMatchObject({ status: 'stopped', reasons: [expect.stringContaining('another run')] });
  expect(numbersOf(parseLines(read('out.jsonl')))).toEqual([1, 2]);
});

test('a signal that has already fired fetches nothing', async () => {
  const { site, rule } = await numberedPages(5);
  expect((await run(rule, { signal: AbortSignal.abort() }).finish()).status).toBe('stopped');
  expect(site.requests).toEqual([]);
});

test('a bad rule rejects the loop', async () => {
  await expect(toArray(run({ start: 'http://s.test', feilds: {} }))).rejects.toBeInstanceOf(RuleError);
});

test('the types serve a strict TypeScript program, and catch a wrong one', async () => {
  const program = `
    import { extract, type Rule, run } from 'windrow';
    const rule: Rule = { start: 'http://s.test', rows: 'li', fields: { price: [{ css: 'b' }, 'number'] }, http: { delay: '1s' } };
    const crawl = run<{ price: number }>(rule).on('progress', ({ queued }) => queued.toFixed());
    for await (const { price, _url } of crawl) console.log(price.toFixed(), _url.length);
    console.log((await extract(rule, '<li>')).links[0]?.url);
    // @ts-expect-error
    run({ feilds: {} });
    // @ts-expect-error
    run({ http: { retries: 'many' } });`;
  const compilerOptions = { strict: true, noEmit: true, module: 'nodenext', types: ['node'] };
  const { path, start } = folder({ 'main.mts': program, 'tsconfig.json': { compilerOptions } });
  mkdirSync(path('node_modules'));
  symlinkSync(projectDir, path('node_modules/windrow'));
  symlinkSync(join(projectDir, 'node_modules/@types'), path('node_modules/@types'));
  expect(await start(join(projectDir, 'node_modules/.bin/tsc'), [])).toMatchObject({ code: 0, stdout: '' });
});
