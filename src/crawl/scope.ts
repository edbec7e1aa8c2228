import { domainToASCII } from 'node:url';
import type { Site } from '../extract/site.js';
import { hostOf, matchesUrl, pathStartOf } from '../page/url.js';
import { LIMITS } from '../rule/defaults.js';
import { InvalidValue } from '../rule/errors.js';
import { compileRegex, wildcardRegex } from '../rule/regex.js';
import type { Rule } from '../rule/schema.js';

export type Refusal =
  'on another host' | 'matches scope.deny' | 'matches no scope.allow' | 'URL too long' | 'a logout link';

/** As a whole word of the path or a parameter, so that /blog/how-to-logout-safely is left in. */
const LOGOUT =
  /(?:[/=?&.!_](?:do|user|member|account)?[-_]?(?:log(?:in)?[-_]?out|log[-_]?off|sign[-_]?out)(?:[-_]?(?:user|now|all|page|action))?|[?&](?:a|act|action|do|op|mod)=(?:exit|quit))(?:$|[/?&;.=])/i;
/** A browser is told of no more start hosts than this. */
const HOSTS_FOR_BROWSER = 100;

const withoutWww = (host: string) => host.replace(/^www\./, '');

/** Which URLs belong to the crawl, and which hosts may be trusted with the rule's headers. */
export class Scope {
  readonly allow: RegExp[];
  readonly deny: RegExp[];
  private readonly listed: RegExp | undefined;
  private readonly allowsAnyHost: boolean;
  private readonly hasSession: boolean;
  /** As the starts have them. */
  readonly startHosts = new Set<string>();
  /** Where start URLs redirected. They are crawled, but the rule did not name them. */
  readonly redirectHosts = new Set<string>();

  constructor({ scope: { allow = [], deny = [], hosts = [] }, login, http }: Rule, site: Site) {
    this.hasSession = Boolean(
      login ?? (http.cookies || Object.keys(http.headers ?? {}).some((name) => /^cookie$/i.test(name))),
    );
    const compileAll = (key: string, patterns: string[]) =>
      patterns.flatMap((pattern, index) => site.at(key, index).attempt(() => compileRegex(pattern)) ?? []);
    this.allow = compileAll('allow', allow);
    this.deny = compileAll('deny', deny);
    this.allowsAnyHost = hosts.includes('*');
    const patterns = hosts.flatMap((host, index) =>
      host === '*' ? [] : (site.at('hosts', index).attempt(() => hostPatterns(host)) ?? []),
    );
    this.listed = patterns.length > 0 ? wildcardRegex(patterns) : undefined;
  }

  addStart(url: string): void {
    this.startHosts.add(hostOf(url));
  }

  /** From the scope of the rule before an edit. */
  takeOver({ startHosts, redirectHosts }: Scope): void {
    for (const host of startHosts) this.startHosts.add(host);
    for (const host of redirectHosts) this.redirectHosts.add(host);
  }

  /** Whether this widened the scope. */
  addStartRedirect(url: string): boolean {
    const host = withoutWww(hostOf(url));
    const isNew = this.listed === undefined && !this.names(host) && !this.redirectHosts.has(host);
    if (isNew) this.redirectHosts.add(host);
    return isNew;
  }

  names(host: string): boolean {
    const { startHosts } = this;
    if (startHosts.has(host) || startHosts.has(host.startsWith('www.') ? withoutWww(host) : `www.${host}`)) return true;
    return this.isListed(host);
  }

  /** Whether it is one of the crawl's own hosts. */
  covers(host: string): boolean {
    return this.names(host) || this.redirectHosts.has(withoutWww(host));
  }

  /** Whether `scope.hosts` lets in all of it. */
  admits(host: string): boolean {
    return this.allowsAnyHost || this.isListed(host);
  }

  private isListed(host: string): boolean {
    return this.listed !== undefined && (this.listed.test(host) || this.listed.test(host.replace(/:\d+$/, '')));
  }

  /** A regex for the hosts that the rule names, for use away from the crawl. `near` is sure to be covered. */
  namedPattern(near: string): string {
    const hosts = this.names(near) ? [near] : [];
    for (const host of this.startHosts) if (hosts.push(host) > HOSTS_FOR_BROWSER) break;
    const listed = this.listed ? [this.listed.source.replace(/\$$/, '(?::\\d+)?$')] : [];
    return [wildcardRegex(hosts.map(withoutWww).flatMap((host) => [host, `www.${host}`])).source, ...listed].join('|');
  }

  /** `isExempt`: starts, sitemaps and the parts of records need neither `allow` nor `hosts`. */
  refusal(url: string, isExempt: boolean): Refusal | undefined {
    if (url.length > LIMITS.urlLength) return 'URL too long';
    if (!isExempt && !this.allowsAnyHost && !this.covers(hostOf(url))) return 'on another host';
    if (matchesAny(this.deny, url)) return 'matches scope.deny';
    if (this.hasSession && LOGOUT.test(url.slice(pathStartOf(url)))) return 'a logout link';
    return isExempt || this.allow.length === 0 || matchesAny(this.allow, url) ? undefined : 'matches no scope.allow';
  }
}

function matchesAny(regexes: RegExp[], url: string): boolean {
  return regexes.some((regex) => matchesUrl(regex, url));
}

function hostPatterns(written: string): string[] {
  const [, wildcard = '', name = '', port = ''] =
    /^(\*\.)?([^/:*\s]+|\[[\da-f:]+\])(:\d+)?$/i.exec(written.trim()) ?? [];
  const host = domainToASCII(name);
  if (host === '')
    throw new InvalidValue(`"${written}" is not a host: write example.com, *.example.com or *, with no scheme or path`);
  const bare = withoutWww(host) + port;
  return wildcard ? [host + port, `*.${host}${port}`] : [bare, `www.${bare}`];
}
