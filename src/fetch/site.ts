import { createRequire } from 'node:module';
import { isIP } from 'node:net';

const require = createRequire(import.meta.url);

/** The registrable domain of a URL, which is the widest that a cookie from it may have. */
export function siteOf(url: string): string {
  const { hostname } = new URL(url);
  if (isIP(hostname)) return hostname;
  const { getPublicSuffix } = require('tough-cookie') as typeof import('tough-cookie');
  return getPublicSuffix(hostname, { allowSpecialUseDomain: true, ignoreError: true }) ?? hostname;
}
