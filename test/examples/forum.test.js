import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { startForum } from '../../examples/forum/site.mjs';
import { parseLines } from '../support/windrow.js';
import { example, repeatsIn } from './example.js';

const filesOf = (site) => site.threads.flatMap(({ posts }) => posts.flatMap(({ file }) => file ?? []));

/** Every post once, with those of the threads that only the search finds, and every attachment whole. */
function expectWholeForum(site, { read, path }) {
  const output = read('forum.jsonl');
  expect(output.match(/.*\uFFFD.*/g)).toBeNull();
  const records = parseLines(output).sort((a, b) => a.id - b.id);
  expect(records.map(({ _url, ...record }) => record)).toEqual(
    site.threads.flatMap(({ id: thread, title, posts }) =>
      posts.map(({ file, ...post }) => ({ thread, title, ...post, files: file ? [`attachments/${file.name}`] : [] })),
    ),
  );
  const files = filesOf(site);
  expect(readdirSync(path('attachments')).sort()).toEqual(files.map(({ name }) => name).sort());
  for (const { name, bytes } of files) expect(readFileSync(path(`attachments/${name}`)).equals(bytes), name).toBe(true);
}

test('every post comes out once, through a ban and broken downloads', async () => {
  const site = await startForum({ count: 35, banAt: 20, cutFiles: true });
  const home = example('forum', site);
  const { code, stderr } = await home.run();
  expect(code, stderr).toBe(0);
  expectWholeForum(site, home);

  expect(site.requests.filter(({ isBanned }) => isBanned)).toHaveLength(2);
  expect(repeatsIn(site.requests.flatMap(({ threadPage }) => threadPage ?? []))).toEqual([]);
  expect(site.requests.filter(({ status }) => status === 206)).toHaveLength(filesOf(site).length);
});

test.each([
  ['碶闸', 'has the byte of a backslash'],
  ['图纸', 'happens to be valid UTF-8'],
])('an attachment keeps the name %s, whose GBK %s', async (fileName) => {
  const site = await startForum({ count: 3, fileName });
  const { run, path } = example('forum', site);
  const { code, stderr } = await run();
  expect(code, stderr).toBe(0);
  expect(readdirSync(path('attachments'))).toEqual([`${fileName}3.zip`]);
});

test.each([
  ['a later page of a thread', ({ path, query }) => path === '/viewthread.php' && query.get('page') === '2', 60, false],
  ['the rest of an attachment', ({ headers }) => headers.range, 2, true],
])(
  'after a kill while it waits for %s, the same command loses and doubles no post',
  async (_what, isMoment, nth, cutFiles) => {
    let running;
    let seen = 0;
    const onRequest = async (request) => {
      if (!isMoment(request) || ++seen !== nth) return;
      running.child.kill('SIGKILL');
      await running;
    };
    const site = await startForum({ count: 120, cutFiles, onRequest });
    const home = example('forum', site);
    running = home.run();
    await running;
    expect(running.child.signalCode).toBe('SIGKILL');
    expect(existsSync(home.path('forum.jsonl'))).toBe(false);

    const { code, stderr } = await home.run();
    expect(code, stderr).toBe(0);
    expectWholeForum(site, home);
    // It went on, and did not start again.
    expect(site.requests.filter(({ path }) => path === '/')).toHaveLength(1);
  },
);
