import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { startRedis, startWorker } from '../support/cluster.js';
import { chromiumPath, redisPath } from '../support/environment.js';
import { deadUrl, NOT_FOUND } from '../support/site.js';
import { eventually, openWorkbench, withChromium } from './browser.js';
import { shop } from './site.js';

describe.skipIf(!chromiumPath)('the other screens', () => {
  withChromium();

  test('a run is paused, resumed, searched, explained and scheduled', async () => {
    let isHeld = true;
    const routes = async ({ url }) => {
      const number = Number(url.slice(1));
      if (!number) return NOT_FOUND;
      while (isHeld && number > 60) await sleep(20);
      return number % 40 === 0 ? { status: 403 } : `<h1>Notice ${number}</h1>${number % 4 ? '<p>招标公告</p>' : ''}`;
    };
    const { server, site, page, button, see, shot, cells, go } = await openWorkbench({ routes });
    await go('/runs');
    await see('No runs yet');
    await shot('runs-empty');
    await server.save(
      'notices',
      `start: ${site.url}/{1..120}\nhttp: { delay: 10ms }\nfields: { title: h1, kind: p }\n`,
    );
    await go('/rules');
    await button('Run notices').click();
    await see('of 59');
    await button('Pause').click();
    await button('Resume').waitFor();
    await shot('run-paused');
    isHeld = false;
    await button('Resume').click();
    await see('1–50 of 117');
    await page.getByText('finished', { exact: true }).waitFor();
    expect(await page.locator('.fill-rates li').allTextContents()).toEqual(['title100%', 'kind76%']);
    expect(await page.locator('.chart .line').getAttribute('d')).toMatch(/(?:L[\d.]+,[\d.]+ ){2}/);

    await button('Last').click();
    await see('101–117 of 117');
    await page.getByLabel('Search the records').fill('NOTICE 111 招标');
    await eventually(() => cells(1)).toEqual(['Notice 111']);
    await button('1').click();
    await page.getByRole('dialog').getByText('招标公告').waitFor();
    await shot('record');
    await page.keyboard.press('Escape');
    await page.getByText('HTTP 403').click();
    await button(`${site.url}/40`).click();
    await see('As a start');
    await shot('run-fate');
    expect(await page.locator('.record').textContent()).toMatch(/Fatefailed.*403/);

    await go('/rules/notices/runs');
    await page.getByLabel('Cron pattern').fill('61 * * * *');
    await button('Set schedule').click();
    await see('is not a cron pattern');
    await shot('schedule-error');
    await button('Weekly').click();
    await button('Set schedule').click();
    await see('next run:');
    expect((await server.must('GET', '/rules/notices')).schedule.cron).toBe('0 3 * * 1');
    await shot('schedule');
    await go('/rules');
    await see('finished');
    await shot('rules');
  });

  test('a run that lacks a secret says so, and the editor takes it', async () => {
    const { server, site, page, button, see, shot, cells, go } = await openWorkbench();
    await server.save('keyed', `vars: { key: null }\nstart: ${site.url}/?key=\${key}\nrows: h2\nfields: { name: a }\n`);
    await go('/rules/keyed');
    await button('Run').click();
    await page.getByText('failed', { exact: true }).waitFor();
    await see('The secret "key" has no value');
    await shot('run-failed');
    await go('/rules/keyed');
    await page.getByRole('button', { name: /Secrets/ }).click();
    await page.getByLabel('key', { exact: true }).fill('open-sesame-42');
    await shot('editor-secrets');
    await button('Use them').click();
    await eventually(() => cells(1)).toContain('Daikon');
    expect(site.paths()).toContain('/?key=open-sesame-42');
    expect(await page.content()).not.toContain('sesame');
  });

  test('results are shown as they arrive, with each engine’s status', async () => {
    let release;
    const held = new Promise((resolve) => (release = resolve));
    const routes = async (request) => (request.url.includes('slow') ? held.then(() => shop(request)) : shop(request));
    const { server, site, page, button, see, shot, go } = await openWorkbench({ routes });
    const profile = (start) => ({
      search: { sample: 'spring', timeout: '60s' },
      start,
      rows: '.product',
      fields: { url: 'a', title: 'a', snippet: 'p' },
    });
    await server.save('quick', profile(`${site.url}/find?q=\${query}`));
    await server.save('slow', profile(`${site.url}/find?slow&q=\${query}`));
    await server.save('gone', profile(`${await deadUrl()}/?q=\${query}`));
    await go('/search');
    await see('Ask them all at once');
    await shot('search-empty');
    await page.getByLabel('Query').fill('summer');
    await button('Search').click();
    await see('quick #1');
    await see('asking');
    await shot('search-loading');
    release();
    await see('slow #1');
    await go('/engines');
    await button('Test all').click();
    await eventually(() => page.locator('.list .status').allTextContents()).toEqual(['failed', 'ok', 'ok']);
    await shot('engines');
  });

  test('a built-in engine is edited as a copy', async () => {
    // Its profile is only listed and copied here: the editor would fetch its sample.
    const { page, button, see, shot, go, ruleText } = await openWorkbench({ hasBuiltinEngines: true });
    await page.route('**/api/pages', (route) => route.abort());
    await go('/engines');
    await see('built in');
    await shot('engines-builtin');
    await button('Edit bing').click();
    await eventually(ruleText).toContain('.b_algo');
    await button('Save').click();
    await see('version 1');
    await go('/engines');
    await eventually(() => page.getByRole('row', { name: /^bing/ }).textContent()).not.toContain('built in');
  });

  test.skipIf(!redisPath)('workers are listed as they come', async () => {
    const redis = await startRedis();
    const { server, site, page, see, shot, go } = await openWorkbench({ flags: ['--redis', redis.url] });
    await go('/workers');
    await see('Waiting for a worker');
    await shot('workers-empty');
    await Promise.all(['east', 'west'].map((name) => startWorker(redis.url, name)));
    await server.save('seeds', { start: `${site.url}/?page={1..500}`, fields: { title: 'h1' } });
    await server.must('POST', '/runs', { rule: 'seeds' });
    await eventually(() => page.locator('.list tbody tr').allTextContents()).toEqual(
      ['east', 'west'].map((name) => expect.stringMatching(`^${name}runningseeds.*[1-9]$`)),
    );
    await shot('workers');
    await redis.stop();
    await see('Runs go on when it is back');
    await shot('workers-error');
  });

  test('without the token it is locked, and without the server it says so', async () => {
    const { server, page, button, see, shot } = await openWorkbench();
    await see('Go further');
    expect(page.url()).not.toContain(server.token);
    await page.evaluate(() => localStorage.clear());
    await page.reload();
    await page.getByLabel('Token').fill('not-the-token');
    await button('Unlock').click();
    await see('That is not the token');
    await shot('locked');
    await page.getByLabel('Token').fill(server.link);
    await button('Unlock').click();
    await see('Go further');
    await server.stop();
    await see('The server does not answer');
    await shot('offline');
  });
});
