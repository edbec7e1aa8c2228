import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { guardLookup, reachOfAddress, reachOfHost } from '../../dist/fetch/address-guard.js';
import { serve } from '../support/site.js';
import { serveTls, trustCertificate } from '../support/tls.js';
import { fetcher, lookup, textOf } from './client.js';

const REFUSED = { cause: 'private address', isPassing: false };
const answering =
  (...addresses) =>
  (_hostname, _options, done) =>
    done(
      null,
      addresses.map((address) => ({ address, family: 4 })),
    );

test.each([
  ['public', '8.8.8.8 172.32.0.1 100.128.0.1 198.18.0.1 198.19.255.255 2606:4700::1'],
  ['public', '::ffff:8.8.8.8 64:ff9b::808:808 2002:808:808::1'],
  ['private', '127.0.0.1 127.9.9.9 10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 0.0.0.0 :: ::1 fc00::1 fd12::1'],
  ['private', '::ffff:127.0.0.1 ::ffff:a00:1 ::ffff:0:0 64:ff9b::7f00:1 2002:c0a8:101::1'],
  ['any', '169.254.169.254 169.254.170.2 fe80::1 fe80::1%eth0 ::ffff:a9fe:a9fe 64:ff9b::a9fe:a9fe 2002:a9fe:a9fe::'],
  ['any', '100.100.100.200 168.63.129.16 192.0.0.192 fd00:ec2::254 fd20:ce::254 ::ffff:100.100.100.200'],
  ['any', '0.1.2.3 224.0.0.1 240.0.0.1 255.255.255.255 ff02::1 ::7f00:1 64:ff9b:1::a00:1 2001::1 fec0::1 junk'],
])('the reach "%s" is the narrowest for %s', (reach, addresses) => {
  expect(addresses.split(' ').filter((address) => reachOfAddress(address) !== reach)).toEqual([]);
});

test('the reach of a host is that of its most public address', async () => {
  expect(await reachOfHost('a.test', lookup)).toBe('private');
  expect(await reachOfHost('[::1]', lookup)).toBe('private');
  expect(await reachOfHost('unknown.test', lookup)).toBe('public');
  expect(await reachOfHost('a.test', answering('169.254.0.1'))).toBe('any');
  expect(await reachOfHost('a.test', answering('10.0.0.1', '8.8.8.8'))).toBe('public');
});

test('a socket is given only the answers within reach', async () => {
  const resolve = (reach) => promisify(guardLookup(reach, answering('169.254.0.1', '10.0.0.1', '8.8.8.8')));
  expect(await resolve('public')('a.test', { all: true })).toEqual([{ address: '8.8.8.8', family: 4 }]);
  expect(await resolve('private')('a.test', {})).toBe('10.0.0.1');
});

test.each(['a.test', '127.0.0.1', '[::ffff:7f00:1]', '0x7f.1'])('%s is refused before any request', async (host) => {
  const site = await serve(() => 'secret');
  const url = new URL(site.url.replace('127.0.0.1', host));
  const failure = await fetcher()(url, { reach: 'public' });
  expect(failure).toMatchObject({ ...REFUSED, message: expect.stringContaining('scope.hosts') });
  expect(failure.message).toContain(url.hostname.replace(/[[\]]/g, ''));
  expect(site.requests).toEqual([]);
});

test.each([
  ['HTTP/1.1', () => serve(() => 'secret')],
  ['HTTP/2', () => serveTls((_request, response) => response.end('secret'))],
])('an open %s connection does not serve a narrower reach', async (_version, start) => {
  trustCertificate();
  const [{ url }, fetch] = [await start(), fetcher()];
  for (const reach of ['any', 'private']) expect(textOf(await fetch(url, { reach }))).toBe('secret');
  expect(await fetch(url, { reach: 'public' })).toMatchObject(REFUSED);
});

test('a name that does not resolve is not blamed on the guard', async () => {
  expect(await fetcher()('http://unknown.test', { reach: 'public' })).toMatchObject({ cause: 'host not found' });
});
