import { createReadStream, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { create as contentDisposition } from 'content-disposition';
import mime from 'mime';
import * as v from 'valibot';

export const format = v.picklist(['csv', 'xlsx', 'json', 'jsonl']);

/** Sends a file that a desk has made, and then removes it. */
export function download(path: string, name: string): Response {
  const headers = {
    'content-type': mime.getType(name) ?? 'application/x-ndjson',
    'content-length': String(statSync(path).size),
    'content-disposition': contentDisposition(name),
  };
  const file = createReadStream(path).on('close', () => rm(path, { force: true }).catch(() => {}));
  return new Response(Readable.toWeb(file) as ReadableStream, { headers });
}
