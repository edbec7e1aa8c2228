// Between what is sent and received, and what plugins see of it.
import { toHeaderValue } from '../../fetch/headers.js';
import { isCharset } from '../../page/charset.js';
import { Page, type PageInput } from '../../page/page.js';
import { encodeUrlComponent, hostOf, isWebUrl, percentBytes, resolveUrl, withoutFragment } from '../../page/url.js';
import { describe, isMap } from '../../rule/shapes.js';
import type { Wire } from '../wire.js';
import type { PluginJob, PluginRequest, PluginResponse, Role } from './types.js';

export function withReadOnly<Open extends object, Fixed extends object>(open: Open, fixed: Fixed): Open & Fixed {
  for (const [name, value] of Object.entries(fixed)) Object.defineProperty(open, name, { value, enumerable: true });
  return open as Open & Fixed;
}

export function toPluginRequest(
  { url, method, headers, body, charset }: Wire,
  role: Role,
  job: PluginJob,
): PluginRequest {
  return withReadOnly({ url, method, headers: { ...headers }, body, charset }, { role, job });
}

/** Throws if a plugin has made it into something that cannot be sent. */
export function checkRequest({ url, method, headers, body, charset }: PluginRequest): void {
  const refuse = (what: string, value: unknown) => {
    throw new Error(`${describe(value)} is not ${what}`);
  };
  if (!isWebUrl(URL.parse(url)?.href ?? '')) refuse('a URL that starts with http:// or https://', url);
  if (typeof method !== 'string' || !/^[a-z]+$/i.test(method)) refuse('a method', method);
  if (!isMap(headers)) refuse('a map of headers', headers);
  for (const [name, value] of Object.entries(headers)) {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) refuse('the name of a header', name);
    if (typeof value === 'function' || (typeof value === 'object' && value !== null))
      refuse(`text for the header ${name}`, value);
  }
  if ((body ?? undefined) !== undefined && typeof body !== 'string' && !(body instanceof Uint8Array))
    refuse('a body, which is text or bytes', body);
  if ((charset ?? undefined) !== undefined && !(typeof charset === 'string' && isCharset(charset)))
    refuse('a charset', charset);
}

export function fromPluginRequest(request: PluginRequest, wire: Wire): Wire {
  const charset = request.charset ?? undefined;
  const url = withoutFragment(resolveUrl(String(request.url), undefined, charset ?? 'utf-8') as string);
  const headers: Record<string, string> = {};
  for (const [written, value] of Object.entries(request.headers)) {
    const name = written.toLowerCase();
    if (value === undefined || value === null) delete headers[name];
    else headers[name] = value === wire.headers[name] ? value : toHeaderValue(String(value));
  }
  if (hostOf(url) !== hostOf(wire.url) && headers.cookie === wire.headers.cookie) delete headers.cookie;
  const { body } = request;
  if (body && wire.body === undefined)
    headers['content-type'] ??= /^\s*[[{]/.test(String(body))
      ? 'application/json'
      : 'application/x-www-form-urlencoded';
  const bytes = typeof body === 'string' ? percentBytes(encodeUrlComponent(body, charset)) : body && Buffer.from(body);
  return { url, method: request.method.toUpperCase(), headers, body: bytes ?? undefined, proxy: wire.proxy, charset };
}

export function toPluginResponse(input: PageInput, request: PluginRequest, askedUrl: string): PluginResponse {
  const { text, charset, status, headers, url } = new Page(input);
  const { role, job } = request;
  return withReadOnly({ text }, { request, url: askedUrl, finalUrl: url, status, headers, charset, role, job });
}

/** As plain data for the store, which must not hold the credentials that the rule gave. */
export function toStorable(response: PluginResponse): PluginResponse {
  const { cookie: _cookie, authorization: _authorization, ...headers } = response.request.headers;
  return { ...response, request: { ...response.request, headers, body: response.request.body?.toString() } };
}
