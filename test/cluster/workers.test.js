import { existsSync, readdirSync, renameSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { saying, startRedis, startWorker, until } from '../support/cluster.js';
import { redisPath } from '../support/environment.js';
import { deadUrl, linksTo, NOT_FOUND, redirect, serve } from '../support/site.js';
import { cliPath, folder, parseLines } from '../support/windrow.js';
import { startServer } from '../support/workbench.js';

const numbered = ({ url }) => (/^\/\d+$/.test(url) ? `<p>${url.slice(1)}</p>` : NOT_FOUND);
const counting = (site, last, more) => ({
  start: `${site.url}/{1..${last}}`,
  http: { delay: 0 },
  fields: { n: ['p', 'number'] },
  ...more,
});

describe.skipIf(!redisPath)('workers', () => {
  test('the master says that it waits; three workers then keep one pace for the host, as the server shows', async () => {
    const [redis, site] = await Promise.all([startRedis(), serve(numbered)]);
    const server = await startServer({ flags: ['--redis', redis.url] });
    await server.save('count', counting(site, 30, { http: { delay: '100ms', jitter: 0, concurrency: 8 } }));
    await server.must('POST', '/runs', { rule: 'count' });
    await server.until('/runs/1', ({ notices }) => /^Waiting for a worker/.test(notices));
    await Promise.all(['a', 'b', 'c'].map((name) => startWorker(redis.url, name)));
    const { workers } = await server.until(
      '/workers',
      (all) => all.workers.filter(({ pagesPerSecond }) => pagesPerSecond > 0).length === 3,
    );
    expect(workers).toMatchObject(['a', 'b', 'c'].map((name) => ({ name, jobs: [{ rule: 'count' }] })));
    expect(await (await server.send('GET', '/metrics')).text()).toMatch(
      /^windrow_workers 3$.*^windrow_worker_pages_per_second\{worker="a",id="\w+"\} [\d.]+$/ms,
    );
    expect((await server.settled(1)).progress.records).toBe(30);
    // Three paces of their own would take a third as long.
    const times = site.requests.map(({ at }) => at);
    expect(times.at(-1) - times[0]).toBeGreaterThan(2_700);
  });

  test('while Redis stands still, no more requests are let out to go together afterwards', async () => {
    const [redis, site] = await Promise.all([startRedis(), serve(numbered)]);
    await startWorker(redis.url, 'one');
    const running = folder({
      'rule.json': counting(site, 8, { http: { delay: '300ms', jitter: 0, concurrency: 8 } }),
    }).windrow('run', 'rule.json', '--redis', redis.url);
    await until(() => site.paths().length === 2);
    await redis.connect().call('client', 'pause', 2_000);
    expect((await running).code).toBe(0);
    const times = site.requests.map(({ at }) => at);
    expect(Math.min(...times.slice(3).map((at, index) => at - times[index]))).toBeGreaterThan(300);
  });

  test('a page that ends its worker’s thread fails alone', async () => {
    const [redis, site] = await Promise.all([startRedis(), serve(numbered)]);
    const plugin = `export default { async afterResponse({ url }) {
if (url.endsWith('/3')) setTimeout(() => { throw new Error('poison'); });
await new Promise((resolve) => setTimeout(resolve, 100));
} };`;
    const home = folder({
      'rule.json': counting(site, 6, { plugins: 'poison.mjs', http: { delay: 0, concurrency: 4 } }),
      'poison.mjs': plugin,
    });
    await Promise.all(['a', 'b', 'c'].map((name) => startWorker(redis.url, name, { home })));
    const { stdout, stderr } = await home.windrow('run', 'rule.json', '--redis', redis.url);
    expect(
      parseLines(stdout)
        .map(({ n }) => n)
        .sort(),
    ).toEqual([1, 2, 4, 5, 6]);
    expect(stderr).toMatch(/plugin: Error: poison.*worker lost \S+\/3/s);
  });

  test('a Redis that refuses commands is named as the cause', async () => {
    const redis = await startRedis();
    await redis.connect().call('acl', 'setuser', 'app', 'on', '>pw', '~windrow:*', 'resetchannels', '+@all');
    const url = redis.url.replace('//', '//app:pw@');
    const site = await serve(numbered);
    const running = folder({ 'rule.json': counting(site, 2) }).windrow('run', 'rule.json', '--redis', url);
    await saying(running.child, 'stderr', /refuses a command: NOPERM/);
    await redis.connect().call('acl', 'setuser', 'app', '&windrow:*');
    await startWorker(url, 'one');
    expect(
      parseLines((await folder({ 'rule.json': counting(site, 2) }).windrow('run', 'rule.json', '--redis', url)).stdout),
    ).toHaveLength(2);
  });

  test('one worker serves several jobs within its capacity, and leaves no queue behind', async () => {
    let [open, mostOpen] = [0, 0];
    const slowly = async (request) => {
      mostOpen = Math.max(mostOpen, ++open);
      await sleep(40);
      open--;
      return numbered(request);
    };
    const [redis, ...sites] = await Promise.all([startRedis(), serve(slowly), serve(slowly)]);
    const home = folder(
      Object.fromEntries(
        sites.map((site, index) => [`${index}.json`, counting(site, 100, { http: { delay: 0, concurrency: 50 } })]),
      ),
    );
    const runs = sites.map((_site, index) => home.windrow('run', `${index}.json`, '--redis', `${redis.url}/3`));
    await Promise.all(runs.map(({ child }) => saying(child, 'stderr', /Waiting for a worker/)));
    const worker = await startWorker(`${redis.url}/3`, 'only', { flags: ['--concurrency', '4'] });
    expect((await Promise.all(runs)).map(({ stdout }) => parseLines(stdout).length)).toEqual([100, 100]);
    expect(sites.map(({ requests }, index) => requests[0].at < sites[1 - index].requests.at(-1).at)).toEqual([
      true,
      true,
    ]);
    // A job that came first gives back its extra half as its requests end.
    expect(mostOpen).toBeLessThanOrEqual(8);
    worker.child.kill('SIGTERM');
    await worker.ended;
    const client = redis.connect();
    await client.select(3);
    expect(await client.keys('windrow:*:*')).toEqual([]);
  });

  test('a password and TLS; what is wrong with either is named, and the password is not shown', async () => {
    const [redis, site] = await Promise.all([startRedis({ password: 'p@ss/w+rd', usesTls: true }), serve(numbered)]);
    const home = folder({ 'rule.json': counting(site, 3) });
    const trusting = { NODE_EXTRA_CA_CERTS: redis.caPath };
    const run = (url, env = trusting) =>
      home.start(process.execPath, [cliPath, 'run', 'rule.json', '--redis', url], env);
    const bare = redis.url.replace(/:[^:]*@/, '');
    const refusals = await Promise.all([
      run(redis.url, {}),
      home.start(process.execPath, [cliPath, 'worker', '--redis', redis.url.replace('w%2Brd', 'wrong')], trusting),
      home.start(process.execPath, [cliPath, 'worker', '--redis', bare], trusting),
      home.windrow('worker', '--redis', 'redis://:p@ss/w+rd@host'),
    ]);
    const causes = [
      'NODE_EXTRA_CA_CERTS',
      'password or user name is wrong',
      'it needs a password',
      'a Redis URL is written as',
    ];
    expect(refusals).toMatchObject(causes.map((cause) => ({ code: 2, stderr: expect.stringContaining(cause) })));
    const down = await run((await deadUrl()).replace('http', 'redis'));
    expect(down).toMatchObject({ code: 4, stderr: expect.stringContaining('ECONNREFUSED') });

    await startWorker(bare, 'safe', { env: { ...trusting, WINDROW_REDIS_PASSWORD: 'p@ss/w+rd' } });
    const good = await run(redis.url);
    expect(parseLines(good.stdout)).toHaveLength(3);
    expect(JSON.stringify([refusals, good])).not.toMatch(/p(?:@|%40)ss/);
  });

  test('a login, its secrets and the response store work through workers, and Redis sees none of it', async () => {
    const site = await serve(({ url, body, headers }) => {
      if (url === '/login')
        return body === 'key=open-sesame' ? { headers: { 'set-cookie': 'sid=s3ssion' }, body: 'in' } : { status: 403 };
      return headers.cookie === 'sid=s3ssion' && headers['x-key'] === 'open-sesame'
        ? url === '/1'
          ? redirect('/4')
          : numbered({ url })
        : { status: 403 };
    });
    const redis = await startRedis();
    const seen = [];
    const monitor = await redis.connect().monitor();
    monitor.on('error', () => {}).on('monitor', (_time, words) => seen.push(...words));
    const http = { delay: 0, robots: false, headers: { 'X-Key': '${key}' } };
    const login = { steps: [{ url: `${site.url}/login`, form: { key: '${key}' } }] };
    const home = folder({ 'rule.json': counting(site, 3, { vars: { key: null }, http, login, keepResponses: true }) });
    await startWorker(redis.url, 'one');
    const numbersOf = ({ stdout }) =>
      parseLines(stdout)
        .map(({ n }) => n)
        .sort();
    expect(numbersOf(await home.windrow('run', 'rule.json', '--var', 'key=open-sesame', '--redis', redis.url))).toEqual(
      [2, 3, 4],
    );
    expect(numbersOf(await home.windrow('run', 'rule.json', '--offline'))).toEqual([2, 3, 4]);
    monitor.disconnect();
    const letters = seen.flatMap((word) => /"base64":"([^"]+)"/.exec(word)?.[1] ?? []);
    expect(letters.length).toBeGreaterThan(3);
    expect([...seen, ...letters.map((sealed) => Buffer.from(sealed, 'base64'))].join()).not.toMatch(/sesame|s3ssion/);
  });

  test('a plugin loads from the worker’s own disk, and one that differs is refused unrun', async () => {
    const [redis, site] = await Promise.all([startRedis(), serve(numbered)]);
    const plugin = `import { writeFileSync } from 'node:fs';\nwriteFileSync('loaded', '');\nexport default { steps: { place: () => process.cwd() } };\n`;
    const home = folder({
      'rule.json': counting(site, 4, { plugins: 'lib/place.mjs', fields: { place: ['p', 'place'] } }),
      'lib/place.mjs': plugin,
    });
    const differing = await startWorker(redis.url, 'differing', {
      home: folder({ 'lib/place.mjs': `${plugin}// edited` }),
    });
    await startWorker(redis.url, 'lacking');
    const master = home.windrow('run', 'rule.json', '--redis', redis.url);
    await saying(
      master.child,
      'stderr',
      /^(?=.*differing is refused: [^\n]*differs from the master's)(?=.*lacking is refused: [^\n]*no such file)(?=.*Waiting for a worker)/s,
    );
    const good = await startWorker(redis.url, 'good', {
      home: folder({ 'copy/lib/place.mjs': plugin.replaceAll('\n', '\r\n') }),
      flags: ['--plugins', 'copy'],
    });
    expect(parseLines((await master).stdout).map(({ place }) => place)).toEqual(Array(4).fill(good.home.dir));
    expect(existsSync(differing.home.path('loaded'))).toBe(false);
  });

  test('downloads go to a shared folder; a worker that cannot see it is refused before it fetches', async () => {
    const [redis, site] = await Promise.all([startRedis(), serve({ '/': linksTo('/a.txt'), '/a.txt': 'bytes' })]);
    const home = folder({ 'job/rule.json': { start: site.url, fields: { file: ['a', 'download'] } } });
    const master = home.windrow('run', 'job/rule.json', '--redis', redis.url, '--state', 'state');
    await saying(master.child, 'stderr', /Waiting for a worker/);
    // As another machine would have it: not at the master's path.
    renameSync(home.path('job'), home.path('mount'));
    const refused = saying(master.child, 'stderr', /far is refused: it does not share the folder/);
    await startWorker(redis.url, 'far');
    await refused;
    expect(site.requests).toEqual([]);
    await startWorker(redis.url, 'near', { flags: ['--shared', home.path('mount')] });
    expect(parseLines((await master).stdout)).toMatchObject([{ file: 'downloads/a.txt' }]);
    expect(home.read('mount/downloads/a.txt')).toBe('bytes');
  });

  test('a mirror through workers is the same copy', async () => {
    const pages = {
      '/': `${linksTo('a.html', 'moved', 'dead')}<img src="big.png">`,
      '/a.html': linksTo('/', 'moved'),
      '/moved': redirect('/a.html'),
    };
    const [redis, site] = await Promise.all([
      startRedis(),
      serve({ ...pages, '/big.png': { headers: { 'content-type': 'image/png' }, body: Buffer.alloc(3 << 20, 1) } }),
    ]);
    const home = folder();
    await Promise.all(['one', 'two'].map((name) => startWorker(redis.url, name)));
    const copy = async (dir, ...more) => {
      expect((await home.windrow('mirror', site.url, '-o', dir, '--delay', '0', ...more)).code).toBe(0);
      const files = readdirSync(home.path(dir), { recursive: true, withFileTypes: true }).filter(
        (entry) => entry.isFile() && !entry.parentPath.includes('/.windrow/'),
      );
      return files
        .map(({ parentPath, name }) => `${parentPath}/${name}`.slice(home.path(dir).length))
        .filter((path) => !path.startsWith('/.windrow/'))
        .sort()
        .map((path) => [path, home.read(dir + path).slice(-2_000)]);
    };
    const [local, spread] = [await copy('local'), await copy('spread', '--redis', redis.url)];
    expect(local.length).toBeGreaterThan(3);
    expect(spread).toEqual(local);
  });
});
