import { execFileSync } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { chmodSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { afterAll, afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { findBrowser } from '../../dist/fetch/browser/executable.js';
import { Renderer } from '../../dist/fetch/browser/renderer.js';
import { HttpClient } from '../../dist/fetch/http.js';
import { chromiumPath, projectDir } from '../support/environment.js';
import { bytes, json, redirect, serve } from '../support/site.js';
import { folder } from '../support/windrow.js';

const SETTINGS = { timeoutMs: 20_000, delayMs: 0, concurrency: 4, maxBytes: 1 << 20, maxRounds: 4 };
const REFUSED = { cause: 'refused', message: 'not allowed', isPassing: false };
const SAY = `<script>const say = (text) => document.body.append(Object.assign(document.createElement('p'), { textContent: text }));
  const get = (url, options) => fetch(url, options).then((response) => response.text());</script>`;
const client = new HttpClient();
const isPosix = process.platform !== 'win32';

const script = (body, headers) => ({ headers: { 'content-type': 'text/javascript', ...headers }, body });
const said = (result) =>
  'html' in result ? Array.from(result.html.matchAll(/<p>(.*?)<\/p>/g), ([, text]) => text) : result;
const send = (request) => client.fetch({ ...request, timeoutMs: 30_000, maxBytes: 1 << 20, wantsBody: () => true });
const byName = (site) => site.url.replace('127.0.0.1', 'localhost');

/** A job for a page with this body, in which `say` adds a paragraph and `get` fetches text. */
const jobFor = (site, body, more) => ({
  url: `${site.url}/page`,
  status: 200,
  headers: {},
  body: Buffer.from(`<!doctype html>${SAY}<body>${body}`),
  charset: 'utf-8',
  userAgent: 'Test/1',
  cookies: [],
  options: {},
  fetch: send,
  ...more,
});

function ownRenderer(settings) {
  const renderer = new Renderer({ ...SETTINGS, ...settings });
  onTestFinished(() => renderer.close());
  return renderer;
}

/** A program that runs these shell lines, and that stands for the browser until the test ends. */
function useAsBrowser(lines) {
  const { path } = folder({ browser: `#!/bin/sh\n${lines}\n` });
  chmodSync(path('browser'), 0o755);
  vi.stubEnv('WINDROW_BROWSER', path('browser'));
  return path('browser');
}

/** Has Chromium started through a script that notes its process id. */
function watchBrowser() {
  const path = useAsBrowser(`echo $$ > "$0.pid"\nexec "${chromiumPath}" "$@"`);
  return () => Number(readFileSync(`${path}.pid`, 'utf8'));
}

function isRunning(pid) {
  const states = execFileSync('ps', ['-A', '-o', 'pgid=,stat='], { encoding: 'utf8' });
  return new RegExp(`^ *${pid} +[^Z ]`, 'm').test(states);
}

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});
afterAll(() => client.close());

describe.skipIf(!isPosix)('starting a browser', () => {
  test('WINDROW_BROWSER comes first, and must be a program', () => {
    const path = useAsBrowser('exit 0');
    expect(findBrowser()).toBe(path);
    vi.stubEnv('WINDROW_BROWSER', `${path}-missing`);
    expect(findBrowser).toThrow(/WINDROW_BROWSER is ".*-missing", which is not a program/);
  });

  test('with none installed, the error says how to get one', () => {
    vi.stubEnv('WINDROW_BROWSER', '');
    vi.stubEnv('PATH', '');
    vi.spyOn(process, 'platform', 'get').mockReturnValue('win32');
    expect(findBrowser).toThrow(/winget install.*WINDROW_BROWSER/);
  });

  test('the sandbox is on until the user turns it off', async () => {
    useAsBrowser('case "$*" in *--no-sandbox*) echo unconfined ;; *) echo "No usable sandbox!" ;; esac >&2; exit 1');
    vi.spyOn(process, 'getuid').mockReturnValue(1000);
    const start = async () => (await ownRenderer().render(jobFor({ url: 'http://s.test' }, ''))).message;
    vi.stubEnv('WINDROW_NO_SANDBOX', '');
    expect(await start()).toMatch(/cannot start its sandbox.*WINDROW_NO_SANDBOX=1/);
    vi.stubEnv('WINDROW_NO_SANDBOX', '1');
    expect(await start()).toContain('unconfined');
  });
});

