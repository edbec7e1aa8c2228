import { unescape as percentDecode } from 'node:querystring';
import '@exodus/bytes/encoding.js';
import { percentEncodeAfterEncoding } from '@exodus/bytes/whatwg.js';

const QUERY_SET = ' "#\'<>';
const COMPONENT_SET = ' "#$%&\'+,/:;<=>?@[\\]^`{|}';
const FORM_SET = ' !"#$%&\'()+,/:;<=>?@[\\]^`{|}~';

/** Pages in UTF-16 send UTF-8. */
function outputCharset(charset: string): string {
  return charset.startsWith('utf-16') || charset === 'replacement' ? 'utf-8' : charset;
}

/** Resolves as a browser does: the path in UTF-8 and the query in the page's charset. Null if it is no URL. */
export function resolveUrl(href: string, base: string | undefined, charset: string): string | null {
  const encoding = outputCharset(charset);
  const encodeQuery = (_match: string, before: string, query: string) =>
    before + query.replace(/[^\0-\x7f]+/g, (text) => percentEncodeAfterEncoding(encoding, text, QUERY_SET));
  const encoded = encoding === 'utf-8' ? href : href.replace(/^([^?#]*)(\?[^#]*)/, encodeQuery);
  return URL.parse(encoded, base)?.href ?? null;
}

export function encodeUrlComponent(text: string, charset = 'utf-8'): string {
  return percentEncodeAfterEncoding(outputCharset(charset), text, COMPONENT_SET);
}

export function encodeForm(entries: Iterable<[string, string]>, charset: string): string {
  const encode = (text: string) => percentEncodeAfterEncoding(outputCharset(charset), text, FORM_SET, true);
  return Array.from(entries, ([name, value]) => `${encode(name)}=${encode(value)}`).join('&');
}

/** The bytes that percent-encoded text stands for. Any other character is one byte. */
export function percentBytes(text: string): Buffer {
  return Buffer.from(
    text.replace(/%([\da-f]{2})/gi, (_escape, hex) => String.fromCharCode(Number.parseInt(hex, 16))),
    'latin1',
  );
}

/** For a character that is one byte, from the space up. */
export function percentEscape(char: string): string {
  return `%${char.charCodeAt(0).toString(16).toUpperCase()}`;
}

export function withoutQuery(url: string): string {
  const query = url.indexOf('?');
  return query === -1 ? url : url.slice(0, query);
}

export function withoutFragment(url: string): string {
  const hash = url.indexOf('#');
  return hash === -1 ? url : url.slice(0, hash);
}

/** A fragment such as `#/item/7`, by which a page's script knows what to show; or nothing. */
export function routeOf(url: string): string {
  return /^[^#]*(#(?:!\/?|\/)[^/].*)/.exec(url)?.[1] ?? '';
}

export function isWebUrl(url: string): boolean {
  return url.startsWith('http://') || url.startsWith('https://');
}

/** Where the path of a URL that `resolveUrl` gave begins: at the first slash after `https://`. */
export function pathStartOf(url: string): number {
  return url.indexOf('/', 8);
}

/** The scheme, host and port of a URL that `resolveUrl` gave. Cutting is far cheaper than parsing it again. */
export function originOf(url: string): string {
  const origin = url.slice(0, pathStartOf(url));
  return origin.includes('@') ? new URL(url).origin : origin;
}

/** The host name, and the port unless it is the default. */
export function hostOf(url: string): string {
  return originOf(url).slice(url.indexOf('/') + 2);
}

/** A rule may write a URL as it is sent, or as the address bar shows it: `/%E6%96%B0` or `/新`. */
export function matchesUrl(regex: RegExp, url: string): boolean {
  return regex.test(url) || (url.includes('%') && /[^\0-\x7f]/.test(regex.source) && regex.test(percentDecode(url)));
}
