import type { IncomingMessage } from 'node:http';
import { createRequire } from 'node:module';
import { isIPv6, type Socket } from 'node:net';
import { addressesOf, isWithin, type Reach, refusal } from './address-guard.js';
import { connectTimeoutMs, type Dialer, type DialOptions, type Endpoint } from './dialer.js';
import { FailureError, networkFailure } from './failure.js';
import { credentialsRefused, type ProxyServer, proxyFailed } from './proxy-url.js';

const require = createRequire(import.meta.url);

/** Shares of the time to connect. They leave some over, so that a dead proxy is named before the request times out. */
const LOOKUP_SHARE = 0.25;
const PROXY_SHARE = 0.6;

/** How `socks` words the replies that blame the target. */
const SOCKS_TARGET_FAILED = /rejected connection - \(?(?:Fail|\w+Unreachable|ConnectionRefused|TTLExpired|AddressNot)/;

/** Whether requests go to the proxy in absolute form, rather than through a tunnel. */
export function isForwarded(proxy: ProxyServer, protocol: string): boolean {
  return protocol === 'http:' && proxy.socksVersion === undefined;
}

/** Opens sockets by way of one proxy. */
export class ProxyDialer {
  constructor(
    private readonly dialer: Dialer,
    private readonly proxy: ProxyServer,
    private readonly proxyReach: Reach,
  ) {}

  async dial(target: Endpoint, options: DialOptions): Promise<Socket> {
    const { proxy } = this;
    const host = await this.checkedHost(target.hostname, options);
    const port = Number(target.port || (target.protocol === 'https:' ? 443 : 80));
    const patienceMs = connectTimeoutMs(options.timeoutMs) * PROXY_SHARE;
    const deadline = performance.now() + patienceMs;
    const socket = await this.dialProxy(patienceMs);
    if (isForwarded(proxy, target.protocol)) return socket;

    // Only SOCKS5 greets before it tries the target. With the others, silence may be the target's.
    const isMute = () => proxy.socksVersion === 5 && socket.bytesRead === 0;
    const timers = [
      setTimeout(() => isMute() && socket.destroy(new Error('it did not answer')), deadline - performance.now()),
      setTimeout(() => socket.destroy(this.unreachable(host, 'no answer', 'timed out')), options.timeoutMs),
    ];
    try {
      await (proxy.socksVersion ? this.askSocks(socket, host, port, options) : this.askConnect(socket, host, port));
    } catch (error) {
      // `socks` passes on only the message of a socket's error.
      const cause = socket.errored ?? (error as Error);
      socket.destroy();
      throw cause instanceof FailureError ? cause : proxyFailed(proxy, cause.message);
    } finally {
      timers.forEach(clearTimeout);
    }
    if (target.protocol === 'http:') return socket;
    return this.dialer.dial({ ...target, httpSocket: socket }, options);
  }

  /** The name or address to give the proxy. It may pick any of a name's addresses, so all must be within reach. */
  private async checkedHost(hostname: string, { reach, timeoutMs }: DialOptions): Promise<string> {
    const { resolvesLocally, socksVersion } = this.proxy;
    if (reach === 'any' && !resolvesLocally) return hostname;
    // Many resolvers do not know these names, but a proxy may well take them for its own loopback.
    if (reach === 'public' && /(?:^|\.)localhost\.?$/.test(hostname)) throw refusal(hostname);
    const asked = addressesOf(hostname, this.dialer.lookup);
    const answers = await within(connectTimeoutMs(timeoutMs) * LOOKUP_SHARE, asked).catch(() => []);
    const beyond = answers.find(({ address }) => !isWithin(reach, address));
    if (beyond) throw refusal(hostname, beyond.address);
    const answer = answers.find(({ family }) => family === 4) ?? (socksVersion === 5 ? answers[0] : undefined);
    return resolvesLocally && answer ? answer.address : hostname;
  }

  private async dialProxy(timeoutMs: number): Promise<Socket> {
    const { name, hostname, port, protocol } = this.proxy;
    const dialled = this.dialer.dial(
      {
        hostname,
        host: authority(hostname, port),
        port: `${port}`,
        protocol: protocol === 'https:' ? protocol : 'http:',
      },
      { reach: this.proxyReach, allowH2: false, timeoutMs },
    );
    try {
      // undici's own timer can be a second late.
      return await within(timeoutMs, dialled);
    } catch (error) {
      dialled.then(
        (late) => late.destroy(),
        () => {},
      );
      const failure = networkFailure(error as Error);
      if (failure.cause !== 'private address') throw proxyFailed(this.proxy, failure.message);
      throw new FailureError({ ...failure, message: `the proxy ${name} is not at a public address` });
    }
  }

  private async askConnect(socket: Socket, host: string, port: number): Promise<void> {
    const http = require('node:http') as typeof import('node:http');
    const path = authority(host, port);
    const headers = { host: path, connection: 'keep-alive', ...this.proxy.headers };
    const { statusCode = 0 } = await new Promise<IncomingMessage>((resolve, reject) => {
      http
        .request({ method: 'CONNECT', path, headers, createConnection: () => socket, insecureHTTPParser: true })
        .on('connect', resolve)
        .on('error', reject)
        .end();
    });
    if (statusCode === 407) throw credentialsRefused(this.proxy);
    if (statusCode >= 500) throw this.unreachable(host, `HTTP ${statusCode}`);
    if (statusCode >= 300) throw proxyFailed(this.proxy, `it refused a tunnel to ${path} (HTTP ${statusCode})`);
  }

  private async askSocks(socket: Socket, host: string, port: number, { timeoutMs }: DialOptions): Promise<void> {
    const { SocksClient } = require('socks') as typeof import('socks');
    const { hostname, socksVersion = 5, username, password } = this.proxy;
    try {
      await SocksClient.createConnection({
        command: 'connect',
        proxy: { host: hostname, port: this.proxy.port, type: socksVersion, userId: username, password },
        destination: { host, port },
        existing_socket: socket,
        timeout: timeoutMs,
      });
    } catch (error) {
      const { message } = error as Error;
      throw SOCKS_TARGET_FAILED.test(message) ? this.unreachable(host, message) : error;
    }
  }

  private unreachable(host: string, reason: string, cause = 'host unreachable'): FailureError {
    return new FailureError({
      cause,
      message: `${this.proxy.name} could not reach ${host}: ${reason}`,
      isPassing: true,
    });
  }
}

function authority(host: string, port: number): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

function within<T>(ms: number, promise: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`no connection after ${Math.round(ms) / 1000}s`)), ms);
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
