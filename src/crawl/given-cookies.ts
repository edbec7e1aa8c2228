import { type Plan, withVars } from '../extract/plan.js';
import type { Site } from '../extract/site.js';
import { toHeaderValue } from '../fetch/headers.js';
import { InvalidValue } from '../rule/errors.js';
import { pathInFolder, readUserFile } from '../rule/files.js';

const MAX_FILE_BYTES = 16 << 20;

/** A cookie from the rule. Only one from a file has a domain, with a leading dot if its subdomains count. */
export interface GivenCookie {
  /** `name=value` */
  pair: string;
  domain?: string;
  path?: string;
  isSecure?: boolean;
}

export const pairsIn = (header: string): string[] =>
  toHeaderValue(header)
    .replace(/^\s*cookie\s*:/i, '')
    .split(';')
    .map((pair) => pair.trim())
    .filter(Boolean);

/** `http.cookies` and the rule's Cookie header. They are never stored, so `reveal` can put the known secrets in. */
export function compileCookies(
  { rule, headers }: Plan,
  folder: string | null,
  site: Site,
  reveal: (text: string) => string,
): GivenCookie[] {
  const { cookies = false } = rule.http;
  const from = (header = '') => pairsIn(reveal(header)).map((pair) => ({ pair }));
  if (typeof cookies === 'boolean') return from(headers.cookie);
  if (typeof cookies === 'string' && !/=|\$\{/.test(cookies))
    return [...(site.attempt(() => readCookieFile(pathInFolder(folder, cookies))) ?? []), ...from(headers.cookie)];
  const pairs = typeof cookies === 'string' ? [cookies] : Object.entries(cookies).map((pair) => pair.join('='));
  return [...from(withVars(pairs.join('; '), site)), ...from(headers.cookie)];
}

/** Reads the cookies.txt of curl and of browser add-ons, or a Cookie header that was pasted into a file. */
function readCookieFile(path: string): GivenCookie[] {
  const cookies: GivenCookie[] = [];
  for (const [index, written] of readUserFile(path, MAX_FILE_BYTES).split('\n').entries()) {
    const line = written.trim().replace(/^#HttpOnly_/, '');
    if (line === '' || line.startsWith('#')) continue;
    // Editors turn the tabs into spaces.
    const columns =
      /^(\S+)\s+(TRUE|FALSE)\s+(\S+)\s+(TRUE|FALSE)(?:\s+(-?\d+(?:\.\d+)?)\s+|\t\t)([^\s=]+)(?:\s+([^\t]*))?$/i.exec(
        line,
      );
    if (columns === null) {
      if (!/^(?:cookie\s*:\s*)?[^\s"={[]+=/i.test(line))
        throw new InvalidValue(`line ${index + 1} of ${path} is neither in the format of cookies.txt nor name=value`);
      cookies.push(...pairsIn(line).map((pair) => ({ pair })));
      continue;
    }
    const [, domain = '', subdomains = '', cookiePath, secure = '', expires = '0', name, value = ''] = columns;
    if (Number(expires) > 0 && Number(expires) * 1000 < Date.now()) continue;
    cookies.push({
      pair: toHeaderValue(`${name}=${value}`),
      domain: (/true/i.test(subdomains) ? '.' : '') + domain.replace(/^\.|:\d+$/g, '').toLowerCase(),
      path: cookiePath as string,
      isSecure: /true/i.test(secure),
    });
  }
  if (cookies.length === 0) throw new InvalidValue(`${path} holds no cookies that have not expired`);
  return cookies;
}
