// A cached page, for the editor's frame. A frame can send no token, so the page's random id is the key to it.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Hono } from 'hono';
import { isWebUrl } from '../page/url.js';
import type { Desk } from './desk.js';
import { HttpError } from './http-error.js';

/** A style sheet that hangs keeps the whole page from showing. */
const ASSET_TIME_MS = 5_000;

/** The sandbox gives it an origin that is nobody's, and the one script that may run is the picker. */
const viewPolicy = (nonce: string) =>
  `sandbox allow-scripts; default-src 'none'; script-src 'nonce-${nonce}'; style-src 'self' 'unsafe-inline'; ` +
  "img-src 'self' data:; font-src 'self' data:; form-action 'none'; base-uri 'none'; frame-ancestors 'self'";

export function viewRoutes(editing: Desk<'editing'>): Hono {
  return new Hono()
    .get('/:page/', async (context) => {
      const nonce = randomUUID();
      const head = `<script nonce="${nonce}" src="/assets/picker.js"></script>`;
      const html = await editing.call('view', { page: context.req.param('page'), head });
      return context.html(html, 200, { 'content-security-policy': viewPolicy(nonce), 'x-dns-prefetch-control': 'off' });
    })
    .get('/:page/:asset{asset-[\\w-]+}', async (context) => {
      const { page, asset } = context.req.param();
      const address = Buffer.from(asset.slice('asset-'.length), 'base64url').toString();
      const url = URL.canParse(address) ? new URL(address).href : '';
      if (!isWebUrl(url)) throw new HttpError(404, 'this is no asset');
      const found = await Promise.race([
        editing.call('asset', { page, url }),
        sleep(ASSET_TIME_MS, undefined, { ref: false }),
      ]);
      if (found === undefined) throw new HttpError(502, 'timed out');
      const headers = {
        'content-type': found.type,
        'content-security-policy': "sandbox; default-src 'none'; style-src 'unsafe-inline'",
        // Fonts are asked for with CORS.
        'access-control-allow-origin': '*',
      };
      return new Response(found.body, { headers });
    });
}
