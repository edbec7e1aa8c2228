// The crawl benchmark. docs/performance.md describes the job and the settings below.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { compareRecords, digestRecords } from './agreement.mjs';
import { CONTENDERS } from './contenders.mjs';
import { COPIES, exitWith, inTemporaryFolder, PORT, pages, ROUNDS, serveSites, timed } from './harness.mjs';

const { SITES = 'small,large,news', PEERS = 'go,scrapy,crawlee' } = process.env;
/** How many times as fast as each peer Windrow must be. */
const TARGETS = { go: 1.4, scrapy: 5, crawlee: 5 };
const MOST_MEGABYTES = 400;
/** A run this long is not repeated. */
const LONG_RUN_SECONDS = 20;

function runOnce(command, site) {
  return inTemporaryFolder(async (dir) => {
    const out = join(dir, 'out.jsonl');
    const usage = await timed(command(site, `http://127.0.0.1:${PORT}/${site}/index.html`, out, dir), dir);
    return { ...usage, records: await digestRecords(out) };
  });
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
exitWith(misses);
