import type { LookupFunction } from 'node:net';
import { isWebUrl } from '../page/url.js';
import { isKeptPublic } from '../rule/confinement.js';
import { Dialer } from './dialer.js';
import { badRequest, type Failure } from './failure.js';
import type { HttpRequest } from './http.js';
import { Origin } from './origin.js';
import { isForwarded, ProxyDialer } from './proxy.js';
import { parseProxyUrl } from './proxy-url.js';

const PUBLIC_ONLY = { reach: 'public', proxyReach: 'public' } as const;
const MOST_ORIGINS = 256;

/** The connections of one thread. */
export class Agent {
  private readonly dialer: Dialer;
  /** Oldest first. */
  private readonly origins = new Map<string, Origin>();

  constructor(lookup: LookupFunction | undefined) {
    this.dialer = new Dialer(lookup);
  }

  /** Requests share connections only if they agree on all that decides where one may lead and whose certificate it shows. */
  originFor(url: string, request: HttpRequest): Origin | Failure {
    const { proxy, headers, timeoutMs } = request;
    const { reach = 'any', proxyReach = 'any' } = isKeptPublic() ? PUBLIC_ONLY : request;
    let key = reach + url;
    if (proxy !== undefined || headers.host !== undefined) key = JSON.stringify([key, proxy, proxyReach, headers.host]);
    const known = this.origins.get(key);
    if (known) return known;

    if (!isWebUrl(url) || !URL.canParse(url)) return badRequest('the URL is not a web address');
    const server = proxy === undefined ? undefined : parseProxyUrl(proxy);
    if (server && 'cause' in server) return server;
    const origin = new Origin(url, {
      dialer: server ? new ProxyDialer(this.dialer, server, proxyReach) : this.dialer,
      forwarder: server && isForwarded(server, new URL(url).protocol) ? server : undefined,
      reach,
      timeoutMs,
    });
    this.makeRoom();
    this.origins.set(key, origin);
    return origin;
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.origins.values(), (origin) => origin.close()));
    this.origins.clear();
  }

  private makeRoom(): void {
    for (const [key, origin] of this.origins) {
      if (this.origins.size < MOST_ORIGINS) return;
      if (!origin.isIdle) continue;
      this.origins.delete(key);
      origin.close();
    }
  }
}
