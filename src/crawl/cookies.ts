import { createRequire } from 'node:module';
import type { Cookie, CookieJar } from 'tough-cookie';
import type { BrowserCookie } from '../fetch/browser/renderer.js';
import { siteOf } from '../fetch/site.js';
import type { CookieTable } from '../store/cookies.js';
import type { SetCookies } from '../visit/messages.js';
import { type GivenCookie, pairsIn } from './given-cookies.js';
import { RecentMap } from './recent-map.js';

const require = createRequire(import.meta.url);
const tough = () => require('tough-cookie') as typeof import('tough-cookie');

/** As in browsers. */
const MOST = { perSite: 180, bytes: 4_096 };
const JARS_KEPT = 2_000;

const nameOf = (pair: string) => pair.slice(0, pair.indexOf('=') + 1) || pair;

/** The cookies that sites have set, one jar for each site, laid over those that the rule gives. */
export class Cookies {
  private jars = new RecentMap<string, CookieJar>(JARS_KEPT);
  private readonly unsaved = new Map<string, CookieJar>();
  private isEmpty: boolean;

  /** Without a table they last as long as this object. */
  constructor(
    private readonly given: GivenCookie[],
    private readonly keepsAny: boolean,
    private readonly table?: CookieTable,
  ) {
    this.isEmpty = table?.isEmpty ?? true;
  }

  /** `written`: the link's own Cookie header. `isNamed`: the rule names the host. */
  headerFor(url: string, written: string | undefined, isNamed: boolean): string | undefined {
    if (this.isEmpty && written === undefined && this.given.length === 0) return undefined;
    const set = this.setFor(url).map((cookie) => cookie.cookieString());
    const names = new Set(set.map(nameOf));
    const given = this.givenFor(url, written, isNamed).filter((pair) => !names.has(nameOf(pair)));
    return [...given, ...set].join('; ') || undefined;
  }

  hasAnyFor(url: string): boolean {
    return this.setFor(url).length > 0;
  }

  /** All of the site's, since a page's scripts may ask for any of its hosts and paths. */
  forBrowser(url: string, written: string | undefined, isNamed: boolean): BrowserCookie[] {
    const { hostname } = new URL(url);
    const decoded = (text: string) => Buffer.from(text, 'latin1').toString();
    const set = this.isEmpty ? [] : allIn(this.jarOf(siteOf(url)));
    const given = this.givenFor(url, written, isNamed).filter(
      (pair) => !set.some(({ key }) => `${key}=` === nameOf(pair)),
    );
    return [
      ...given.map((pair) => {
        const [, name = '', value = ''] = /^(?:([^=]*)=)?(.*)$/s.exec(decoded(pair)) ?? [];
        return { name, value, domain: hostname, path: '/', expires: -1, httpOnly: false, secure: false };
      }),
      ...set.map(({ key, value, domain, hostOnly, path, expires, httpOnly, secure }) => ({
        name: decoded(key),
        value: decoded(value),
        domain: hostOnly ? (domain as string) : `.${domain}`,
        path: path ?? '/',
        expires: expires instanceof Date ? expires.getTime() / 1000 : -1,
        httpOnly,
        secure,
      })),
    ];
  }

  absorb(lines: SetCookies): void {
    for (const [url, line] of this.keepsAny ? lines : []) {
      const cookie = tough().Cookie.parse(line, { loose: true });
      if (cookie === undefined || cookie.key.length + cookie.value.length > MOST.bytes) continue;
      // The library would count Max-Age from each use.
      if (typeof cookie.maxAge === 'number') {
        cookie.expires = new Date(Date.now() + Math.min(cookie.maxAge, 400 * 86_400) * 1000 - 1);
        cookie.maxAge = null;
      }
      const site = siteOf(url);
      const jar = this.jarOf(site);
      jar.setCookieSync(cookie, url, { ignoreError: true });
      this.isEmpty = false;
      this.unsaved.set(site, jar);
    }
  }

  get hasUnsaved(): boolean {
    return this.unsaved.size > 0;
  }

  /** Writes what has changed into the open transaction. */
  save(mask: (value: string) => string): void {
    for (const [site, jar] of this.unsaved) {
      const byUse = allIn(jar).sort(
        (a, b) => Number(b.lastAccessed) - Number(a.lastAccessed) || b.creationIndex - a.creationIndex,
      );
      for (const { domain, path, key } of byUse.slice(MOST.perSite))
        jar.store.removeCookie(domain, path, key, () => {});
      this.table?.set(
        site,
        JSON.stringify(jar.serializeSync(), (key, value) => (key === 'value' ? mask(value) : value)),
      );
    }
    this.unsaved.clear();
  }

  clear(): void {
    this.jars = new RecentMap(JARS_KEPT);
    this.unsaved.clear();
    this.table?.clear();
    this.isEmpty = true;
  }

  private setFor(url: string): Cookie[] {
    return this.isEmpty ? [] : this.jarOf(siteOf(url)).getCookiesSync(url, { sort: true });
  }

  private givenFor(url: string, written: string | undefined, isNamed: boolean): string[] {
    const { hostname, pathname, protocol } = new URL(url);
    const fits = ({ domain = hostname, path = '/', isSecure }: GivenCookie) =>
      (domain.startsWith('.') ? `.${hostname}`.endsWith(domain) : hostname === domain) &&
      tough().pathMatch(pathname, path) &&
      (!isSecure || protocol === 'https:');
    const pairs = [...(isNamed ? this.given : []).filter(fits).map(({ pair }) => pair), ...pairsIn(written ?? '')];
    return [...new Map(pairs.map((pair) => [nameOf(pair), pair])).values()];
  }

  private jarOf(site: string): CookieJar {
    let jar = this.unsaved.get(site) ?? this.jars.get(site);
    if (jar === undefined) {
      const saved = this.table?.get(site);
      const { CookieJar } = tough();
      jar = saved === undefined ? new CookieJar(undefined, { looseMode: true }) : CookieJar.deserializeSync(saved);
      this.jars.set(site, jar);
    }
    return jar;
  }
}

function allIn(jar: CookieJar): Cookie[] {
  let all: Cookie[] = [];
  // The memory store calls back at once.
  jar.store.getAllCookies((_error, cookies = []) => {
    all = cookies;
  });
  return all.filter((cookie) => cookie.TTL() > 0);
}
