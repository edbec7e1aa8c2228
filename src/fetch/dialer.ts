import { createRequire } from 'node:module';
import { isIP, type LookupFunction, type Socket } from 'node:net';
import type { buildConnector } from 'undici';
import { guardLookup, isWithin, type Reach, refusal } from './address-guard.js';

const require = createRequire(import.meta.url);

const CONNECT_TIMEOUT_MS = 10_000;

/** With `httpSocket`, TLS is begun on that tunnel, and nothing is dialled. */
export type Endpoint = buildConnector.Options;

export interface DialOptions {
  reach: Reach;
  allowH2: boolean;
  timeoutMs: number;
}

/** Opens every socket, so that none gets past the address guard. */
export class Dialer {
  /** Kept because each remembers TLS sessions, which shorten the next handshake. */
  private readonly connectors = new Map<string, buildConnector.connector>();

  constructor(readonly lookup: LookupFunction | undefined) {}

  dial(endpoint: Endpoint, options: DialOptions): Promise<Socket> {
    const { hostname } = endpoint;
    if (isIP(hostname) && !isWithin(options.reach, hostname)) return Promise.reject(refusal(hostname));
    return new Promise((resolve, reject) => {
      this.connectorFor(options)(endpoint, (error, socket) => (error ? reject(error) : resolve(socket)));
    });
  }

  private connectorFor({ reach, allowH2, timeoutMs }: DialOptions): buildConnector.connector {
    const timeout = connectTimeoutMs(timeoutMs);
    const key = `${reach} ${allowH2} ${timeout}`;
    let connector = this.connectors.get(key);
    if (!connector) {
      const undici = require('undici') as typeof import('undici');
      const lookup = guardLookup(reach, this.lookup);
      connector = undici.buildConnector({ timeout, allowH2, lookup, autoSelectFamily: true });
      this.connectors.set(key, connector);
    }
    return connector;
  }
}

export function connectTimeoutMs(timeoutMs: number): number {
  return Math.min(timeoutMs, CONNECT_TIMEOUT_MS);
}
