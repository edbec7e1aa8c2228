import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { chromiumPath } from '../support/environment.js';
import { bytes, json, NOT_FOUND, serve } from '../support/site.js';
import { eventually, openWorkbench, withChromium } from './browser.js';
import { SEEDS, shop } from './site.js';

const listRule = ({ url }) => `# The shop\nstart: ${url}/\nrows: li.product\nfields:\n  name: h2\n`;

async function openEditor(options, ruleFor = listRule) {
  const workbench = await openWorkbench(options);
  await workbench.server.save('shop', ruleFor(workbench.site));
  await workbench.go('/rules/shop');
  const { page, code } = workbench;
  const typeAtEnd = async (text) => {
    await code.click();
    await page.keyboard.press('Control+End');
    await page.keyboard.insertText(text);
  };
  return { ...workbench, typeAtEnd };
}

describe.skipIf(!chromiumPath)('the editor', () => {
  withChromium();

  test('records, errors, completion, highlights and steps follow the typing, with no fetch', async () => {
    const { site, page, frame, see, shot, cells, typeAtEnd, ruleText, laidOut } = await openEditor();
    await laidOut();
    await typeAtEnd('  price: [.price, number]\n');
    await eventually(() => cells(2)).toEqual(SEEDS.slice(0, 6).map(({ price }) => String(price)));

    await page.locator('.cm-line', { hasText: 'price:' }).hover({ position: { x: 110, y: 8 } });
    await see('matches 6 elements');
    await eventually(() => frame.locator('[data-windrow-focus]').allTextContents()).toEqual(
      SEEDS.slice(0, 6).map(({ price }) => `£${price.toFixed(2)}`),
    );

    await typeAtEnd('  stock: [.blurb, span.stock, number]\n');
    await page.getByRole('tab', { name: /Steps/ }).click();
    await eventually(() => page.locator('.went-empty').allTextContents()).toEqual([
      expect.stringMatching(/^css: span.stocknothing/),
    ]);
    expect(await page.locator('.chain', { hasText: '.price' }).textContent()).toMatch(/£1\.95.*number1\.95/);
    await page.locator('.went-empty').scrollIntoViewIfNeeded();
    await shot('editor-steps');

    await page.getByRole('tab', { name: /Records/ }).click();
    await typeAtEnd('nexxt: a.next\n');
    await see('did you mean "next"?');
    expect(await page.locator('.cm-lintRange-error').textContent()).toBe('nexxt');
    expect(await cells(1)).toContain('Daikon');
    await page.keyboard.type('http:\nconc', { delay: 30 });
    await page.getByRole('option', { name: /concurrency/ }).waitFor();
    await shot('editor-error');
    await sleep(100);
    await page.keyboard.press('Enter');
    await eventually(ruleText).toMatch(/\nhttp:\n {2}concurrency/);
    await page.keyboard.press('Control+Home');
    await page.keyboard.press('Enter');
    await page.keyboard.press('ArrowUp');
    await page.keyboard.type('follow: { get: [a, outer', { delay: 30 });
    await page.getByRole('option', { name: 'outerHtml' }).waitFor();
    expect(site.paths().filter((path) => path === '/')).toHaveLength(1);
  });

  test('Suggest fills in a list, and keeps the comments', async () => {
    const { button, see, cells, ruleText, laidOut } = await openEditor(
      {},
      ({ url }) => `# The shop\nstart: ${url}/ # page one\n`,
    );
    await laidOut();
    await button('Suggest').click();
    await see('Suggested');
    await eventually(() => cells(1)).toEqual(SEEDS.slice(0, 6).map(({ name }) => name));
    expect(await ruleText()).toMatch(/^# The shop\nstart: .* # page one\nrows: .*\nnext: /s);
  });

  test('a stale edit is refused and kept; history shows the changes and goes back', async () => {
    const { server, site, page, button, see, shot, typeAtEnd, ruleText, laidOut } = await openEditor();
    await laidOut();
    await server.must('PUT', '/rules/shop', { text: `${listRule(site)}  theirs: .blurb\n`, version: 1 });
    await typeAtEnd('  mine: .price\n');
    await page.keyboard.press('Control+s');
    await see('The rule has changed since you began');
    await eventually(() => page.locator('.cm-deletedChunk').textContent()).toContain('theirs');
    await shot('conflict');
    await button('Cancel').click();
    await page.reload();
    await eventually(ruleText).toContain('mine: .price');
    await button('Save').click();
    await button('Save mine as version 3').click();
    await page.getByText('version 3', { exact: true }).waitFor();

    await page.getByRole('link', { name: 'History' }).click();
    await page.getByRole('button', { name: /Version 2/ }).click();
    await eventually(() => page.locator('.diff .cm-changedLine').allTextContents()).toEqual(['  theirs: .blurb']);
    await shot('history');
    await button('Restore').click();
    await page.getByText('version 4', { exact: true }).waitFor();
    expect(server.home.read('data/rules/shop.yaml')).toBe(`${listRule(site)}  theirs: .blurb\n`);
    await page.getByRole('link', { name: 'Editor' }).click();
    expect(await ruleText()).toContain('theirs');
  });

  test('a cURL line makes the request, and its cookie stays out of the rule', async () => {
    const routes = ({ method, body, headers }) =>
      method === 'POST' && headers.cookie === 'sid=open-sesame-42'
        ? json({ items: [1, 2, 3].map((id) => ({ id, asked: JSON.parse(body).q })) })
        : shop({ url: '/' });
    const { site, page, button, see, shot, cells, ruleText } = await openEditor(
      { routes },
      ({ url }) => `start: ${url}/\n`,
    );
    await button('Paste cURL').click();
    await page
      .getByRole('textbox', { name: 'cURL line' })
      .fill(
        `curl '${site.url}/api' \\\n -H 'content-type: application/json' \\\n -b 'sid=open-sesame-42' --data-raw '{"q":"peas"}'`,
      );
    await shot('editor-curl');
    await button('Use it').click();
    await page.frameLocator('iframe').getByText('peas').waitFor();
    await button('Suggest').click();
    await see('Suggested');
    await eventually(() => cells(2)).toEqual(['peas', 'peas', 'peas']);
    expect(await ruleText()).not.toContain('sesame');
    await shot('editor-json');
  });

  test('another tool’s file is imported, in its own charset', async () => {
    const { site, page, see, cells, ruleText } = await openWorkbench();
    const name = '<C3 FB B3 C6>';
    const sitemap = `{"_id":"shop","startUrl":["${site.url}/"],"selectors":[{"id":"${name}${name}","type":"SelectorText","parentSelectors":["_root"],"selector":"h2","multiple":true}]}`;
    await page
      .locator('input[type=file]')
      .setInputFiles({ name: 'notes.txt', mimeType: 'text/plain', buffer: Buffer.from('hello') });
    await see('is no file of Windbell');
    await page
      .locator('input[type=file]')
      .setInputFiles({ name: 'old shop.json', mimeType: 'text/plain', buffer: bytes(sitemap) });
    await eventually(() => cells(1)).toContain('Daikon');
    expect(await ruleText()).toContain('名称名称');
  });

  test('a page that scripts fill in is rendered at a click', async () => {
    const routes = () => `<h1>Shell</h1><script>document.write('<h2>' + 'Made by a script' + '</h2>')</script>`;
    const { page, point, cells, laidOut } = await openEditor({ routes }, ({ url }) => `start: ${url}/\n`);
    await laidOut();
    await page.getByLabel('Render').click();
    await page.frameLocator('iframe').getByText('Made by').waitFor();
    await point('Made by', 'Added the field');
    await eventually(() => cells(1)).toEqual(['Made by a script']);
  });

  test('a page that is slow, or cannot be had, says so', async () => {
    let answer;
    const routes = (request) =>
      request.url === '/' && !answer ? new Promise((resolve) => (answer = resolve)) : shop(request);
    const { button, see, shot, cells } = await openEditor({ routes });
    await see('Fetching the page');
    await shot('editor-loading');
    await eventually(() => answer).toBeDefined();
    answer({ status: 503 });
    await see('HTTP 503');
    await shot('editor-unreachable');
    await button('Try again').click();
    await eventually(() => cells(1)).toContain('Daikon');
  });

  test('a fetched page runs no script, goes nowhere, and cannot reach the API', async () => {
    const other = await serve(() => NOT_FOUND);
    const page = `<script>document.title = 'ran'; fetch('${other.url}/script')</script><meta http-equiv="refresh" content="60;${other.url}/refresh">
      <body onload="document.title = 'ran'"><img src="/none.png" onerror="document.title = 'ran'"><iframe src="${other.url}/frame"></iframe>
      <img name="documentElement"><form><input id="getAttribute"></form>
      <svg><script>document.title = 'ran'</script></svg><object data="${other.url}/object"></object>
      <h2><a href="javascript:document.title='ran'">A &lt;b&gt;link&lt;img src=x onerror=alert(1)&gt;</a></h2>
      <form action="${other.url}/form"><button>Send</button></form>${'<img src="/hang/NUMBER.png">'.repeat(12).replace(/NUMBER/g, (_all, at) => at)}`;
    const routes = ({ url }) => (url === '/' ? page : url.startsWith('/hang') ? undefined : NOT_FOUND);
    const workbench = await openEditor({ routes }, ({ url }) => `start: ${url}/\n`);
    await workbench.point('link', 'Added the field');
    await workbench.point('Send', 'Added the field');
    await eventually(() => workbench.cells(1)).toEqual(['A <b>link<img src=x onerror=alert(1)>']);

    const frame = workbench.page.frames().find((one) => one.url().includes('/view/'));
    const inside = await frame.evaluate(async () => {
      const attempt = async (work) =>
        (async () => work())().then(
          () => 'allowed',
          () => 'refused',
        );
      return {
        title: document.title,
        origin: window.origin,
        api: await attempt(() => fetch('/api/rules', { mode: 'no-cors' })),
        storage: await attempt(() => localStorage.length),
        parent: await attempt(() => parent.document),
      };
    });
    expect(inside).toEqual({ title: '', origin: 'null', api: 'refused', storage: 'refused', parent: 'refused' });
    expect(other.requests).toEqual([]);
  });
});
