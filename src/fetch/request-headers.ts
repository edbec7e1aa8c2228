import { unescape as percentDecode } from 'node:querystring';

/** Headers copied from a browser often include these. They are about one connection or one body, which are ours to describe. */
const TRANSPORT_HEADERS = new Set([
  'content-length',
  'expect',
  'http2-settings',
  'keep-alive',
  'proxy-connection',
  'te',
  'transfer-encoding',
  'upgrade',
]);

export const isSendable = (name: string) => name[0] !== ':' && !TRANSPORT_HEADERS.has(name.toLowerCase());

export function sendableHeaders(headers: Record<string, string>): Record<string, string> {
  for (const name in headers) {
    if (!isSendable(name)) return Object.fromEntries(Object.entries(headers).filter(([each]) => isSendable(each)));
  }
  return headers;
}

export function basicAuthorization({ username, password }: URL): string {
  return `Basic ${Buffer.from(percentDecode(`${username}:${password}`)).toString('base64')}`;
}
