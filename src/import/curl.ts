import { basicAuthorization, isSendable } from '../fetch/request-headers.js';
import { isWebUrl } from '../page/url.js';
import { UsageError } from '../rule/errors.js';
import { mapStrings } from '../rule/secrets.js';
import { HEADER_NAME } from '../rule/settings-schema.js';
import { isMap } from '../rule/shapes.js';
import { readCurl } from './curl-options.js';
import { type Block, freeName, literal, oneOrMany, plainUrl } from './draft.js';

export interface CurlImport {
  start: string | Block;
  http?: Block;
  vars?: Record<string, null>;
  /** The values of `vars`. */
  secrets: Record<string, string>;
  notes: string[];
}

/** What a browser says of itself and its cache. A condition or a range would get less than the whole page. */
const NOISE =
  /^(?:host|authority|connection|accept-encoding|proxy-.*|sec-.*|priority|dnt|pragma|cache-control|upgrade-insecure-requests|alt-used|if-.*|range|purpose|traceparent|tracestate|sentry-trace|baggage|x-client-data)$/;
const SECRET =
  /cookie|auth(?!or(?:ity)?\b)|token|secret|passw|session|credential|[cx]srf|jwt|sign(?:ature)?\b|(?:api|access|app)[-_]?key|-key$|ticket/i;
/** Among parameters, where "token" is as often a list's cursor. */
const SECRET_PARAMETER =
  /passw|^pwd$|secret|^(?:(?:access|auth|api|session|user|id|refresh)[-_]?)?token$|(?:api|access|app)[-_]?key|sess(?:ion)?[-_]?id/i;
const FORM = 'application/x-www-form-urlencoded';

/** The data, if writing it out again changes nothing but spaces. A long number, for one, would lose digits. */
function asJson(body: string): unknown {
  try {
    const data = JSON.parse(body);
    const compact = body.replace(/("(?:[^"\\]|\\.)*")|\s+/g, (_all, text) =>
      text ? JSON.stringify(JSON.parse(text)) : '',
    );
    return typeof data === 'object' && JSON.stringify(data) === compact && !/"(?:<<|__proto__)"|\d{16}/.test(compact)
      ? data
      : undefined;
  } catch {
    return undefined;
  }
}

/** The fields, if a form of them says the same. One in GBK, or a bare word, would not. */
function asForm(body: string): Block | undefined {
  const entries = [...new URLSearchParams(body)];
  const names = [...new Set(entries.map(([name]) => name))];
  const isPlain = body.split('&').every((pair) => /^[^=]+=/.test(pair)) && !entries.flat().join().includes('\ufffd');
  if (!isPlain || names.some((name) => !/^\p{L}[\p{L}\d_.$:[\]-]*$/u.test(name) || name in {})) return undefined;
  return Object.fromEntries(
    names.map((name) => [name, oneOrMany(entries.filter(([own]) => own === name).map(([, value]) => value))]),
  );
}

function bodyEntries(body: string, type = FORM): Block {
  if (type.startsWith('multipart/')) throw new UsageError('a rule cannot send a multipart form');
  const json = /json/i.test(type) ? asJson(body) : undefined;
  const form = type.toLowerCase().startsWith(FORM) ? asForm(body) : undefined;
  const isImplied = type === (json ? 'application/json' : FORM);
  const content = json ? { json } : form ? { form } : { body };
  return mapStrings({ ...content, ...(!isImplied && { headers: { 'Content-Type': type } }) }, literal);
}

function withoutSecrets(data: Block, hide: (name: string, value: string) => string): Block {
  const entries = Object.entries(data).map(([name, value]) => {
    if (typeof value === 'string' && value !== '' && SECRET_PARAMETER.test(name))
      return [
        name,
        hide(
          name,
          value.replaceAll('$${', () => '${'),
        ),
      ];
    return [name, isMap(value) ? withoutSecrets(value, hide) : value];
  });
  return Object.fromEntries(entries);
}

/** Turns a pasted cURL command into a rule's `start` and `http`. Nothing is read from disk, and nothing is run. */
export function fromCurl(line: string): CurlImport {
  const { url: written, method, headers: given, body, ignored } = readCurl(line);
  const address = URL.parse(/^\w+:\/\//.test(written) ? written : `http://${written}`);
  if (address === null || !isWebUrl(address.href))
    throw new UsageError('the command has no http:// or https:// address');
  if (address.username && !given.has('authorization'))
    given.set('authorization', { name: 'Authorization', value: basicAuthorization(address) });
  address.username = address.password = '';
  if (method !== undefined && !/^[A-Z]+$/.test(method)) throw new UsageError('the command has a bad method');
  if (body !== undefined && /^(?:GET|HEAD)$/.test(method ?? ''))
    throw new UsageError(`a rule cannot send a body with ${method}`);

  const notes = ignored.map((option) => `${option.length > 1 ? '--' : '-'}${option} is left out.`);
  const secrets: Record<string, string> = {};
  const http: Block = {};
  const headers: Record<string, string> = {};
  // A rule refuses `{name}` for a var of that name, as a slip for `${name}`.
  const inBraces = Array.from(line.matchAll(/\{(\w+)\}/g), ([, name]) => name as string);
  const hide = (key: string, value: string) => {
    const secret = freeName(key.replace(/^x-/, '').replace(/\W/g, '_'), [...Object.keys(secrets), ...inBraces], '_');
    secrets[secret] = value;
    return `\${${secret}}`;
  };
  for (const [key, { name, value }] of given) {
    if (value === '' || key === 'content-type' || !isSendable(key) || NOISE.test(key)) continue;
    if (!HEADER_NAME.test(name) || /[\r\n\0]/.test(value))
      throw new UsageError('a header in the command has a bad name, or a line break');
    const text = SECRET.test(key) ? hide(key, value) : literal(value);
    if (key === 'user-agent') http.userAgent = value;
    else if (key === 'cookie') http.cookies = text;
    else headers[name] = text;
  }
  if (Object.keys(headers).length > 0) http.headers = headers;
  const url = plainUrl(address.href).replace(/(?<=[?&])([\w-]+)=([^&#]+)/g, (pair, name, escaped) => {
    const value = new URLSearchParams(pair).get(name) as string;
    return SECRET_PARAMETER.test(name) && encodeURIComponent(value) === escaped ? `${name}=${hide(name, value)}` : pair;
  });
  const more = {
    ...(method !== undefined && method !== (body === undefined ? 'GET' : 'POST') && { method }),
    ...(body !== undefined && withoutSecrets(bodyEntries(body, given.get('content-type')?.value || undefined), hide)),
  };
  const names = `${address.search}&${body ?? ''}`.match(/(?<=[?&"])[\w-]{1,40}(?==|"\s*:)/g) ?? [];
  for (const name of new Set(
    names.filter((one) => SECRET.test(one) && !Object.hasOwn(secrets, one.replaceAll('-', '_'))),
  ))
    notes.push(`"${name}" stands in the rule as it was sent. If it is a secret, make a null var of it.`);
  const vars = Object.fromEntries(Object.keys(secrets).map((name) => [name, null]));
  return {
    start: Object.keys(more).length > 0 ? { url, ...more } : url,
    ...(Object.keys(http).length > 0 && { http }),
    ...(Object.keys(vars).length > 0 && { vars }),
    secrets,
    notes,
  };
}
