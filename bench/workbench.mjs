// The workbench in Chromium, and the API. docs/performance.md describes the method.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';
import { Pool } from 'undici';
import { findBrowser } from '../dist/fetch/browser/executable.js';
import { install, inTemporaryFolder, median, PORT, serveSites } from './harness.mjs';
import { cli, listen, measure, report } from './measurements.mjs';

const MANUAL = '/usr/share/doc/postgresql-doc-15/html';
const MILLION = 1_000_000;
const ms = (time) => `${Math.round(time)} ms`;
const spread = (times) => `${ms(median(times))}; at worst ${ms(Math.max(...times))}`;

function withServer(work) {
  return inTemporaryFolder(async (dir) => {
    const words = [cli, 'serve', '--port', '0', '--data', dir, '--no-builtin-engines'];
    const child = spawn(process.execPath, words, { stdio: ['ignore', 'pipe', 'ignore'] });
    const link = new URL(String(await once(child.stdout, 'data')));
    const headers = { authorization: `Bearer ${link.searchParams.get('token')}` };
    const pool = new Pool(link.origin, { connections: 16 });
    const send = (method, path, body) =>
      pool.request({
        method,
        path: `/api${path}`,
        headers,
        body: typeof body === 'object' ? JSON.stringify(body) : body,
      });
    const ask = async (...request) => {
      const reply = await (await send(...request)).body.json();
      if (reply.error) throw new Error(reply.error);
      return reply;
    };
    const ended = async (id) => {
      while (/queued|running/.test((await ask('GET', `/runs/${id}`)).status)) await sleep(200);
      return ask('GET', `/runs/${id}`);
    };
    let browser;
    const open = async (path) => {
      browser ??= await chromium.launch({ executablePath: findBrowser() });
      const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
      await page.goto(`${link}#${path}`);
      return page;
    };
    const peakMegabytes = () =>
      Math.round(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1] / 1024);
    try {
      await work({ send, ask, ended, open, peakMegabytes });
    } finally {
      await Promise.all([browser?.close(), pool.close()]);
      child.kill();
      await once(child, 'exit');
    }
  });
}

/** From the key or click that `act` makes, to the first frame that is drawn with `text` in the element. */
async function timeUntil(page, selector, text, act) {
  const shown = await page.evaluateHandle(
    ([where, wanted]) => {
      let startedAt;
      for (const type of ['beforeinput', 'click'])
        addEventListener(type, ({ timeStamp }) => (startedAt ??= timeStamp), { capture: true, once: true });
      const time = new Promise((resolve) => {
        const observer = new MutationObserver(() => {
          if (!document.querySelector(where)?.textContent.includes(wanted)) return;
          observer.disconnect();
          requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - startedAt)));
        });
        observer.observe(document.body, { subtree: true, childList: true, characterData: true });
      });
      return { time };
    },
    [selector, text],
  );
  await act();
  return shown.evaluate(({ time }) => time);
}

/** A list of 1,000 rows in 500 KB, and a function that types into its rule and gives the time until the records show that. */
async function openEditor({ ask, open }) {
  const row = (n) =>
    `<li class="item"><h3><a href="/item/${n}">Notice ${n}</a></h3><time>2026-03-${10 + (n % 19)}</time><b class="price">£${n}.50</b>` +
    `<ul>${['a', 'b', 'c'].map((tag) => `<li><span class="tag">${tag}${n}</span></li>`).join('')}</ul><p>${'Some words about this item. '.repeat(10)}</p></li>`;
  const html = `<!doctype html><ul id="list">${Array.from({ length: 1_000 }, (_, n) => row(n)).join('')}</ul>`;
  if (html.length < 500_000) throw new Error(`the page has only ${html.length} bytes`);
  const site = await listen((_request, response) => response.setHeader('content-type', 'text/html').end(html));
  const fields =
    'title: h3\n  link: [h3 a, url]\n  date: [time, date]\n  price: [.price, number]\n  tags: { get: .tag, all: true }\n  text: p';
  await ask('POST', '/rules', {
    name: 'list',
    text: `start: ${site}\nrows: li.item\nfields:\n  ${fields}\n  typed:\n    - h3\n    - template: \${value} `,
  });
  const page = await open('/rules/list');
  await page.locator('iframe[aria-busy=false]').waitFor();
  await page.getByText('These are the first').waitFor();
  await page.getByRole('textbox', { name: 'Rule', exact: true }).click();
  await page.keyboard.press('Control+End');
  await sleep(1_000);
  let typed = '';
  return async () => {
    typed += typed.length % 10;
    const time = await timeUntil(page, '.records tbody tr', `Notice 0 ${typed}`, () =>
      page.keyboard.insertText(typed.at(-1)),
    );
    await sleep(250);
    return time;
  };
}

const preview = () =>
  withServer(async (server) => {
    const type = await openEditor(server);
    const times = [];
    while (times.length < 30) times.push(await type());
    report('From a key to the new records, on a 500 KB page', spread(times), median(times) <= 100);
  });

