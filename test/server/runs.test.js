import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { NOT_FOUND, serve } from '../support/site.js';
import { parseLines } from '../support/windrow.js';
import { startServer } from '../support/workbench.js';

const NUMBERS = Array.from({ length: 40 }, (_none, index) => index + 1);

/** Pages past `gate.at` wait until it is raised. */
async function gatedSite() {
  const gate = { at: 10 };
  const site = await serve(async ({ url }) => {
    const number = Number(url.slice(1));
    while (number > gate.at) await sleep(10);
    return number ? `<p>${number}</p>` : NOT_FOUND;
  });
  return { site, gate, rule: { start: `${site.url}/{1..40}`, http: { delay: 0 }, fields: { n: ['p', 'number'] } } };
}

const numbersIn = async ({ must }, run) =>
  (await must('GET', `/records?run=${run}`)).records.map(({ n }) => n).sort((a, b) => a - b);
const hasTen = ({ progress }) => progress.records === 10;

test('a paused run goes on where it was, and a stopped one does not', async () => {
  const [server, { site, gate, rule }] = await Promise.all([startServer(), gatedSite()]);
  const { must, ask, until } = server;
  await server.save('count', { ...rule, output: 'out/count.csv' });
  const { id } = await must('POST', '/runs', { rule: 'count' });
  await until(`/runs/${id}`, (run) => run.report?.records === 10);
  expect((await ask('POST', '/runs', { rule: 'count' })).code).toBe(409);
  expect(await must('POST', `/runs/${id}/pause`)).toMatchObject({ status: 'paused', reasons: [] });
  expect(await numbersIn(server, id)).toEqual(NUMBERS.slice(0, 10));
  expect((await ask('POST', '/runs', { rule: 'count' })).error).toContain('resume it, or stop it');
  gate.at = 40;
  await must('POST', `/runs/${id}/resume`);
  expect(await server.settled(id)).toMatchObject({
    status: 'finished',
    progress: { pages: 40, records: 40, queued: 0 },
  });
  expect(await numbersIn(server, id)).toEqual(NUMBERS);
  expect(site.paths().filter((path) => path === '/1')).toHaveLength(1);
  expect(server.home.read('data/rules/out/count.csv').split('\r\n')).toHaveLength(42);

  gate.at = 10;
  const second = await must('POST', '/runs', { rule: 'count' });
  await until(`/runs/${second.id}`, hasTen);
  expect((await must('POST', `/runs/${second.id}/stop`)).status).toBe('stopped');
  expect((await ask('POST', `/runs/${second.id}/resume`)).code).toBe(409);
  expect((await must('GET', '/records?rule=count')).total).toBe(40);
  gate.at = 40;
  expect((await server.run('count')).report).toMatchObject({ pass: 3, changes: { new: 0, gone: 0 } });
  expect(site.paths().filter((path) => path === '/1')).toHaveLength(3);
});

test('an edit takes effect in a run, and one that cannot does not cost a paused run its pass', async () => {
  const [server, { site, gate, rule }] = await Promise.all([startServer(), gatedSite()]);
  const { must, until } = server;
  await server.save('count', rule);
  await must('POST', '/runs', { rule: 'count' });
  await until('/runs/1', hasTen);
  const edited = { ...rule, fields: { ...rule.fields, text: 'p' } };
  await must('PUT', '/rules/count', { text: JSON.stringify(edited), version: 1 });
  await until('/runs/1', ({ version }) => version === 2);
  gate.at = 20;

  await until('/runs/1', ({ progress }) => progress.records === 20);
  await must('POST', '/runs/1/pause');
  await must('PUT', '/rules/count', { text: JSON.stringify({ ...edited, start: `${site.url}/1` }), version: 2 });
  gate.at = 40;
  await must('POST', '/runs/1/resume');
  const run = await server.settled(1);
  expect(run).toMatchObject({ status: 'finished', version: 2, report: { pass: 1 } });
  expect(run.notices.at(-1)).toContain('cannot change its starts');
  const { records, columns } = await must('GET', '/records?run=1');
  expect(columns).toEqual(['n', 'text', '_url', '_rule_version']);
  expect(
    records.map(({ n, text, _rule_version }) => [n, text, run.versions[_rule_version]]).sort(([a], [b]) => a - b),
  ).toEqual(NUMBERS.map((n) => (n > 10 ? [n, String(n), 2] : [n, undefined, 1])));
});

test.each(['SIGKILL', 'SIGTERM'])(
  'after %s, a run goes on at the next start, with every record once',
  async (signal) => {
    const [first, { site, gate, rule }] = await Promise.all([startServer(), gatedSite()]);
    await first.save('count', rule);
    const { id } = await first.must('POST', '/runs', { rule: 'count' });
    await first.until(`/runs/${id}`, hasTen);
    await first.stop(signal);
    gate.at = 40;
    const second = await startServer({ home: first.home });
    expect((await second.settled(id)).status).toBe('finished');
    expect(await numbersIn(second, id)).toEqual(NUMBERS);
    expect(site.paths().filter((path) => path === '/1')).toHaveLength(1);
    expect(readdirSync(first.home.path('data/records')).filter((name) => name.endsWith('.jsonl'))).toHaveLength(1);
  },
);

