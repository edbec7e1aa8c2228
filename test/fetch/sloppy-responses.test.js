import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { fetcher, serveRaw, sink, textOf } from './client.js';

const OK = 'HTTP/1.1 200 OK\r\n';
const BODY = 'Content-Length: 5\r\n\r\nhello';
const CHUNKED = 'Transfer-Encoding: chunked\r\n\r\n';
const CHUNKS = '2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n';

const SLOPPY = [
  ['bare line feeds', 'HTTP/1.1 200 OK\nX-A: b\nContent-Length: 5\n\nhello', { 'x-a': 'b' }],
  ['spaces in names', `${OK}Bad Name: 1\r\nX-A : b\r\n${BODY}`, { 'x-a': 'b' }],
  ['a bad name after the length', `${OK}Content-Length: 5\r\n\xd6\xd0: 1\r\nno colon\r\n\r\nhello`, {}],
  ['folded lines', `${OK}X-A: b\r\n c\r\n${BODY}`, { 'x-a': expect.stringMatching(/^b +c$/) }],
  ['control bytes', `${OK}X-A: b\x00\x01\x7fc\r\n${BODY}`, { 'x-a': 'b   c' }],
  ['a repeated length', `${OK}Content-Length: 5, 5\r\n${BODY}`, { 'content-length': '5' }],
  ['a length with chunks', `${OK}Content-Length: 99\r\n${CHUNKED}${CHUNKS}`, {}],
  ['chunked twice', `${OK}Transfer-Encoding: chunked\r\n${CHUNKED}${CHUNKS}`, {}],
  ['sloppy chunks', `${OK}${CHUNKED}2 \nhe\n3;a b\r\nllo\n0\nA B: c\n\n`, {}],
  ['an unsolicited 100', `HTTP/1.1 100 Continue\r\n\r\n${OK}${BODY}`, {}],
  ['an odd status line', `\r\n\xef\xbb\xbfhttp/1.1  200\r\n${BODY}`, {}],
];

test.each(SLOPPY)('a response with %s is read, and so is the next', async (_name, response, headers) => {
  const [site, fetch] = [await serveRaw((socket) => socket.write(response, 'latin1')), fetcher()];
  const expected = { status: 200, headers, body: Buffer.from('hello') };
  expect(await fetch(site.url)).toMatchObject(expected);
  await sleep(10);
  const before = [site.requests.length, site.opened()];
  expect(await fetch(site.url)).toMatchObject(expected);
  expect([site.requests.length, site.opened()]).toEqual([before[0] + 1, before[1]]);
});

test.each(SLOPPY)('a POST answered byte by byte with %s is sent once', async (_name, response, headers) => {
  const site = await serveRaw(async (socket) => {
    for (const byte of response) await sleep(1, socket.write(byte, 'latin1'));
  });
  expect(await fetcher()(site.url, { method: 'POST', body: 'a' })).toMatchObject({
    headers,
    body: Buffer.from('hello'),
  });
  expect(site.requests).toHaveLength(1);
});

test('a body with no valid length ends with the connection', async () => {
  const site = await serveRaw((socket) => socket.end(`${OK}Content-Length: unknown\r\n\r\nhello`));
  expect(textOf(await fetcher()(site.url))).toBe('hello');
});

test.each([
  ['SSH-2.0-OpenSSH_9\r\n', 'Expected HTTP/'],
  ['<html>no head at all', 'Expected HTTP/'],
  [`${OK}Content-Length: 4\r\n${BODY}`, 'Content-Length headers differ'],
  [`${OK}${CHUNKED}zz\r\n`, 'chunk size'],
  [`${OK}X-A: ${'a'.repeat(300_000)}\r\n${BODY}`, 'Overflow'],
  [`HTTP/1.1 200 OK\nX-A: ${'a'.repeat(300_000)}`, 'too long'],
])('what stays unreadable is a bad response (%#)', async (response, words) => {
  const site = await serveRaw((socket) => socket.write(response));
  expect(await fetcher()(site.url)).toEqual({
    cause: 'bad response',
    message: expect.stringContaining(words),
    isPassing: false,
  });
});

test.each([
  `${OK}Connection: close\r\n${CHUNKED}5\r\nhel`,
  'HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n5\nhello\n',
  'HTTP/1.0 200 OK\nContent-Length: 9\n\nhello',
])('a body cut short is not forgiven (%#)', async (response) => {
  const site = await serveRaw((socket) => socket.end(response));
  expect(await fetcher()(site.url)).toMatchObject({ cause: 'connection closed', isPassing: true });
});

test('a stream that has begun is not written twice, and the next try is tidied through its pauses', async () => {
  const chunks = Array.from({ length: 200 }, () => randomBytes(10_000).toString('latin1'));
  const response = `${OK}${CHUNKED}${chunks.map((chunk) => `2710 \n${chunk}\n`).join('')}0\n\n`;
  const [site, fetch] = [await serveRaw((socket) => socket.write(response, 'latin1')), fetcher()];
  expect(await fetch(site.url, { streamTo: () => sink() })).toMatchObject({ cause: 'bad response', isPassing: true });
  const target = sink(() => sleep(1));
  expect(await fetch(site.url, { streamTo: () => target })).toMatchObject({ status: 200 });
  expect([target.bytes().toString('latin1') === chunks.join(''), site.requests.length]).toEqual([true, 2]);
});
