// Crawls through Redis. docs/performance.md describes the method.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { compareRecords, digestRecords } from './agreement.mjs';
import { install, inTemporaryFolder, median, PORT, ROUNDS, serveSites, timed } from './harness.mjs';
import { cli, countLines, listen, measure, report } from './measurements.mjs';

const REDIS_PORT = Number(PORT) + 1;
const REDIS = `redis://127.0.0.1:${REDIS_PORT}`;
const seconds = (time) => `${time.toFixed(1)} s`;

const children = [];
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
});

async function launch(program, words, sign) {
  const child = spawn(program, words);
  children.push(child);
  await new Promise((ready, reject) => {
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => sign.test(text) && ready());
    child.on('exit', () => reject(new Error(`${program} did not start`)));
  });
  return child;
}

async function withWorkers(count, words, work) {
  const workers = await Promise.all(
    Array.from({ length: count }, () => launch(process.execPath, words, /requests at a time/)),
  );
  try {
    return await work(workers);
  } finally {
    await Promise.all(workers.map((child) => child.kill('SIGKILL') && once(child, 'exit')));
  }
}

const worker = (...flags) => [cli, 'worker', '--redis', REDIS, ...flags];

/** `during` gets what rewrites the rule. */
function crawl(rule, flags, during) {
  return inTemporaryFolder(async (dir) => {
    const write = (content) => writeFileSync(join(dir, 'rule.json'), JSON.stringify(content));
    if (typeof rule === 'object') write(rule);
    const words = [
      process.execPath,
      cli,
      'run',
      typeof rule === 'object' ? 'rule.json' : resolve(rule),
      '-o',
      'out.jsonl',
      ...flags,
    ];
    const [usage] = await Promise.all([timed(words, dir), during?.(write)]);
    const out = join(dir, 'out.jsonl');
    return { ...usage, count: await countLines(out), records: typeof rule === 'string' && (await digestRecords(out)) };
  });
}

async function relay() {
  await serveSites();
  for (const site of ['small', 'large']) {
    const start = ['--var', `start=http://127.0.0.1:${PORT}/${site}/index.html`];
    const [local, relayed] = [[], []];
    while (local.length < Number(ROUNDS)) {
      local.push(await crawl('bench/manual.yaml', start));
      relayed.push(await withWorkers(1, worker(), () => crawl('bench/manual.yaml', [...start, '--redis', REDIS])));
    }
    const agreement = compareRecords(site, local[0].records, relayed[0].records);
    if (relayed.some(({ count }) => count !== local[0].count) || agreement.sameText < 1)
      throw new Error(`the records differ: ${JSON.stringify(agreement)}`);
    const [own, theirs] = [local, relayed].map((runs) => median(runs.map((run) => run.seconds)));
    report(
      `One worker on \`${site}\`, beside a local run`,
      `${Math.round((100 * own) / theirs)}% of its speed (${seconds(theirs)} against ${seconds(own)})`,
      own / theirs >= 0.7,
    );
  }
}

async function scale() {
  const [HOSTS, PAGES] = [100, 80];
  const slowly = (_request, response) => setTimeout(() => response.end('<h1>A page</h1>'), 100);
  const hosts = await Promise.all(Array.from({ length: HOSTS }, () => listen(slowly)));
  const rule = { start: hosts.map((url) => `${url}/{1..${PAGES}}`), http: { delay: 0 }, fields: { title: 'h1' } };
  const times = [];
  for (const count of [1, 4]) {
    const run = await withWorkers(count, worker('--concurrency', '12', '--threads', '1'), () =>
      crawl(rule, ['--redis', REDIS]),
    );
    if (run.count !== HOSTS * PAGES) throw new Error(`${run.count} records`);
    times.push(run.seconds);
  }
  const [one, four] = times;
  report(
    'Four workers of 12 requests, beside one, on 100 hosts that take 100 ms',
    `${(one / four).toFixed(2)} times as fast (${seconds(four)} against ${seconds(one)})`,
    one / four >= 3.5,
  );
}

async function ceiling() {
  const PAGES = Number(process.env.CEILING_PAGES ?? 500_000);
  // The proxy keeps the master from looking up the made-up host.
  const http = { delay: 0, concurrency: 16, robots: false, proxy: 'http://127.0.0.1:9' };
  const rule = {
    start: 'http://host1.invalid/1',
    scope: { hosts: '*', traps: false },
    http,
    fields: { title: 'h1', text: 'p' },
    follow: 'a',
  };
  const size = await withWorkers(2, ['bench/idle-worker.mjs', REDIS, String(PAGES)], () =>
    crawl(rule, ['--redis', REDIS]),
  );
  if (size.count !== PAGES) throw new Error(`${size.count} records`);
  const rate = Math.round(PAGES / size.seconds);
  report(
    `The master's ceiling, over ${PAGES} pages`,
    `${rate} pages a second, in ${Math.round(size.megabytes)} MB`,
    rate >= 5_000,
  );
}

async function delays() {
  const seen = [];
  const site = await listen(({ url, headers }, response) => {
    seen.push({ url, at: performance.now(), mark: headers['x-mark'] });
    setTimeout(() => response.end('<h1>A page</h1>'), 30);
  });
  const rule = { start: `${site}/{1..1500}`, http: { delay: 0, concurrency: 6 }, fields: { title: 'h1' } };
  const waitFor = async (find) => {
    while (!find()) await sleep(5);
    return find();
  };
  await withWorkers(3, worker('--concurrency', '2'), (workers) =>
    crawl(rule, ['--redis', REDIS, '--watch'], async (write) => {
      await waitFor(() => seen[200]);
      const editedAt = performance.now();
      write({ ...rule, http: { ...rule.http, headers: { 'X-Mark': 'edited' } } });
      await waitFor(() => seen.length > 400 && seen.slice(-200).every(({ mark }) => mark));
      const edit = seen[seen.findLastIndex(({ mark }) => !mark) + 1].at - editedAt;
      report(
        'From saving a watched rule until three workers fetch by it alone',
        `${Math.round(edit)} ms`,
        edit <= 1_000,
      );

      const killedAt = performance.now();
      workers.pop().kill('SIGKILL');
      const firsts = () => new Map(seen.toReversed().map((request) => [request.url, request]));
      const repeat = await waitFor(() => {
        const first = firsts();
        return seen.find((request) => first.get(request.url) !== request);
      });
      report(
        "From a worker's death until its pages are asked for again",
        seconds((repeat.at - killedAt) / 1000),
        repeat.at - killedAt <= 15_000,
      );
    }),
  );
}

install({ '/usr/bin/redis-server': 'redis-server', '/usr/bin/time': 'time' });
await launch('redis-server', ['--bind', '127.0.0.1', '--port', String(REDIS_PORT), '--save', ''], /Ready to accept/);
await measure({ relay, scale, ceiling, delays });
