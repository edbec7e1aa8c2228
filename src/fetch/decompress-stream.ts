import { createBrotliDecompress, createInflateRaw } from 'node:zlib';
import { decodingFailure, type Layer, layersOf } from './decompress.js';
import type { Codec, Decoder } from './encodings.js';
import { FailureError, tooLarge } from './failure.js';

type Chunks = AsyncIterable<Buffer>;

const CODECS = { deflate: createInflateRaw, brotli: createBrotliDecompress };
const OUTPUT_CHUNK_BYTES = 64 << 10;
const NOTHING: Buffer = Buffer.alloc(0);

/** Undoes a Content-Encoding no faster than the result is read. It throws nothing but a `FailureError`. */
export async function* decompressStream(source: Chunks, contentEncoding: string, maxBytes: number): Chunks {
  const layers = layersOf(contentEncoding);
  if ('cause' in layers) throw new FailureError(layers);
  yield* layers.reduce((chunks, layer) => undo(chunks, layer, maxBytes), source);
}

async function* undo(source: Chunks, layer: Layer, maxBytes: number): Chunks {
  const input = new Input(source[Symbol.asyncIterator]());
  let size = 0;
  try {
    if ((await input.peek(1)).length === 0) return;
    for await (const chunk of decode(input, layer.decoder)) {
      size += chunk.length;
      if (size > maxBytes) throw new FailureError(tooLarge(maxBytes));
      yield chunk;
    }
    // The layers beneath have yet to check their own ends.
    while ((await input.next()).length > 0);
  } catch (error) {
    throw new FailureError(decodingFailure(layer, error));
  }
}

async function* decode(input: Input, decoder: Decoder): Chunks {
  const steps = decoder();
  for (let next = steps.next(); !next.done; ) {
    const step = next.value;
    let bytes = NOTHING;
    if ('peek' in step) bytes = await input.peek(step.peek);
    else if ('take' in step) bytes = await input.take(step.take);
    else if ('output' in step) yield step.output;
    else {
      for await (const chunk of run(step.run, input)) {
        step.onOutput?.(chunk);
        yield chunk;
      }
    }
    next = steps.next(bytes);
  }
}

/** Decodes to the end of the codec's data, and leaves what follows in `input`. */
async function* run(codec: Codec, input: Input): Chunks {
  const engine = CODECS[codec]({ chunkSize: OUTPUT_CHUNK_BYTES });
  const feed = async () => {
    for (let fed = 0; fed === engine.bytesWritten && !engine.destroyed; ) {
      const chunk = await input.next();
      if (chunk.length === 0) return void engine.end();
      fed += chunk.length;
      await new Promise((resolve) => engine.write(chunk, resolve));
      input.putBack(chunk.subarray(chunk.length - (fed - engine.bytesWritten)));
    }
  };
  const feeding = feed().catch((error) => engine.destroy(error));
  yield* engine;
  await feeding;
}

/** Reads chunks by the byte. */
class Input {
  private held = NOTHING;

  constructor(private readonly chunks: AsyncIterator<Buffer>) {}

  async peek(count: number): Promise<Buffer> {
    const parts = [this.held];
    for (let size = this.held.length; size < count; ) {
      const { done, value } = await this.chunks.next();
      if (done) break;
      parts.push(value);
      size += value.length;
    }
    if (parts.length > 1) this.held = Buffer.concat(parts);
    return this.held.subarray(0, count);
  }

  async take(count: number): Promise<Buffer> {
    const bytes = await this.peek(count);
    this.held = this.held.subarray(bytes.length);
    return bytes;
  }

  /** All that has come. It is empty only at the end. */
  async next(): Promise<Buffer> {
    await this.peek(1);
    return this.take(this.held.length);
  }

  /** Returns the tail of what `next` gave. */
  putBack(bytes: Buffer): void {
    this.held = bytes;
  }
}
