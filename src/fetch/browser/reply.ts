import type { RenderJob } from './job.js';

/** A response as the DevTools protocol takes it. Both strings are base64, so bytes outside ASCII survive. */
export interface Reply {
  responseCode: number;
  responsePhrase: string;
  binaryResponseHeaders: string;
  body: string;
}

/** These describe bytes on a connection that the browser never sees. */
const TRANSPORT_HEADERS = new Set(['content-encoding', 'content-length', 'transfer-encoding', 'connection', 'alt-svc']);
const BLANK_GIF = Buffer.from('R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7', 'base64');

export function toReply(status: number, headers: Record<string, string>, body: Buffer | null): Reply {
  const lines = Object.entries(headers)
    .filter(([name]) => !TRANSPORT_HEADERS.has(name))
    .flatMap(([name, values]) => values.split('\n').map((value) => `${name}: ${value}`));
  return {
    responseCode: status,
    // Without a phrase, Chromium refuses a status that it does not know.
    responsePhrase: status === 200 ? 'OK' : String(status),
    binaryResponseHeaders: Buffer.from(lines.join('\0'), 'latin1').toString('base64'),
    body: body?.toString('base64') ?? '',
  };
}

/** The crawl has taken this for a page, so the browser must not take it for a download, a redirect or an error. */
export function documentReply({ status, headers, body, charset }: RenderJob): Reply {
  const { 'content-disposition': _disposition, location: _location, ...kept } = headers;
  const isShown = status >= 400 && body.length > 0;
  return toReply(isShown ? status : 200, { ...kept, 'content-type': `text/html; charset=${charset}` }, body);
}

/** An image that failed would run its `onerror`, which often puts a placeholder in place of the address. */
export function blankImage(origin = '*'): Reply {
  const cors = { 'access-control-allow-origin': origin, 'access-control-allow-credentials': 'true' };
  return toReply(200, { 'content-type': 'image/gif', ...cors }, BLANK_GIF);
}
