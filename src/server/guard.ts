// Who may ask the server anything, and how often.
import { hash, timingSafeEqual } from 'node:crypto';
import { isIP } from 'node:net';
import type { HttpBindings } from '@hono/node-server';
import type { MiddlewareHandler } from 'hono';
import { RecentMap } from '../crawl/recent-map.js';
import { withoutBrackets } from '../fetch/address-guard.js';
import { HttpError } from './http-error.js';

export type Env = { Bindings: HttpBindings };

/** A second, from one address. They are counted apart, so that a guesser cannot use up a user's share. */
const WRONG_TOKENS_A_SECOND = 20;

/** A page elsewhere can point a name of its own at this machine, so only known names are answered. */
export function checkHost(names: string[], takesAnyAddress: boolean): MiddlewareHandler<Env> {
  const known = new Set(['localhost', '127.0.0.1', '::1', ...names.map((name) => withoutBrackets(name.toLowerCase()))]);
  return (context, next) => {
    const name = withoutBrackets((context.env.incoming.headers.host ?? '').toLowerCase().replace(/:\d+$/, ''));
    if (known.has(name) || (takesAnyAddress && isIP(name))) return next();
    throw new HttpError(403, 'the server does not go by this name; --allow-host adds one');
  };
}

export const checkOrigin: MiddlewareHandler<Env> = (context, next) => {
  const { origin, host = '', 'sec-fetch-site': site = 'none' } = context.env.incoming.headers;
  const isOwn = origin === undefined || origin.replace(/^https?:\/\//, '') === host.toLowerCase();
  if (isOwn && (site === 'none' || site === 'same-origin')) return next();
  throw new HttpError(403, 'pages of other origins may not use the API');
};

export function checkToken(token: string, rate: number): MiddlewareHandler<Env> {
  const digestOf = (text: string) => hash('sha256', text, 'buffer');
  const expected = digestOf(token);
  const [users, guessers] = [new RateLimit(rate), new RateLimit(WRONG_TOKENS_A_SECOND)];
  return (context, next) => {
    const { headers, socket } = context.env.incoming;
    const given = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? '';
    const isRight = timingSafeEqual(digestOf(given), expected);
    if (!(isRight ? users : guessers).admits(socket.remoteAddress ?? '')) throw new HttpError(429, 'too many requests');
    if (isRight) return next();
    throw new HttpError(401, 'send the token that "windrow serve" printed, as "Authorization: Bearer TOKEN"');
  };
}

/** A bucket for each address, which holds a second's worth. */
class RateLimit {
  private readonly buckets = new RecentMap<string, { left: number; at: number }>(10_000);

  constructor(private readonly perSecond: number) {}

  admits(address: string): boolean {
    const { perSecond } = this;
    const now = performance.now();
    const { left, at } = this.buckets.get(address) ?? { left: perSecond, at: now };
    const available = Math.min(perSecond, left + ((now - at) * perSecond) / 1000);
    this.buckets.set(address, { left: available >= 1 ? available - 1 : available, at: now });
    return available >= 1;
  }
}
