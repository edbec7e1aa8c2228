import { createRequire } from 'node:module';
import { crc32 } from 'node:zlib';

const require = createRequire(import.meta.url);

export type Codec = 'deflate' | 'brotli';

/**
 * A decoder asks for what it needs, so that it serves both for a body in memory and for one that is still arriving.
 * `take` and `peek` are answered with that many bytes, or fewer at the end. `run` decodes to the end of the codec's data.
 */
export type Step =
  { take: number } | { peek: number } | { run: Codec; onOutput?: (bytes: Buffer) => void } | { output: Buffer };

type Steps<Result = void> = Generator<Step, Result, Buffer>;

/** It throws if the data is bad or cut short. What it leaves unread is junk. */
export type Decoder = () => Steps;

export const DECODERS = new Map<string, Decoder>([
  ['gzip', gzip],
  ['x-gzip', gzip],
  ['deflate', deflate],
  ['br', brotli],
  ['zstd', zstd],
]);

const GZIP_MAGIC = Buffer.from([0x1f, 0x8b, 8]);
const GZIP_FLAGS = { headerCrc: 2, extra: 4, name: 8, comment: 16 };
const GZIP_LONGEST_TEXT = 4096;

const ZSTD_MAGIC = 0xfd2fb528;
const ZSTD_SKIPPABLE_MAGIC = 0x184d2a5;
const ZSTD_RUN_BLOCK = 1;
const ZSTD_LARGEST_BLOCK = 128 << 10;
/** The limit for HTTP, by RFC 9659. The decoder allocates whatever a frame claims. */
const ZSTD_LARGEST_WINDOW = 8 << 20;

function* exactly(count: number): Steps<Buffer> {
  const bytes = yield { take: count };
  if (bytes.length < count) throw new Error('unexpected end of file');
  return bytes;
}

/** Each gzip member or zstd block has a fixed cost, so millions of tiny ones would stall the thread within any size limit. */
class PieceCount {
  private allowed = 5000;

  add(outputBytes: number): void {
    this.allowed += outputBytes / 4096 - 1;
    if (this.allowed < 0) throw new Error('too many tiny pieces');
  }
}

/** zlib's own gzip reader cannot tell a missing trailer from a body cut short, and refuses junk at the end. */
function* gzip(): Steps {
  const pieces = new PieceCount();
  do {
    yield* gzipHeader();
    let [sum, size] = [0, 0];
    const onOutput = (bytes: Buffer) => {
      if (bytes.length > 0) sum = crc32(bytes, sum);
      size += bytes.length;
    };
    yield { run: 'deflate', onOutput };
    pieces.add(size);
    const trailer = yield { take: 8 };
    const isTrailer = trailer.length === 8 && trailer.readUInt32LE(4) === size % 2 ** 32;
    if (isTrailer && trailer.readUInt32LE(0) !== sum) throw new Error('incorrect data check');
  } while (GZIP_MAGIC.equals(yield { peek: GZIP_MAGIC.length }));
}

function* gzipHeader(): Steps {
  if (!GZIP_MAGIC.equals(yield* exactly(GZIP_MAGIC.length))) throw new Error('incorrect header check');
  const flags = (yield* exactly(7)).readUInt8(0);
  if (flags & GZIP_FLAGS.extra) yield* exactly((yield* exactly(2)).readUInt16LE());
  for (const text of [GZIP_FLAGS.name, GZIP_FLAGS.comment]) {
    if (!(flags & text)) continue;
    const end = (yield { peek: GZIP_LONGEST_TEXT }).indexOf(0);
    if (end === -1) throw new Error('the header does not end');
    yield { take: end + 1 };
  }
  if (flags & GZIP_FLAGS.headerCrc) yield* exactly(2);
}

function* deflate(): Steps {
  // Some servers leave out the zlib wrapper that the standard asks for, or only its trailer.
  const [method = 0, flags = 0] = yield { peek: 2 };
  if ((method & 0x8f) === 8 && (method * 256 + flags) % 31 === 0) yield { take: 2 };
  yield { run: 'deflate' };
}

function* brotli(): Steps {
  yield { run: 'brotli' };
}

function* zstd(): Steps {
  const pieces = new PieceCount();
  for (let isFirst = true; ; isFirst = false) {
    const start = yield { peek: 4 };
    const magic = start.length === 4 ? start.readUInt32LE() : 0;
    if (magic === ZSTD_MAGIC) {
      yield* zstdFrame(pieces);
    } else if (magic >>> 4 === ZSTD_SKIPPABLE_MAGIC) {
      for (let left = (yield* exactly(8)).readUInt32LE(4); left > 0; left -= ZSTD_LARGEST_BLOCK) {
        yield* exactly(Math.min(left, ZSTD_LARGEST_BLOCK));
      }
      pieces.add(0);
    } else if (isFirst) {
      throw new Error('invalid zstd data');
    } else {
      return;
    }
  }
}

/** fzstd decodes at once all that it is given, and a kilobyte can hold 32 MB. So it is given a block at a time. */
function* zstdFrame(pieces: PieceCount): Steps {
  const { Decompress } = require('fzstd') as typeof import('fzstd');
  const outputs: Uint8Array[] = [];
  const frame = new Decompress((bytes) => outputs.push(bytes));
  const { header, hasChecksum } = yield* zstdHeader();
  let blockHeader = yield* exactly(3);
  frame.push(Buffer.concat([header, blockHeader]));
  for (let isLast = false; !isLast; ) {
    const bits = blockHeader.readUIntLE(0, 3);
    isLast = (bits & 1) === 1;
    if (bits >> 3 > ZSTD_LARGEST_BLOCK) throw new Error('a block is too large');
    const content = yield* exactly(((bits >> 1) & 3) === ZSTD_RUN_BLOCK ? 1 : bits >> 3);
    // The next header goes along, because fzstd holds on to every input that ends where a block does.
    const following = yield* exactly(isLast ? (hasChecksum ? 4 : 0) : 3);
    frame.push(Buffer.concat([content, following]), isLast);
    blockHeader = following;
    const output = Buffer.concat(outputs.splice(0));
    pieces.add(output.length);
    yield { output };
  }
}

function* zstdHeader(): Steps<{ header: Buffer; hasChecksum: boolean }> {
  const start = yield* exactly(5);
  const flags = start.readUInt8(4);
  const isOneSegment = (flags & 32) !== 0;
  const sizeBytes = flags >> 6 ? 1 << (flags >> 6) : Number(isOneSegment);
  const dictionaryBytes = (1 << (flags & 3)) >> 1;
  const rest = yield* exactly(Number(!isOneSegment) + dictionaryBytes + sizeBytes);
  const descriptor = rest.readUInt8(0);
  const window = isOneSegment
    ? rest.subarray(dictionaryBytes).reduceRight((size, byte) => size * 256 + byte, 0)
    : 2 ** (10 + (descriptor >> 3)) * (1 + (descriptor & 7) / 8);
  if (window > ZSTD_LARGEST_WINDOW) throw new Error('the window is larger than 8MB');
  return { header: Buffer.concat([start, rest]), hasChecksum: (flags & 4) !== 0 };
}