test('a schedule never overlaps, outlasts a restart, and makes up once for the times it missed', async () => {
  const [first, { gate, rule }] = await Promise.all([startServer(), gatedSite()]);
  await first.save('count', rule);
  for (const [body, cause] of [
    [{ cron: 'often' }, 'not a cron pattern'],
    [{ cron: '0 0 31 2 *' }, 'never comes'],
    [{ cron: '0 3 * * *', zone: 'Mars/Base' }, 'not a time zone'],
  ])
    expect((await first.ask('PUT', '/rules/count/schedule', body)).error).toContain(cause);
  expect(
    (await first.must('PUT', '/rules/count/schedule', { cron: '0 3 * * *', zone: 'Asia/Shanghai' })).nextAt,
  ).toMatch(/T19:00:00/);

  await first.must('PUT', '/rules/count/schedule', { cron: '* * * * * *' });
  const { schedule } = await first.until('/rules/count', (saved) => saved.schedule.skipped);
  expect(schedule.skipped.reason).toBe('run 1 was still running');
  expect((await first.must('GET', '/runs')).runs).toMatchObject([{ id: 1, trigger: 'schedule' }]);
  await first.must('DELETE', '/rules/count/schedule');
  gate.at = 40;
  await first.settled(1);

  // Two seconds of one minute, which both pass while the server is down.
  const soon = [2, 3].map((seconds) => new Date(Date.now() + seconds * 1000).getUTCSeconds());
  await first.must('PUT', '/rules/count/schedule', { cron: `${soon} * * * * *`, zone: 'UTC' });
  await first.stop('SIGKILL');
  await sleep(3_200);
  const second = await startServer({ home: first.home });
  const { runs } = await second.until('/runs', (list) => list.runs[0].id > 1 && list.runs[0].status === 'finished');
  expect(runs).toMatchObject([{ id: 2, trigger: 'schedule' }, { id: 1 }]);
  expect((await second.must('GET', '/rules/count')).schedule.skipped).toBeUndefined();
});

test('runs wait their turn, and old ones go but for the last that finished', async () => {
  const [server, { gate, rule }] = await Promise.all([
    startServer({ flags: ['--parallel', '1', '--keep-runs', '1'] }),
    gatedSite(),
  ]);
  await Promise.all([server.save('a', rule), server.save('b', rule)]);
  await server.must('POST', '/runs', { rule: 'a' });
  expect(await server.must('POST', '/runs', { rule: 'b' })).toMatchObject({ id: 2, status: 'queued' });
  gate.at = 40;
  expect((await server.settled(2)).status).toBe('finished');
  await server.must('PUT', '/rules/a', { text: JSON.stringify({ ...rule, expect: { records: 99 } }), version: 1 });
  await server.run('a');
  expect(await server.run('a')).toMatchObject({ status: 'unmet', reasons: [expect.stringContaining('99')] });
  expect((await server.must('GET', '/runs?rule=a')).runs.map(({ id }) => id)).toEqual([4, 1]);
  expect(readdirSync(server.home.path('data/records')).filter((name) => name.endsWith('.jsonl'))).toHaveLength(3);
});

test('records are paged, searched by their values, and downloaded', async () => {
  const items = Array.from({ length: 9_000 }, (_none, id) => ({
    id,
    title: `${['Ärger', '招标 "A"', '=plain(1)'][id % 3]} no.${id}`,
  }));
  const site = await serve({ '/': JSON.stringify({ shop: 'Corner', items }) });
  const { must, save, run, send, ask, home } = await startServer();
  const pages = { items: { match: '/', rows: '$.items[*]', fields: { id: '$.id', title: '$.title' } } };
  await save('shop', { start: site.url, fields: { shop: '$.shop' }, pages });
  await run('shop');
  const ids = async (query) => {
    const { total, records } = await must('GET', `/records?rule=shop&${new URLSearchParams(query)}`);
    return [total, ...records.map(({ id }) => id)];
  };
  expect(await ids({ limit: 0 })).toEqual([9_001]);
  expect(await ids({ table: 'items', offset: 8_998 })).toEqual([9_000, 8_998, 8_999]);
  expect(await ids({ table: 'items', offset: 2_000, limit: 1_000 })).toEqual([
    9_000,
    ...items.slice(2_000, 3_000).map(({ id }) => id),
  ]);
  expect(await ids({ q: 'äRGER', offset: 2_999 })).toEqual([3_000, 8_997]);
  expect(await ids({ q: 'NO.8998 "a" 招标' })).toEqual([1, 8_998]);
  expect(await ids({ q: 'title' })).toEqual([0]);
  for (const q of ['{', 'null', '":', '\\']) expect(await ids({ q })).toEqual([0]);
  expect(await ids({ q: '.*' })).toEqual([0]);
  expect(await must('GET', '/records?rule=shop&q=plain&within=0')).toMatchObject({ isCounted: false });
  expect(await must('GET', '/records?rule=shop&q=plain')).toMatchObject({ isCounted: true, total: 3_000 });
  expect((await ask('GET', '/records?rule=shop&table=itmes')).error).toContain('did you mean "items"');

  const download = (query) => send('GET', `/api/records?rule=shop&table=items&${query}`);
  expect(parseLines(await (await download('format=jsonl')).text())).toMatchObject(items);
  const csv = await download('format=csv&q=no.8999');
  expect(csv.headers.get('content-disposition')).toMatch(/^attachment; filename="?shop.csv/);
  expect(await csv.text()).toBe(`id,title,_url,_table\r\n8999,'=plain(1) no.8999,${site.url}/,items\r\n`);
  expect(Buffer.from(await (await download('format=xlsx')).arrayBuffer()).toString('latin1', 0, 2)).toBe('PK');
  await expect.poll(() => readdirSync(home.path('data/records/exports'))).toEqual([]);
});