const table = () =>
  withServer(async ({ ask, send, ended, open, peakMegabytes }) => {
    const site = await listen(({ url }, response) => {
      const first = Number(url.slice(1)) * 1_000;
      const item = (id) => ({
        id,
        title: `Notice ${id} 招标公告`,
        buyer: `Office ${id % 977}`,
        text: 'Some words about this item. '.repeat(3),
      });
      response.end(JSON.stringify(Number.isNaN(first) ? [] : Array.from({ length: 1_000 }, (_, n) => item(first + n))));
    });
    const fields = { id: '$.id', title: '$.title', buyer: '$.buyer', text: '$.text' };
    await ask('POST', '/rules', {
      name: 'many',
      text: JSON.stringify({ start: `${site}/{0..999}`, http: { delay: 0 }, rows: '$[*]', fields }),
    });
    const run = await ended((await ask('POST', '/runs', { rule: 'many' })).id);
    if (run.progress.records !== MILLION) throw new Error(`${run.progress.records} records`);

    const page = await open('/runs');
    const [body, count] = ['.records tbody', 'section [role=status]'];
    const opened = await timeUntil(page, body, 'Notice', () => page.getByRole('link', { name: 'Run 1' }).click());
    await page.getByText('1–50 of 1,000,000', { exact: true }).waitFor();
    report('A million records: the first rows, with a cold index', ms(opened), opened <= 1_000);
    const turns = [await timeUntil(page, body, '1,000,000', () => page.getByRole('button', { name: 'Last' }).click())];
    for (let back = 1; back < 10; back++) {
      const last = (MILLION - 50 * back).toLocaleString('en');
      turns.push(await timeUntil(page, body, last, () => page.getByRole('button', { name: 'Previous' }).click()));
    }
    report('Turning a page there', spread(turns), median(turns) <= 100);
    const search = (words, selector, text) =>
      timeUntil(page, selector, text, () => page.getByLabel('Search the records').fill(words));
    const common = await search('OFFICE 招标 976', body, 'Office 976');
    report('A search, to its first matches', ms(common), common <= 300);
    const rare = await search('998877', body, 'Notice 998877');
    report('A search for one of the last records', ms(rare), rare <= 1_000);
    const none = await search('words about', count, 'of 1,000,000');
    report('A search that they all pass, counted to the end', ms(none), none <= 2_000);
    const startedAt = performance.now();
    let bytes = 0;
    for await (const chunk of (await send('GET', '/records?run=1&format=csv')).body) bytes += chunk.length;
    report(
      'All of them as CSV',
      `${((performance.now() - startedAt) / 1000).toFixed(1)} s for ${bytes >> 20} MB; the server's peak was ${peakMegabytes()} MB`,
      true,
    );
  });

const extract = () =>
  withServer(async ({ ask }) => {
    install({ [MANUAL]: 'postgresql-doc-15' });
    await ask('POST', '/rules', {
      name: 'manual',
      text: 'fields: { title: title, heading: "h1, h2", paragraphs: { get: p, all: true } }',
    });
    const pages = readdirSync(MANUAL)
      .filter((name) => name.endsWith('.html'))
      .map((name) => ({ url: `http://manual.test/${name}`, html: readFileSync(`${MANUAL}/${name}`, 'utf8') }));
    const bodies = pages.map((page) => JSON.stringify({ ...page, rule: 'manual' }));
    const [startedAt, total] = [performance.now(), 10 * bodies.length];
    let sent = 0;
    const client = async () => {
      while (sent < total)
        if (!(await ask('POST', '/extract', bodies[sent++ % bodies.length])).records[0].title)
          throw new Error('a page gave no title');
    };
    await Promise.all(Array.from({ length: 16 }, client));
    const rate = Math.round((total * 1000) / (performance.now() - startedAt));
    const kilobytes = Math.round(pages.reduce((sum, { html }) => sum + html.length, 0) / pages.length / 1024);
    report(
      `/api/extract, from a cold start, on pages of ${kilobytes} KB on average`,
      `${rate} a second`,
      rate >= 1_000,
    );
  });

const crawl = () =>
  withServer(async (server) => {
    const { ask, ended } = server;
    await serveSites();
    await ask('POST', '/rules', { name: 'manual', text: readFileSync('bench/manual.yaml', 'utf8') });
    const start = () =>
      ask('POST', '/runs', {
        rule: 'manual',
        fresh: true,
        vars: { start: `http://127.0.0.1:${PORT}/small/index.html` },
      });
    const alone = await ended((await start()).id);
    report(
      'A run of `small`, with nobody looking',
      `${(alone.elapsedMs / 1000).toFixed(1)} s for ${alone.progress.pages} pages`,
      true,
    );

    const type = await openEditor(server);
    const { id } = await start();
    const times = { api: [], table: [], preview: [] };
    const timed = async (kind, path) => {
      const startedAt = performance.now();
      const reply = await ask('GET', path);
      times[kind].push(performance.now() - startedAt);
      return reply;
    };
    await ask('GET', `/records?run=${alone.id}&within=0`);
    while ((await timed('api', `/runs/${id}`)).status === 'running') {
      await timed('table', `/records?run=${id}&limit=50&within=60`);
      times.preview.push(await type());
    }
    report("During that crawl: the run's progress", spread(times.api), Math.max(...times.api) <= 100);
    report('Its records', spread(times.table), median(times.table) <= 100);
    report('From a key to the new records', spread(times.preview), median(times.preview) <= 200);
    report('The crawl meanwhile', `${((await ended(id)).elapsedMs / 1000).toFixed(1)} s`, true);
  });

await measure({ preview, table, extract, crawl });
