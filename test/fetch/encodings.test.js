import { Readable } from 'node:stream';
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { decompress } from '../../dist/fetch/decompress.js';
import { decompressStream } from '../../dist/fetch/decompress-stream.js';

/** TEXT, through the zstd command. */
const ZSTD = Buffer.from(
  'KLUv/QRYTQYAIsgUFtBlOQrHtSc0sADmzoKUMsmUUsCACAEj963Zrl0xiDGMUxhmlEFuDNZo813ccdtisVeZaDjzj1DItveaLRLyVbcZG/nlV/iVFwLDYQAgQIBQGAQ7IFCTSOIBZjCDMec2gxlmNAaOzWgGM2KMhzm8Hw6Hw+HxONbao0HAyd2O4+rBgjiaybi20EPAn8NVcFiX4wZyxrSmmcZouTCYwQ2+gQWc3W67urUe1wK4uLHB1cAeHMvzttvd7GZ2O9sN2u2WfXwzb2wOxB8+sA==',
  'base64',
);
const TEXT = Array.from({ length: 60 }, (_, n) => `<p>中文 ${n * n}`).join('');
const GZIP = gzipSync(TEXT);
const JUNK = '\r\n<!-- served in 0.1s -->';

const join = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');

/** A zstd frame of blocks that each repeat "x" so many times. */
function zstdRuns(count, size, window = '38') {
  const blocks = Buffer.alloc(count * 4, 'x');
  for (let n = 0; n < count; n++) blocks.writeUIntLE((size << 3) | 2 | Number(n === count - 1), n * 4, 3);
  return join(hex(`28b52ffd 00 ${window}`), blocks);
}

const inPieces = (size) => async (bytes, encoding, maxBytes) => {
  const pieces = Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
    bytes.subarray(n * size, (n + 1) * size),
  );
  try {
    return Buffer.concat(await Readable.from(decompressStream(Readable.from(pieces), encoding, maxBytes)).toArray());
  } catch (error) {
    return error.failure;
  }
};

describe.each([
  ['in memory', decompress],
  ['streamed', inPieces(1 << 16)],
  ['streamed by the byte', inPieces(1)],
])('%s', (_way, undo) => {
  const decode = async (bytes, encoding, maxBytes = 1 << 20) => {
    const result = await undo(bytes, encoding, maxBytes);
    return result.cause ? result : result.toString();
  };
  const WHOLE = [
    ['gzip', GZIP, 8],
    ['deflate', deflateSync(TEXT), 4],
    ['deflate', deflateRawSync(TEXT), 0],
    ['br', brotliCompressSync(TEXT), 0],
    ['zstd', ZSTD, 0],
  ];

  test.each(WHOLE)('%s is read, also with junk after it or without its trailer', async (encoding, bytes, trailer) => {
    for (const body of [bytes, join(bytes, JUNK), join(bytes, [0]), bytes.subarray(0, bytes.length - trailer)]) {
      expect(await decode(body, encoding)).toBe(TEXT);
    }
    expect(await decode(Buffer.alloc(0), encoding)).toBe('');
  });

  test.each(WHOLE)('%s fails wherever else it is cut', async (encoding, bytes, trailer) => {
    for (let end = bytes.length - trailer - 1; end > 0; end -= end < 20 ? 1 : 17) {
      expect(await decode(bytes.subarray(0, end), encoding)).toMatchObject({ cause: 'bad compression' });
    }
  });

  test.each([
    ['stacked encodings', 'zstd, GZIP , br', brotliCompressSync(gzipSync(ZSTD)), TEXT],
    ['unknown names', 'identity, x-gzip, utf-8, constructor', GZIP, TEXT],
    ['gzip members', 'gzip', join(GZIP, gzipSync(''), GZIP), TEXT + TEXT],
    [
      'every gzip header field',
      'gzip',
      join(hex('1f8b081e 000000000003 0200 0000 6100 6200 ffff'), GZIP.subarray(10)),
      TEXT,
    ],
    ['zstd frames', 'zstd', join(ZSTD, hex('502a4d18 02000000 0000'), zstdRuns(3, 2)), `${TEXT}xxxxxx`],
    ['an empty zstd frame', 'zstd', hex('28b52ffd 2400 010000 99e9d851'), ''],
    [
      'an empty last zstd block',
      'zstd',
      join(hex('28b52ffd 0038 a00000'), 'x'.repeat(20), hex('010000')),
      'x'.repeat(20),
    ],
  ])('%s', async (_name, encoding, bytes, text) => {
    expect(await decode(bytes, encoding)).toBe(text);
  });

  test.each([
    ['gzip', join(GZIP.subarray(0, -8), hex('00000000'), GZIP.subarray(-4)), 'incorrect data check'],
    ['gzip', join(GZIP, GZIP.subarray(0, 40)), 'unexpected end'],
    ['gzip', join(TEXT), 'incorrect header'],
    ['zstd', join(TEXT), 'invalid'],
    ['zstd', zstdRuns(1, 1, 'a0'), 'window'],
    ['zstd', zstdRuns(6000, 1), 'tiny pieces'],
    ['br,'.repeat(6), GZIP, 'more than 5'],
  ])('bad %s fails by name (%#)', async (encoding, bytes, words) => {
    expect(await decode(bytes, encoding)).toMatchObject({
      cause: 'bad compression',
      message: expect.stringContaining(words),
    });
  });

  test.each(WHOLE)('%s may be exactly as large as the limit', async (encoding, bytes) => {
    expect(await decode(bytes, encoding, Buffer.byteLength(TEXT))).toBe(TEXT);
    expect(await decode(bytes, encoding, Buffer.byteLength(TEXT) - 1)).toMatchObject({ cause: 'too large' });
  });

  test('bombs stop at the limit', async () => {
    expect(await decode(zstdRuns(100_000, 128 << 10), 'zstd')).toMatchObject({ cause: 'too large' });
    expect(await decode(gzipSync(gzipSync(Buffer.alloc(3e7))), 'gzip, gzip')).toMatchObject({ cause: 'too large' });
  });
});