describe.skipIf(!chromiumPath)('rendering', () => {
  const renderer = new Renderer(SETTINGS);
  const render = (...job) => renderer.render(jobFor(...job));
  afterAll(() => renderer.close());

  test('the fetched copy is shown in its charset, with cookies going both ways', async () => {
    const site = await serve({
      '/app.js': script(
        gzipSync('get("/hop", { method: "POST", body: new Blob([new Uint8Array([255, 0])]) }).then(say)'),
        {
          'content-encoding': 'gzip',
        },
      ),
      '/hop': { status: 307, headers: { location: '/data', 'set-cookie': ['hop=1', 'old=; Max-Age=0'] } },
      '/data': 'data',
    });
    const cookie = (name, more) => {
      return { name, value: '1', domain: '127.0.0.1', path: '/', expires: -1, httpOnly: false, secure: false, ...more };
    };
    const result = await render(site, '', {
      body: bytes(`<!DOCTYPE html PUBLIC "-//W3C//DTD HTML 4.01//EN"><meta charset=utf-8>${SAY}<p><D6 D0></p>
        <img src=/a.png onerror="this.remove()"><video src=/a.mp4></video><script src=/app.js></script>
        <style>@font-face { font-family: f; src: url(/a.woff) } p { font-family: f }</style>
        <script>alert(1); say(confirm('sure?'))</script>`),
      charset: 'gbk',
      headers: { 'content-encoding': 'gzip', 'set-cookie': 'first=1; HttpOnly\nsecond=1' },
      cookies: [cookie('kept', { expires: 1e12 }), cookie('old'), cookie('__Host-bad;')],
    });
    expect(said(result)).toEqual(['中', 'false', 'data']);
    expect(result.html).toMatch(/^<!DOCTYPE html PUBLIC "-\/\/W3C\/\/DTD HTML 4.01\/\/EN"><html>.*<img src="\/a.png"/s);
    expect(site.paths()).toEqual(['/app.js', '/hop', '/data']);
    const { body, headers } = site.requests[2];
    expect([body, headers['user-agent']]).toEqual(['\xff\0', 'Test/1']);
    expect(headers.cookie.split('; ').sort()).toEqual(['first=1', 'hop=1', 'kept=1', 'second=1']);
    expect(result.cookies.sort((a, b) => a.name.localeCompare(b.name))).toEqual([
      cookie('first', { httpOnly: true }),
      cookie('hop'),
      cookie('old', { expires: 0 }),
      cookie('second'),
    ]);
  });

  test('frames, workers, other origins and navigations go through the callback', async () => {
    const other = await serve({
      '/frame': `<script>fetch('/text').then((r) => r.text()).then((text) => top.postMessage(text, '*'))</script>`,
      '/boxed': '<script src=/boxed.js></script>',
      '/boxed.js': script(`top.postMessage('boxed', '*')`),
      '/text': 'frame',
      '/api': { headers: { 'access-control-allow-origin': '*', 'access-control-allow-headers': '*' }, body: 'cors' },
      '/closed': 'secret',
    });
    const site = await serve({
      '/moved': redirect('/new'),
      '/new': `${SAY}<body><iframe src="${byName(other)}/frame"></iframe>
        <iframe sandbox=allow-scripts src="${other.url}/boxed"></iframe><script>
        onmessage = new Worker('/worker.js').onmessage = ({ data }) => say(data);
        get('${byName(other)}/api', { headers: { 'x-key': '1' } }).then(say);
        get('${byName(other)}/closed').then(say, () => say('no cors'))</script>`,
      '/worker.js': script(`fetch('/text').then((r) => r.text()).then(postMessage)`),
      '/text': 'worker',
    });
    const result = await render(site, `<script>location = '/moved'</script>`);
    expect(said(result).sort()).toEqual(['boxed', 'cors', 'frame', 'no cors', 'worker']);
    expect(result.url).toBe(`${site.url}/new`);
  });

  test('nothing reaches a server that the callback refuses', async () => {
    let contacts = 0;
    const tcp = createServer((socket) => socket.destroy()).on('connection', () => contacts++);
    await new Promise((resolve) => tcp.listen(0, '127.0.0.1', resolve));
    const udp = createSocket('udp4').on('message', () => contacts++);
    await new Promise((resolve) => udp.bind(0, '127.0.0.1', resolve));
    onTestFinished(() => void [tcp.close(), udp.close()]);
    const [host, udpHost] = [tcp, udp].map((server) => `127.0.0.1:${server.address().port}`);
    const url = `http://${host}`;
    const file = pathToFileURL(folder({ 'a.js': `say('file')` }).path('a.js'));
    const site = await serve({
      '/hop': redirect('/hop2'),
      '/hop2': redirect(`${url}/redirect`),
      '/to-file': redirect(file.href),
      '/worker.js': script(`fetch('${url}/worker'); new WebSocket('ws://${host}')`),
      '/other.js': script(`fetch('${url}/other')`),
    });
    const refused = [];
    const fetch = async (request) => {
      if (request.url.startsWith(`${site.url}/`)) return send(request);
      refused.push(request.url.replace(url, ''));
      return REFUSED;
    };
    const page = `<iframe src=${url}/frame></iframe><link rel=preconnect href=${url}><link rel=prefetch href=/prefetch>
      <script type=speculationrules>{ "prefetch": [{ "urls": ["${url}/p"] }], "prerender": [{ "urls": ["/prerender"] }] }</script>
      <script src=${file}></script><script src=/to-file></script>
      <a id=popup target=_blank href=${url}/popup>a</a><a id=save download href=/hop2>a</a><script>
      fetch('/hop'); new Worker('/worker.js'); new SharedWorker('/other.js');
      navigator.serviceWorker.register('/other.js');
      new WebSocket('ws://${host}'); new EventSource('${url}/events'); new WebTransport('https://${udpHost}');
      navigator.sendBeacon('${url}/beacon'); open('${url}/open'); popup.click(); save.click();
      const urls = ['stun:${udpHost}', 'turn:${host}?transport=tcp'];
      const peer = new RTCPeerConnection({ iceServers: [{ urls, username: 'a', credential: 'b' }] });
      peer.createDataChannel('a'); peer.setLocalDescription();
      say('tried'); setTimeout(() => { location = '${url}/leave' }, 700)</script>`;
    const result = await render(site, page, { fetch, options: { waitFor: 1500 } });
    expect(said(result)).toEqual(['tried']);
    expect(new Set(refused)).toEqual(new Set(['/frame', '/redirect', '/worker', '/leave']));
    expect(site.paths().filter((path) => path.startsWith('/pre'))).toEqual([]);
    expect(contacts).toBe(0);
  });

  test('a passing failure of the site’s own data fails the page, unless the page got over it', async () => {
    let tries = 0;
    const site = await serve({
      '/busy': { status: 503 },
      '/reset.js': (_request, response) => void response.destroy(),
      '/flaky': () => (tries++ ? 'mended' : { status: 500 }),
    });
    const [busy, reset, gone, harmless] = await Promise.all([
      render(site, `<script>get('/busy')</script>`),
      render(site, '<script src=/reset.js></script>'),
      render(site, `<script>location = '/gone'</script>`),
      render(
        site,
        `<script>get('${byName(site)}/busy'); get('/gone'); get('/flaky').then(() => get('/flaky')).then(say)</script>`,
      ),
    ]);
    expect(busy).toMatchObject({ cause: 'HTTP 503', isPassing: true, message: expect.stringContaining('/busy') });
    expect(reset).toMatchObject({ cause: 'connection closed', isPassing: true });
    expect(gone).toMatchObject({ cause: 'HTTP 404', isPassing: false });
    expect(said(harmless)).toEqual(['mended']);
  });

  test('it waits for slow data and selectors, but not for polls and animations', async () => {
    const site = await serve(({ url }) => {
      if (url === '/long-poll') return undefined;
      return url === '/slow' ? sleep(2500, 'slow') : json(url.startsWith('/time') ? Date.now() : []);
    });
    const restless = `<b id=b></b><script>let n = 0; get('/slow').then(say);
      setInterval(() => { get('/time?_=' + Date.now()); get('/news?n=' + n); b.textContent = '.'.repeat(n++ % 3) }, 200)</script>`;
    const late = `<script>get('/long-poll'); setTimeout(() => say('late'), 1500)</script>`;
    const results = await Promise.all([
      render(site, restless),
      render(site, late, { options: { waitFor: '//p[.="late"]' } }),
    ]);
    expect(results.map(said)).toEqual([['slow'], ['late']]);
    expect(results.map(({ cutShort }) => cutShort)).toEqual([undefined, undefined]);
  });

  test('scrolling and clicking go on while they bring more, and say when they reach the cap', async () => {
    const site = await serve(({ url }) => url.slice(1));
    const feed = (last, box = 'window') => `<style>p { height: 2000px }</style><p>0</p><script>let n = 0, busy;
      ${box}.onscroll = async () => { if (busy || n === ${last}) return;
        busy = true; say(await get('/' + ++n)); setTimeout(() => { busy = false }, 300) }</script>`;
    const pane = `<style>html { overflow: hidden } body { height: 300px; overflow: auto }</style>
      <script>const box = {}; document.body.addEventListener('scroll', () => box.onscroll())</script>${feed(1, 'box')}`;
    const more = (last) => `<div style="position: fixed; inset: 0"></div><script>let n = 0</script><button
      onclick="this.disabled = true; get('/' + ++n).then((text) => { say(text); this.disabled = n === ${last} })">More</button>`;
    const switches = `<a id=tab role=tab onclick="say('tab')">a</a><a id=fold onclick="say(this.innerText = 'Show less')">a</a>
      <a id=bare onclick="window.on = !window.on; on ? say('open') : document.body.lastChild.remove()">a</a>`;
    const results = await Promise.all([
      render(site, switches, { options: { click: ['.absent', '#tab', '//a[@id="fold"]', '#bare'] } }),
      render(site, feed(2), { options: { scroll: true } }),
      render(site, feed(99), { options: { scroll: true } }),
      render(site, more(2), { options: { click: ['button'] } }),
      render(site, more(99), { options: { click: ['button'] } }),
      render(site, feed(99), { options: { scroll: 1 } }),
      render(site, pane, { options: { scroll: 1 } }),
    ]);
    expect(results.map((result) => [said(result).join(), result.cutShort])).toEqual([
      ['tab,Show less,open', undefined],
      ['0,1,2', undefined],
      ['0,1,2,3,4', 'the page was still growing after 4 scrolls'],
      ['1,2', undefined],
      ['1,2,3,4', '"button" still brought more after 4 clicks'],
      ['0,1', undefined],
      ['0,1', undefined],
    ]);
  });

  test('a fault in the callback is not passed off as the page’s', async () => {
    const fetch = () => Promise.reject(new TypeError('a bug'));
    await expect(render({ url: 'http://s.test' }, `<script>get('/')</script>`, { fetch })).rejects.toThrow('a bug');
  });

  test('limits fail a page by name, and later pages are paced together without losing their time', async () => {
    const strict = ownRenderer({ timeoutMs: 2_000, delayMs: 400, concurrency: 2 });
    const site = await serve(({ url }) =>
      url.endsWith('.js')
        ? sleep(50, script('', { 'cache-control': url === '/0.js' ? 'no-store' : 'max-age=60' }))
        : url,
    );
    const renderStrictly = (...job) => strict.render(jobFor(site, ...job));
    const [loop, absent, growing, huge, invalid] = await Promise.all([
      renderStrictly('<script>for (;;);</script>'),
      renderStrictly('', { options: { waitFor: '.never' } }),
      renderStrictly(`<script>setInterval(() => say('more'), 100)</script>`),
      renderStrictly(`<script>document.body.title = '中'.repeat(400_000)</script>`),
      renderStrictly('', { options: { click: ['a['] } }),
    ]);
    expect(loop).toMatchObject({ cause: 'too slow', isPassing: false });
    expect(absent).toMatchObject({ cause: 'render failed', message: expect.stringContaining('".never"') });
    expect(growing.cutShort).toBe('content was still arriving after 2s (http.timeout)');
    expect(huge.cause).toBe('too large');
    expect(invalid).toMatchObject({ cause: 'render failed', message: expect.stringContaining('"a["') });

    const load = { now: 0, most: 0, dataTimes: [] };
    const fetch = async (request) => {
      load.most = Math.max(load.most, ++load.now);
      if (!request.url.endsWith('.js')) load.dataTimes.push(performance.now());
      return send(request).finally(() => load.now--);
    };
    const scripts = [0, 1, 2, 3].map((n) => `<script src=/${n}.js></script>`).join('');
    const page = `${scripts}<script>for (const n of 'abcd') get('/' + n).then(say)</script>`;
    const results = await Promise.all([renderStrictly(page, { fetch }), renderStrictly(page, { fetch })]);
    for (const result of results) expect([said(result).length, result.cutShort]).toEqual([4, undefined]);
    expect(load.most).toBe(2);
    expect(Math.min(...load.dataTimes.slice(1).map((at, index) => at - load.dataTimes[index]))).toBeGreaterThan(350);

    site.requests.length = 0;
    await renderStrictly(scripts);
    expect(site.paths()).toEqual(['/0.js']);
  });

  test.skipIf(!isPosix)('a crashed browser is replaced, and closing ends open and waiting pages', async () => {
    const pidOf = watchBrowser();
    const own = ownRenderer();
    const site = await serve(() => undefined);
    const hang = () => own.render(jobFor(site, `<script>get('/never')</script>`));
    const asked = (count) => vi.waitUntil(() => site.requests.length >= count, 30_000);
    const handlers = () => ['SIGINT', 'SIGTERM'].map((name) => process.listenerCount(name));
    const handlersBefore = handlers();

    const crashing = hang();
    await asked(1);
    expect(handlers()).toEqual(handlersBefore);
    process.kill(pidOf(), 'SIGKILL');
    expect(await crashing).toMatchObject({ cause: 'browser crashed', isPassing: true });

    const pages = Array.from({ length: 6 }, hang);
    await asked(2);
    await own.close();
    expect((await Promise.all(pages)).map(({ cause }) => cause)).toEqual(Array(6).fill('browser closed'));
    await expect.poll(() => isRunning(pidOf()), { timeout: 10_000 }).toBe(false);
  });

  test.skipIf(!isPosix)('no browser outlives a killed process', async () => {
    const pidOf = watchBrowser();
    const { start, dir } = folder({
      'render.mjs': `import { Renderer } from '${pathToFileURL(join(projectDir, 'dist/fetch/browser/renderer.js'))}';
        const job = ${JSON.stringify(jobFor({ url: 'http://s.test' }, ''))};
        job.body = Buffer.from('<script>fetch("/"); setTimeout(() => { for (;;); })</script>');
        job.fetch = () => process.kill(process.pid, 'SIGKILL');
        await new Renderer(${JSON.stringify(SETTINGS)}).render(job);`,
    });
    expect(await start(process.execPath, ['render.mjs'], { TMPDIR: dir })).toMatchObject({ code: null, stderr: '' });
    await expect.poll(() => isRunning(pidOf()), { timeout: 20_000 }).toBe(false);
  });
});
