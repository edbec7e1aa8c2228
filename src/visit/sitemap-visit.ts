import { readSitemap } from '../extract/sitemap.js';
import { decompress } from '../fetch/decompress.js';
import type { PageInput } from '../page/page.js';
import { type Ending, failed } from './messages.js';
import type { Trip } from './trip.js';

/** A sitemap may be a compressed file, compressed once more on the way. */
const MOST_LAYERS = 3;

function encodingOf(bytes: Buffer, url: string): string | undefined {
  const magic = bytes.toString('hex', 0, 4);
  if (magic.startsWith('1f8b')) return 'gzip';
  if (magic === '28b52ffd') return 'zstd';
  if (/^78(?:01|5e|9c|da)/.test(magic)) return 'deflate';
  // Brotli has no mark of its own.
  return /\.br(?:$|\?)/.test(url) && !/^\W*(?:<[?\w]|http)/.test(bytes.toString('latin1', 0, 64)) ? 'br' : undefined;
}

export function visitSitemap(trip: Trip, input: PageInput): Promise<Ending> | Ending {
  let { body } = input;
  for (let layer = 0; layer < MOST_LAYERS; layer++) {
    const encoding = encodingOf(body, input.url);
    const unpacked = encoding === undefined ? body : decompress(body, encoding, trip.plan.rule.http.maxBytes);
    if (!Buffer.isBuffer(unpacked)) return failed(unpacked);
    body = unpacked;
  }
  return trip.look({ ...input, body }, (context): Ending => {
    const isPage =
      context.page.format === 'html' && /<html|<!doctype html|<form/i.test(context.page.text.slice(0, 4096));
    return (isPage && trip.alarmIn(context)) || { kind: 'sitemap', bytes: body.length, sitemap: readSitemap(context) };
  });
}
