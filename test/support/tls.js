import { execFileSync } from 'node:child_process';
import { createSecureServer } from 'node:http2';
import tls from 'node:tls';
import { onTestFinished, vi } from 'vitest';
import { listen } from './proxies.js';

const { connect } = tls;
let made;

/** A fresh self-signed certificate for 127.0.0.1, site.test and proxy.test, as `{ key, cert }`. */
export function certificate() {
  if (!made) {
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test -keyout -';
    const names = 'subjectAltName=IP:127.0.0.1,DNS:site.test,DNS:proxy.test';
    const pem = execFileSync('openssl', [...request.split(' '), '-addext', names], { encoding: 'utf8', stdio: 'pipe' });
    const start = pem.indexOf('-----BEGIN CERTIFICATE');
    made = { key: pem.slice(0, start), cert: pem.slice(start) };
  }
  return made;
}

/** Trusts that certificate until the test ends. Node reads NODE_EXTRA_CA_CERTS only when it starts. */
export function trustCertificate() {
  const spy = vi.spyOn(tls, 'connect').mockImplementation((options) => connect({ ...options, ca: certificate().cert }));
  onTestFinished(() => spy.mockRestore());
}

/** Serves HTTP/2 and HTTP/1.1 over TLS on loopback, under the name site.test. */
export async function serveTls(handler) {
  const server = createSecureServer({ ...certificate(), allowHTTP1: true, maxSessionMemory: 100 }, handler);
  const site = await listen(server);
  return { ...site, url: `https://site.test:${site.port}` };
}
