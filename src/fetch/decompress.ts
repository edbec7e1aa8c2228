import { constants } from 'node:buffer';
import { brotliDecompressSync, inflateRawSync, type Zlib } from 'node:zlib';
import { DECODERS, type Decoder } from './encodings.js';
import { type Failure, FailureError, tooLarge } from './failure.js';

/** zstd is read but not asked for: its decoder is JavaScript, and the others are native. */
export const ACCEPT_ENCODING = 'gzip, deflate, br';

const MOST_LAYERS = 5;
const CODECS = { deflate: inflateRawSync, brotli: brotliDecompressSync };

export interface Layer {
  name: string;
  decoder: Decoder;
}

/** In the order to undo them. Like browsers, it passes over names that it does not know, such as `utf-8`. */
export function layersOf(contentEncoding: string): Layer[] | Failure {
  const layers: Layer[] = [];
  for (const word of contentEncoding.toLowerCase().split(',')) {
    const name = word.trim();
    const decoder = DECODERS.get(name);
    if (decoder) layers.unshift({ name, decoder });
  }
  if (layers.length <= MOST_LAYERS) return layers;
  return { cause: 'bad compression', message: `there are more than ${MOST_LAYERS} encodings`, isPassing: false };
}

export function decodingFailure({ name }: Layer, error: unknown): Failure {
  if (error instanceof FailureError) return error.failure;
  return { cause: 'bad compression', message: `${name}: ${(error as Error).message}`, isPassing: true };
}

/** Undoes a Content-Encoding. */
export function decompress(body: Buffer, contentEncoding: string, maxBytes: number): Buffer | Failure {
  const layers = layersOf(contentEncoding);
  if ('cause' in layers) return layers;
  let bytes = body;
  for (const layer of layers) {
    try {
      if (bytes.length > 0) bytes = decode(bytes, layer.decoder, maxBytes);
    } catch (error) {
      const isTooLarge = (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE';
      return isTooLarge ? tooLarge(maxBytes) : decodingFailure(layer, error);
    }
  }
  return bytes;
}

function decode(input: Buffer, decoder: Decoder, maxBytes: number): Buffer {
  const steps = decoder();
  const outputs: Buffer[] = [];
  let [at, size] = [0, 0];
  for (let next = steps.next(); !next.done; ) {
    const step = next.value;
    let bytes: Buffer;
    if ('peek' in step) {
      bytes = input.subarray(at, at + step.peek);
    } else if ('take' in step) {
      bytes = input.subarray(at, at + step.take);
      at += bytes.length;
    } else if ('run' in step) {
      const options = { info: true, maxOutputLength: Math.min(maxBytes - size + 1, constants.MAX_LENGTH) };
      const result = CODECS[step.run](input.subarray(at), options) as unknown as { buffer: Buffer; engine: Zlib };
      bytes = result.buffer;
      at += result.engine.bytesWritten;
      step.onOutput?.(bytes);
    } else {
      bytes = step.output;
    }
    if ('run' in step || 'output' in step) {
      size += bytes.length;
      if (size > maxBytes) throw new FailureError(tooLarge(maxBytes));
      outputs.push(bytes);
    }
    next = steps.next(bytes);
  }
  return outputs.length === 1 ? (outputs[0] as Buffer) : Buffer.concat(outputs);
}
