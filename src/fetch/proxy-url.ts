import { unescape as percentDecode } from 'node:querystring';
import { withoutBrackets } from './address-guard.js';
import { badRequest, type Failure, FailureError } from './failure.js';
import { basicAuthorization } from './request-headers.js';

interface Scheme {
  defaultPort: number;
  socksVersion?: 4 | 5;
  /** As in curl, these give the proxy an address, and the others a name. */
  resolvesLocally?: boolean;
}

const SCHEMES: Record<string, Scheme> = {
  'http:': { defaultPort: 80 },
  'https:': { defaultPort: 443 },
  'socks4:': { defaultPort: 1080, socksVersion: 4, resolvesLocally: true },
  'socks4a:': { defaultPort: 1080, socksVersion: 4 },
  'socks5:': { defaultPort: 1080, socksVersion: 5, resolvesLocally: true },
  'socks5h:': { defaultPort: 1080, socksVersion: 5 },
};

export interface ProxyServer extends Scheme {
  /** For messages: it has no credentials. */
  name: string;
  protocol: string;
  hostname: string;
  port: number;
  username: string;
  password: string;
  /** What an HTTP proxy is sent with each request. */
  headers: Record<string, string>;
}

/** What is wrong with a proxy's URL, if anything. It quotes nothing, since any part of a bad URL may be the password. */
export function checkProxyUrl(url: string): string | undefined {
  const scheme = /^([a-z\d]+:)\/\//i.exec(url)?.[1]?.toLowerCase();
  if (scheme === undefined || !SCHEMES[scheme]) {
    const starts = Object.keys(SCHEMES).map((name) => `${name}//`);
    return `a proxy's URL starts with one of ${starts.join(', ')}`;
  }
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (parsed?.hostname && parsed.pathname.length <= 1 && !parsed.search && !parsed.hash) return undefined;
  return `a proxy's URL has the form ${scheme}//user:password@host:port, with any / ? or # in the credentials percent-encoded`;
}

export function parseProxyUrl(url: string): ProxyServer | Failure {
  const complaint = checkProxyUrl(url);
  if (complaint) return badRequest(complaint);
  const parsed = new URL(url);
  const { protocol, host, username, password } = parsed;
  const scheme = SCHEMES[protocol] as Scheme;
  return {
    ...scheme,
    name: `${protocol}//${host}`,
    protocol,
    hostname: withoutBrackets(parsed.hostname),
    port: Number(parsed.port || scheme.defaultPort),
    username: percentDecode(username),
    password: percentDecode(password),
    headers: username || password ? { 'proxy-authorization': basicAuthorization(parsed) } : {},
  };
}

/** Trouble with the proxy itself, which another proxy may not have. */
export function proxyFailed({ name }: ProxyServer, reason: string): FailureError {
  return new FailureError({ cause: 'proxy failed', message: `${name}: ${reason}`, isPassing: true });
}

export function credentialsRefused(proxy: ProxyServer): FailureError {
  const reason = 'proxy-authorization' in proxy.headers ? 'it refused the credentials' : 'it wants credentials';
  return proxyFailed(proxy, `${reason} (HTTP 407)`);
}
