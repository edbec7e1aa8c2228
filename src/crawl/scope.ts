import { domainToASCII } from 'node:url';
import type { Site } from '../extract/site.js';
import { hostOf, matchesUrl } from '../page/url.js';
import { LIMITS } from '../rule/defaults.js';
import { InvalidValue } from '../rule/errors.js';
import { compileRegex, wildcardRegex } from '../rule/regex.js';
import type { Rule } from '../rule/schema.js';

export type Refusal = 'on another host' | 'matches scope.deny' | 'matches no scope.allow' | 'URL too long';

const withoutWww = (host: string) => host.replace(/^www\./, '');

/** Which URLs belong to the crawl, and which hosts may be trusted with the rule's headers. */
export class Scope {
  readonly allow: RegExp[];
  readonly deny: RegExp[];
  private readonly listed: RegExp | undefined;
  private readonly allowsAnyHost: boolean;
  private readonly startHosts = new Set<string>();
  /** Where start URLs redirected. They are crawled, but the rule did not name them. */
  readonly redirectHosts = new Set<string>();

  constructor({ allow = [], deny = [], hosts = [] }: Rule['scope'], site: Site) {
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
    this.startHosts.add(withoutWww(hostOf(url)));
  }

  /** Whether this widened the scope. */
  addStartRedirect(url: string): boolean {
    const host = withoutWww(hostOf(url));
    const isNew = this.listed === undefined && !this.names(host) && !this.redirectHosts.has(host);
    if (isNew) this.redirectHosts.add(host);
    return isNew;
  }

  names(host: string): boolean {
    if (this.startHosts.has(withoutWww(host))) return true;
    return this.listed !== undefined && (this.listed.test(host) || this.listed.test(host.replace(/:\d+$/, '')));
  }

  /** `isExempt`: a start URL needs neither `allow` nor `hosts`. */
  refusal(url: string, isExempt: boolean): Refusal | undefined {
    if (url.length > LIMITS.urlLength) return 'URL too long';
    if (!isExempt && !this.allowsAnyHost) {
      const host = hostOf(url);
      if (!this.names(host) && !this.redirectHosts.has(withoutWww(host))) return 'on another host';
    }
    if (matchesAny(this.deny, url)) return 'matches scope.deny';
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
