import { brotliDecompressSync, gunzipSync, inflateRawSync, inflateSync, type ZlibOptions } from 'node:zlib';
import { type Failure, tooLarge } from './failure.js';

export const ACCEPT_ENCODING = 'gzip, deflate, br';

const ZLIB_DEFLATE_METHOD = 8;

type Decoder = (bytes: Buffer, options: ZlibOptions) => Buffer;

const DECODERS: Record<string, Decoder> = {
  gzip: gunzipSync,
  'x-gzip': gunzipSync,
  br: (bytes, { maxOutputLength }) => brotliDecompressSync(bytes, { maxOutputLength }),
  // Some servers leave out the zlib wrapper that the standard asks for.
  deflate: (bytes, options) =>
    (((bytes[0] as number) & 0x0f) === ZLIB_DEFLATE_METHOD ? inflateSync : inflateRawSync)(bytes, options),
};

/** Undoes a Content-Encoding. Like browsers, it passes over names that it does not know, such as `utf-8`. */
export function decompress(body: Buffer, contentEncoding: string, maxBytes: number): Buffer | Failure {
  let bytes = body;
  for (const name of contentEncoding.toLowerCase().split(',').reverse()) {
    const decode = Object.hasOwn(DECODERS, name.trim()) ? DECODERS[name.trim()] : undefined;
    try {
      if (decode && bytes.length > 0) bytes = decode(bytes, { maxOutputLength: maxBytes });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') return tooLarge(maxBytes);
      return { cause: 'bad compression', message: `${name.trim()}: ${(error as Error).message}`, isPassing: true };
    }
  }
  return bytes;
}
