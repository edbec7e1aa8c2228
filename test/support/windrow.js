import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { extract, run } from '../../dist/index.js';
import { projectDir } from './environment.js';

export const cliPath = join(projectDir, 'dist/bin/windrow.js');

/** Runs a rule through the library. One given as an object has no delay unless it sets one. */
export async function crawl(rule, options) {
  const pass = run(typeof rule === 'string' ? rule : { ...rule, http: { delay: 0, ...rule.http } }, options);
  const records = await toArray(pass);
  return { records, report: await pass.finish() };
}

export async function toArray(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

export const PAGE_URL = 'http://s.test/dir/page.html';

/** The value of one field on a page. */
export async function valueOn(page, field, options) {
  const { records } = await extract({ fields: { it: field, other: [{ const: 1 }] } }, page, {
    url: PAGE_URL,
    ...options,
  });
  return records[0].it;
}

export const withoutUrl = (records) => records.map(({ _url, ...fields }) => fields);
export const causesOf = (groups) => Object.fromEntries(groups.map(({ cause, count }) => [cause, count]));
export const parseLines = (text) =>
  text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

/** A temporary folder with these files in it (objects are written as JSON), in which the CLI can be run. */
export function folder(files = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'windrow-test-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  const path = (name) => join(dir, name);
  const write = (name, content) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(
      path(name),
      typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
  };
  for (const [name, content] of Object.entries(files)) write(name, content);

  const start = (program, words, env) => {
    const child = spawn(program, words, { cwd: dir, env: { ...process.env, ...env } });
    onTestFinished(() => child.kill('SIGKILL'));
    const result = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (result[name] += text));
    return Object.assign(new Promise((resolve) => child.on('close', (code) => resolve({ ...result, code }))), {
      child,
    });
  };
  const windrow = (...words) => start(process.execPath, [cliPath, ...words]);
  return { dir, path, write, read: (name) => readFileSync(path(name), 'utf8'), start, windrow };
}
