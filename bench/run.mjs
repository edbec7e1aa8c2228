// The crawl benchmark. docs/performance.md describes the job and the settings below.
import { spawn, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { installDebianPackages } from '../scripts/debian.mjs';
import { compareRecords, digestRecords } from './agreement.mjs';
import { CONTENDERS } from './contenders.mjs';

const {
  COPIES = '4',
  PORT = '8931',
  SITES = 'small,large,news',
  PEERS = 'go,scrapy,crawlee',
  ROUNDS = '3',
} = process.env;
const pages = resolve(process.env.PAGES ?? '../shared/corpora/real-pages');
/** How many times as fast as each peer Windrow must be. */
const TARGETS = { go: 1.4, scrapy: 5, crawlee: 5 };
const MOST_MEGABYTES = 400;
/** A run this long is not repeated. */
const LONG_RUN_SECONDS = 20;

const NEEDED = {
  '/usr/sbin/nginx': 'nginx-light',
  '/usr/bin/time': 'time',
  '/usr/share/doc/postgresql-doc-15/html': 'postgresql-doc-15',
  '/usr/share/doc/python3.11/html': 'python3.11-doc',
};

async function serveSites() {
  const missing = Object.entries(NEEDED).flatMap(([path, name]) => (existsSync(path) ? [] : name));
  if (!installDebianPackages(missing)) throw new Error(`install these Debian packages first: ${missing.join(' ')}`);
  const env = { ...process.env, COPIES, PAGES: existsSync(pages) ? pages : '', PATH: `${process.env.PATH}:/usr/sbin` };
  const server = spawn('bash', ['bench/site', PORT], { env, stdio: ['ignore', 'ignore', 'inherit'] });
  process.on('exit', () => server.kill());
  for (let tries = 0; tries < 100; tries++) {
    await sleep(200);
    if (server.exitCode !== null) break;
    if (await fetch(`http://127.0.0.1:${PORT}/small/index.html`).catch(() => false)) return;
  }
  throw new Error('nginx did not start');
}

async function runOnce(command, site) {
  const dir = mkdtempSync(join(tmpdir(), 'windrow-bench-'));
  try {
    const [out, usage] = [join(dir, 'out.jsonl'), join(dir, 'usage')];
    const words = command(site, `http://127.0.0.1:${PORT}/${site}/index.html`, out, dir);
    const { status, stderr } = spawnSync('/usr/bin/time', ['-o', usage, '-f', '%e %M', ...words], {
      cwd: dir,
      maxBuffer: 1 << 28,
    });
    if (status !== 0) throw new Error(`${words.join(' ')} failed:\n${stderr}`);
    const [seconds, kilobytes] = readFileSync(usage, 'utf8').split(' ').map(Number);
    return { seconds, megabytes: kilobytes / 1024, records: await digestRecords(out) };
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

/** The contenders take turns. Each gets its median time and its highest memory. */
async function measure(commands, site) {
  const runs = new Map([...commands.keys()].map((name) => [name, []]));
  for (let round = 0; round < Number(ROUNDS); round++) {
    for (const [name, done] of runs)
      if (!(done[0]?.seconds > LONG_RUN_SECONDS)) done.push(await runOnce(commands.get(name), site));
  }
  return [...runs].map(([name, done]) => ({
    ...done.sort((a, b) => a.seconds - b.seconds)[done.length >> 1],
    name,
    megabytes: Math.max(...done.map(({ megabytes }) => megabytes)),
  }));
}

const misses = [];
const commands = new Map();
for (const name of ['windrow', ...PEERS.split(',').filter(Boolean)]) {
  try {
    commands.set(name, CONTENDERS[name]());
  } catch (error) {
    misses.push(`${name} was not run: ${error.message}`);
  }
}
await serveSites();

console.log(
  `COPIES=${COPIES}\n\n| Site | Tool | Records | Seconds | Peak MB | Same text | Windrow's lead |\n|---|---|--:|--:|--:|--:|--:|`,
);
for (const site of SITES.split(',')) {
  if (site === 'news' && !existsSync(pages)) {
    console.error(`Skipping news: there is no ${pages}; PAGES names a folder of saved pages.`);
    continue;
  }
  const [ours, ...peers] = await measure(commands, site);
  const row = ({ name, records, seconds, megabytes }, ...more) =>
    console.log(`| ${[site, name, records.size, seconds.toFixed(2), megabytes.toFixed(0), ...more].join(' | ')} |`);
  row(ours, '', '');
  if (ours.megabytes >= MOST_MEGABYTES) misses.push(`${site}: ${MOST_MEGABYTES} MB or more`);
  for (const peer of peers) {
    const { agrees, sameText } = compareRecords(site, ours.records, peer.records);
    const lead = peer.seconds / ours.seconds;
    row(peer, `${(sameText * 100).toFixed(1)}%`, `${lead.toFixed(2)}×`);
    if (!agrees) misses.push(`${site}: the records differ from those of ${peer.name}`);
    if (lead < TARGETS[peer.name]) misses.push(`${site}: under ${TARGETS[peer.name]} times ${peer.name}`);
  }
}
for (const miss of misses) console.error(`Missed: ${miss}`);
process.exit(misses.length > 0 ? 1 : 0);
