import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startTenders } from '../../examples/tenders/site.mjs';
import { startRedis, startWorker } from '../support/cluster.js';
import { SERVER_KINDS, startDatabaseServer } from '../support/databases.js';
import { projectDir, redisPath } from '../support/environment.js';
import { folder, parseLines } from '../support/windrow.js';

const source = (name) => readFileSync(join(projectDir, 'examples/tenders', name), 'utf8');
const SITES = ['east', 'west', 'north'];

describe.skipIf(!SERVER_KINDS.includes('postgres'))(
  'nightly passes over several sites, into one PostgreSQL table',
  () => {
    let server;
    beforeAll(async () => {
      server = await startDatabaseServer('postgres');
    });
    afterAll(() => server.close());

    /** After the first night. */
    async function nightly({ flags = [], ...options } = {}) {
      const site = await startTenders({ names: SITES, ...options });
      onTestFinished(site.close);
      const db = await server.createDatabase();
      const rules = SITES.map((name) => [`${name}.yaml`, source('rule.yaml').replaceAll('east', name)]);
      const home = folder({ 'defaults.yaml': source('defaults.yaml'), ...Object.fromEntries(rules) });
      const windrow = (command, name, ...words) =>
        home.windrow(command, `${name}.yaml`, '--var', `site=${site.url}`, ...words);
      const run = (name, ...words) => windrow('run', name, '-o', db.url, '-o', '-', '--changes', ...flags, ...words);
      const night = async () => {
        site.requests.length = 0;
        const results = await Promise.all(SITES.map((name) => run(name)));
        return {
          codes: results.map(({ code }) => code),
          changes: results.flatMap(({ stdout }) => parseLines(stdout)),
          results,
        };
      };
      const rows = (where = 'true') => db.query(`SELECT * FROM tenders WHERE ${where} ORDER BY id`);
      const first = await night();
      expect([first.codes, first.changes.length, (await rows()).length]).toEqual([[0, 0, 0], 135, 135]);
      return { ...home, site, windrow, run, night, rows };
    }
    const told = (changes) => changes.map(({ id, _change }) => `${id} ${_change}`).sort();

    test('a quiet day writes no changes, a busy one just its own, and only a whole pass calls a notice gone', async () => {
      const { site, night, run, rows } = await nightly();
      const before = await rows();
      expect(before[0]).toMatchObject({ id: 'east-1', budget: '10000', _url: `${site.url}/east/`, _gone_at: null });
      expect(await night()).toMatchObject({ codes: [0, 0, 0], changes: [] });
      expect(site.requests.filter(({ query }) => query.has('page'))).toEqual([]);
      const times = (all) =>
        all.map(({ _first_seen, _changed_at, _rule_version }) => [_first_seen, _changed_at, _rule_version]);
      expect(times(await rows())).toEqual(times(before));
      expect(await rows('_last_seen > _first_seen')).toHaveLength(30);

      const { east, west } = site.boards;
      for (let count = 0; count < 9; count++) east.publish();
      west.notices.at(-1).budget = 7;
      west.notices.splice(20, 1);
      const added = Array.from({ length: 9 }, (_, n) => `east-${46 + n} new`);
      expect(told((await night()).changes)).toEqual([...added, 'west-45 changed']);
      expect(await rows('_changed_at > _first_seen')).toMatchObject([{ id: 'west-45', budget: '70000' }]);
      expect(await rows('_gone_at IS NOT NULL')).toEqual([]);

      expect(told(parseLines((await run('west', '--fresh')).stdout))).toEqual(['west-21 gone']);
      expect(await rows('_gone_at IS NOT NULL')).toMatchObject([{ id: 'west-21' }]);
      expect(await rows()).toHaveLength(144);
    });

    test.skipIf(!redisPath)('on a master and three workers, two of which are killed', async () => {
      const redis = await startRedis();
      const workers = await Promise.all(['a', 'b', 'c'].map((name) => startWorker(redis.url, name)));
      let interfere;
      const { site, night, rows } = await nightly({
        flags: ['--redis', redis.url],
        onRequest: ({ path }) => path.endsWith('east-50') && interfere?.(),
      });
      expect(await night()).toMatchObject({ codes: [0, 0, 0], changes: [] });

      const before = await rows("id LIKE 'west%'");
      site.boards.west.budgetClass = 'sum';
      for (const board of Object.values(site.boards)) for (let count = 0; count < 20; count++) board.publish();
      // It is not known which of them has the page, so two go.
      interfere = () => {
        for (const { child } of workers.slice(1)) child.kill('SIGKILL');
      };
      const { codes, changes, results } = await night();
      expect([codes, changes.length, new Set(told(changes)).size]).toEqual([[0, 3, 0], 40, 40]);
      expect(results[1].stderr).toContain('"budget" is found in 0%');
      expect(await rows("id LIKE 'west%'")).toEqual(before);
      expect(await rows('budget IS NOT NULL')).toHaveLength(175);
    });

    test('a renamed class fails that site alone and names the field, and the fix needs no network', async () => {
      const { site, night, run, windrow, rows, read, write } = await nightly();
      expect((await windrow('test', 'west', '--add', `${site.url}/west/west-3`, '--as', 'notice')).code).toBe(0);
      const before = await rows("id LIKE 'west%'");
      site.boards.west.budgetClass = 'sum';
      for (const board of Object.values(site.boards)) board.publish();
      const { codes, changes, results } = await night();
      expect([codes, told(changes)]).toEqual([
        [0, 3, 0],
        ['east-46 new', 'north-46 new'],
      ]);
      expect(results[1].stderr).toMatch(/"budget" is found in 0% .* see http:\S+\/west\/west-\d+/);
      expect(await rows("id LIKE 'west%'")).toEqual(before);

      site.requests.length = 0;
      const mend = (selector) =>
        write(
          'west.yaml',
          `${read('west.yaml').split('pages:')[0]}pages: { notice: { fields: { budget: ['${selector}', number] } } }`,
        );
      mend('.sum');
      expect((await windrow('test', 'west')).code).toBe(3);
      mend('.sum, .budget');
      expect((await windrow('test', 'west')).code).toBe(0);
      const fixed = await run('west', '--offline');
      expect([fixed.code, told(parseLines(fixed.stdout)), site.requests]).toEqual([0, ['west-46 new'], []]);
      expect(await rows("id LIKE 'west%' AND budget IS NOT NULL AND _gone_at IS NULL")).toHaveLength(46);
      expect((await rows("id = 'west-46'"))[0]._rule_version).not.toBe(before[0]._rule_version);
    });

    test('runs do not overlap, and neither a kill nor an outage loses anything', async () => {
      let interfere;
      const { site, run, rows } = await nightly({ onRequest: ({ path }) => path.endsWith('east-50') && interfere?.() });
      for (let count = 0; count < 20; count++) site.boards.east.publish();
      const killed = run('east');
      let overlapping;
      interfere = async () => {
        interfere = undefined;
        overlapping = await run('east');
        killed.child.kill('SIGKILL');
      };
      expect(await killed).toMatchObject({ code: null, stdout: '' });
      expect(overlapping).toMatchObject({ code: 2, stderr: expect.stringContaining('another run is using') });

      await server.stop();
      const down = await run('east').finally(server.start);
      expect(down).toMatchObject({ code: 4, stdout: '', stderr: expect.stringContaining('nothing is left to fetch') });
      site.requests.length = 0;
      const { code, stdout } = await run('east');
      expect([code, parseLines(stdout).length, site.requests]).toEqual([0, 20, []]);
      expect(await rows("id LIKE 'east%'")).toHaveLength(65);
    });
  },
);
