import { setImmediate as turn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { loadJob } from '../../dist/library/load-job.js';
import { InlineRunner } from '../../dist/visit/runner.js';
import { NOT_FOUND, serve } from '../support/site.js';
import { crawl, folder } from '../support/windrow.js';

const rule = ({ url }, last) => ({
  start: `${url}/{1..${last}}`,
  http: { concurrency: 8, robots: false },
  fields: { n: ['p', 'number'] },
});

test.each([0, 2])(
  'a fast host keeps its limit and gives every record once, on %i threads, through failures and cookies',
  async (threads) => {
    let [open, mostOpen] = [0, 0];
    const refused = new Set();
    const site = await serve(async ({ url }) => {
      const number = Number(url.slice(1));
      mostOpen = Math.max(mostOpen, ++open);
      await turn();
      open--;
      if (number % 700 === 0 && refused.size < refused.add(number).size) return { status: 500 };
      return { headers: number % 1_100 === 0 ? { 'set-cookie': `at=${number}` } : {}, body: `<p>${number}</p>` };
    });
    const { records } = await crawl(rule(site, 3_000), { threads });
    expect(records.map(({ n }) => n).sort((a, b) => a - b)).toEqual(
      Array.from({ length: 3_000 }, (_none, index) => index + 1),
    );
    expect(site.paths()).toHaveLength(3_004);
    expect(mostOpen).toBeLessThanOrEqual(8);
  },
);

test('a chain waits for a robots.txt that falls due in the middle of it', async () => {
  const site = await serve(({ url }) => (url === '/robots.txt' ? NOT_FOUND : '<p>1</p>'));
  // The same host under a second origin, whose handshake fails.
  const start = [`${site.url}/{1..600}`, `https://${site.host}/{1..50}`, `${site.url}/{601..700}`];
  const { report } = await crawl({ ...rule(site, 1), start, http: { concurrency: 8, retries: 0 } });
  expect([report.records, report.pages.failed]).toEqual([700, 50]);
});

test('a thread that a plugin ends is replaced, and its pages fail by name', async () => {
  const site = await serve(() => '<p>1</p>');
  const home = folder({
    'end.mjs': 'export default { afterResponse: () => process.exit() };',
    'rule.json': { ...rule(site, 1), plugins: 'end.mjs', http: { retries: 0, robots: false } },
  });
  const { report } = await crawl(home.path('rule.json'), { threads: 1 });
  expect(report.failures).toMatchObject([
    { cause: 'plugin failed', samples: [{ message: expect.stringContaining('ended by a plugin') }] },
  ]);
});

test('what follows a request in trouble is handed back unsent', async () => {
  const site = await serve(({ url }) =>
    url === '/2' ? { status: 429, headers: { 'retry-after': '60' } } : '<p>1</p>',
  );
  const outcomes = [];
  const runner = new InlineRunner(await loadJob(rule(site, 1)), {
    onOutcomes: (batch) => outcomes.push(...batch),
    onFault: expect.unreachable,
  });
  runner.submit(
    [1, 2, 3, 4].map((id) => ({
      id,
      url: `${site.url}/${id}`,
      headers: {},
      isTrusted: true,
      reach: 'any',
      follows: id > 1,
    })),
  );
  await expect.poll(() => outcomes.length, { timeout: 10_000 }).toBe(4);
  await runner.close();
  expect(outcomes.sort((a, b) => a.id - b.id).map(({ kind, failure }) => failure?.cause ?? kind)).toEqual([
    'page',
    'HTTP 429',
    'not sent',
    'not sent',
  ]);
  expect(site.paths()).toEqual(['/1', '/2']);
});
