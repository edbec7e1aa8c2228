import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { describe, expect, test } from 'vitest';
import { chromiumPath } from '../support/environment.js';
import { parseLines } from '../support/windrow.js';
import { eventually, openWorkbench, withChromium } from './browser.js';
import { SEEDS } from './site.js';

const namesOf = (seeds) => seeds.map(({ name }) => name);

describe.skipIf(!chromiumPath)('building by pointing', () => {
  withChromium();

  test('a list, its detail pages and its paging, by clicks alone; then a run and its CSV', async () => {
    const { server, site, page, frame, button, see, point, shot, cells } = await openWorkbench();
    await see('Go further');
    await shot('rules-empty');
    await page.getByLabel('URL or cURL line').fill(site.url);
    await button('New rule').click();
    await see('Click a value that you want');
    await shot('editor-empty');

    await point('Pak choi', 'Added the field title');
    await point('Daikon', 'Found 6 rows');
    await eventually(() => cells(1)).toEqual(namesOf(SEEDS.slice(0, 6)));
    await point('£2.30', 'Added the field price');
    await point(SEEDS[0].blurb, 'Added the field');
    await page.getByRole('tab', { name: 'Next page' }).click();
    await point('Next ›', 'Set the link to the next page');
    await page.getByRole('tab', { name: 'Go through a link' }).click();
    await point('Snow pea', 'join this record');
    await point(SEEDS[3].code, 'Added the field code');
    await point(SEEDS[3].depth, 'Added the field depth');
    await shot('editor-detail');
    await page.getByRole('tab', { name: 'start' }).click();
    await page.getByLabel('Name of the field title').fill('name');
    await page.keyboard.press('Enter');
    await see('Renamed title to name');
    await page.getByLabel('Name of the rule').fill('seeds');
    await frame.getByText('Winter melon').hover();
    await shot('editor');
    const fetched = site.paths().filter((path) => !/css|svg/.test(path));
    expect(fetched).toEqual(['/', '/seed/4']);

    await button('Save and run').click();
    await see('Pause');
    await eventually(() => cells(1)).toContain('Pak choi');
    await shot('run-live');
    await page.getByText('finished', { exact: true }).waitFor();
    await see('1–18 of 18');
    await shot('run');
    const [download] = await Promise.all([page.waitForEvent('download'), button('Download CSV').click()]);
    expect(download.suggestedFilename()).toBe('seeds.csv');
    const byName = (a, b) => a.name.localeCompare(b.name);
    const rows = parse(readFileSync(await download.path()), { bom: true, columns: true }).sort(byName);
    expect(rows).toMatchObject(
      SEEDS.toSorted(byName).map(({ name, price, code, depth }) => ({ name, price: String(price), code, depth })),
    );

    // What it saved is a plain rule file.
    expect(server.home.read('data/rules/seeds.yaml')).not.toMatch(/css-1x9fk2/);
    const { stdout } = await server.home.windrow('try', 'data/rules/seeds.yaml');
    expect(namesOf(parseLines(stdout))).toEqual(namesOf(SEEDS.slice(0, 6)));
  });

  test('an engine’s profile, by clicks alone; then a search, a run and its CSV', async () => {
    const { site, page, button, see, point, shot, go, ruleText } = await openWorkbench();
    await go('/engines');
    await see('There is no engine yet');
    await shot('engines-empty');
    await button('New engine').click();
    await page.getByLabel('Address of the results').fill(`${site.url}/find?q=sow+in`);
    await page.getByLabel('The words that you searched for').fill('heron');
    await button('Open the results').click();
    await see('"heron" is not in that request');
    await shot('engines-new');
    await page.getByLabel('The words that you searched for').fill('sow in');
    await button('Open the results').click();

    await point('Pak choi', 'Added the field title');
    await point('Daikon', 'Found 6 rows');
    await point(SEEDS[1].blurb, 'Added the field snippet');
    await page.getByRole('tab', { name: 'Next page' }).click();
    await point('Next ›', 'Set the link to the next page');
    await button('Categories: general').click();
    await page.getByLabel('A search in any of these').fill('seeds, shops');
    await button('Set them').click();
    await see('Categories: seeds, shops');
    expect(await ruleText()).toContain('/find?q=${query}');
    await shot('editor-engine');
    await button('Save and test').click();
    await see('6 results in');

    await button('seeds').click();
    await page.getByLabel('Query').fill('autumn');
    await page.keyboard.press('Enter');
    const autumn = SEEDS.filter(({ blurb }) => blurb.includes('autumn'));
    await eventually(() => page.locator('.hits h2').allTextContents()).toEqual(namesOf(autumn));
    expect(await page.locator('.hits h2 a').first().getAttribute('href')).toBe(`${site.url}/seed/3`);
    await shot('search');
    const [download] = await Promise.all([page.waitForEvent('download'), button('Download CSV').click()]);
    const rows = parse(readFileSync(await download.path()), { bom: true, columns: true });
    expect(rows).toMatchObject(
      autumn.map(({ id, name, blurb }) => ({ url: `${site.url}/seed/${id}`, title: name, snippet: blurb })),
    );

    await go('/engines');
    await button('Test engine').click();
    await see('6 results in');
  });

  test('by keyboard alone', async () => {
    const { site, page, see, laidOut, cells } = await openWorkbench();
    const { keyboard } = page;
    const tabTo = async (locator) => {
      await locator.waitFor();
      for (let presses = 0; !(await locator.evaluate((element) => element === document.activeElement)); presses++) {
        expect(presses).toBeLessThan(40);
        await keyboard.press('Tab');
      }
    };
    const pick = async (text, answer) => {
      const aimed = async () => (await page.locator('.aim').allTextContents()).join();
      while (!(await aimed()).includes(text)) {
        const before = await aimed();
        await keyboard.press('ArrowDown');
        await eventually(aimed).not.toBe(before);
      }
      await keyboard.press('Enter');
      await see(answer);
    };
    await tabTo(page.getByLabel('URL or cURL line'));
    await keyboard.type(`${site.url}\n`);
    await laidOut();
    await tabTo(page.locator('iframe'));
    await pick('Pak choi', 'Added the field title');
    await pick('£1.95', 'Added the field price');
    await pick('Garlic chives', 'Found 6 rows');
    await eventually(() => cells(2)).toEqual(SEEDS.slice(0, 6).map(({ price }) => String(price)));
    await keyboard.press('Control+z');
    await eventually(() => cells(1)).toEqual(['Pak choi']);
    await keyboard.press('Enter');
    await see('Found 6 rows');
    await tabTo(page.getByRole('button', { name: 'Save and run' }));
    await keyboard.press('Enter');
    await see('1–6 of 6');
    await tabTo(page.getByRole('button', { name: 'Download CSV' }));
    const [download] = await Promise.all([page.waitForEvent('download'), keyboard.press('Enter')]);
    expect(readFileSync(await download.path(), 'utf8')).toContain('Daikon,2.65');
  });
});
