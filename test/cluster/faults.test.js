import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { saying, startRedis, startWorker, until } from '../support/cluster.js';
import { redisPath } from '../support/environment.js';
import { NOT_FOUND, serve } from '../support/site.js';
import { crawl, folder, parseLines } from '../support/windrow.js';

const CONCURRENCY = 6;

/** Ten lists of ten rows, each row with a page and a file. While `held` has a path, its answer waits. */
async function shelves() {
  const state = { held: /^$/, open: 0, mostOpen: 0 };
  const site = await serve(async ({ url }, response) => {
    const [, kind, number] = /^\/(\w+)\/(\d+)/.exec(url) ?? [];
    state.mostOpen = Math.max(state.mostOpen, ++state.open);
    if (kind === 'file') response.writeHead(200, { etag: '"1"' }).write(`${number} begins `);
    do await sleep(10);
    while (state.held.test(url) && !response.destroyed);
    state.open--;
    if (kind === 'file') return void response.end('and ends');
    if (kind === 'item') return `<h1>Item ${number}</h1><a href="/file/${number}.txt">file</a>`;
    if (kind !== 'list') return NOT_FOUND;
    const rows = Array.from(
      { length: 10 },
      (_none, row) => `<li><a href="/item/${number * 10 + row}">${number}.${row}</a></li>`,
    );
    return rows.join('') + (number < 9 ? `<a class="next" href="/list/${Number(number) + 1}">next</a>` : '');
  });
  const rule = {
    start: `${site.url}/list/0`,
    // No request may need a second try of its own.
    http: { delay: 0, concurrency: CONCURRENCY, retries: 0 },
    rows: 'li',
    fields: { place: 'a' },
    merge: { get: 'a', as: 'item' },
    next: 'a.next',
    pages: { item: { fields: { title: 'h1', file: ['a', 'download'] } } },
  };
  return { site, state, rule };
}

const sorted = (records) => records.toSorted((a, b) => a.place.localeCompare(b.place));

/** A master and two workers, held up halfway through some files. `finish` compares the outcome with that of a plain run. */
async function halfway() {
  const [redis, { site, state, rule }] = await Promise.all([startRedis(), shelves()]);
  const [home, calm] = [folder({ 'rule.json': rule }), folder({ 'rule.json': rule })];
  const [workers, undisturbed] = await Promise.all([
    Promise.all(['one', 'two'].map((name) => startWorker(redis.url, name, { flags: ['--concurrency', '3'] }))),
    crawl(calm.path('rule.json')),
  ]);
  site.requests.length = 0;
  state.held = /^\/file\/[4-9]\d/;
  const startMaster = () => home.windrow('run', 'rule.json', '--redis', redis.url, '-o', 'out.jsonl');
  const master = startMaster();
  await until(() => site.paths().filter((path) => state.held.test(path)).length === CONCURRENCY);
  const release = () => {
    state.held = /^$/;
  };
  const finish = async (running = master) => {
    const { code, stderr } = await running;
    expect(code, stderr).toBe(0);
    expect(undisturbed.records).toHaveLength(100);
    expect(sorted(parseLines(home.read('out.jsonl')))).toEqual(sorted(undisturbed.records));
    const filesIn = ({ path, read }) => readdirSync(path('downloads')).map((name) => [name, read(`downloads/${name}`)]);
    expect(filesIn(home)).toEqual(filesIn(calm));
    expect(readdirSync(home.dir).sort()).toEqual(['.windrow', 'downloads', 'out.jsonl', 'rule.json']);
    return stderr;
  };
  return { redis, site, state, workers, master, startMaster, release, finish };
}

describe.skipIf(!redisPath)('every record comes once', () => {
  test('when a worker dies, and only its own pages are asked for again', async () => {
    const { site, state, workers, release, finish } = await halfway();

    workers[0].child.kill('SIGKILL');
    release();
    expect(await finish()).toContain('Worker one is lost: it has stopped answering; its 3 requests are made again.');
    const repeats = site.requests.filter(({ url }, index, all) => all.findIndex((one) => one.url === url) < index);
    expect(repeats).toHaveLength(3);

    expect(state.mostOpen).toBe(CONCURRENCY);
  });

  test('when a worker freezes, and wakes after its pages have gone to another', async () => {
    const { site, state, workers, master, release, finish } = await halfway();
    workers[0].child.kill('SIGSTOP');
    state.held = /^\/file\/99/;
    await saying(master.child, 'stderr', /Worker one is lost/);
    await until(() => site.paths().length >= 213);
    workers[0].child.kill('SIGCONT');
    await saying(master.child, 'stderr', /Worker one has joined/);
    release();
    await finish();
  });

  test('when the master is killed and started again', async () => {
    const { site, master, startMaster, release, finish } = await halfway();
    master.child.kill('SIGKILL');
    await master;
    const again = startMaster();
    release();
    expect(await finish(again)).toContain('Resuming');
    expect(site.paths().filter((path) => path === '/list/0')).toHaveLength(1);
  });

  test('when Redis comes back empty', async () => {
    const { redis, master, release, finish } = await halfway();
    const noticed = saying(master.child, 'stderr', /Waiting for redis:/);
    await redis.stop();
    release();
    await noticed;
    await redis.start();
    expect(await finish()).toContain('answers again');
  });

  test('when Redis loses jobs without a word', async () => {
    const { redis, master, release, finish } = await halfway();
    const client = redis.connect();
    // While the master stands still, its outcomes wait in Redis.
    master.child.kill('SIGSTOP');
    release();
    await until(async () => (await client.keys('windrow:*:wait')).length > 0);
    await client.flushall();
    master.child.kill('SIGCONT');
    expect(await finish()).toContain('is lost: Redis has lost a job');
  });

  test('when a worker drains, which repeats no request, and another joins', async () => {
    const { redis, site, workers, release, finish } = await halfway();
    for (const { child } of workers) child.kill('SIGTERM');
    await Promise.all(workers.map(({ child }) => saying(child, 'stderr', /Finishing/)));
    release();
    expect((await Promise.all(workers.map(({ ended }) => ended))).map(({ code }) => code)).toEqual([0, 0]);
    await startWorker(redis.url, 'three');
    expect(await finish()).toMatch(/Worker one has left.*Worker three has joined/s);
    expect(site.paths()).toHaveLength(210);
  });
});
