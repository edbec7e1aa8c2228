import { Readable, type Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { decompressStream } from './decompress-stream.js';
import { cannotWrite, type Failure, type FailureError } from './failure.js';

const WAITING_CHUNKS = 16;

/** Carries a body to a stream, decoded, at the pace of that stream. */
export class BodyStream {
  /** Settles once the target has finished or closed, with the failure if there was one. */
  readonly done: Promise<Failure | undefined>;
  private readonly received: Readable;
  private failure: Failure | undefined;

  /** `onRoom` is told when `push` may be called again. */
  constructor(target: Writable, contentEncoding: string, maxBytes: number, onRoom: () => void) {
    this.received = new Readable({ objectMode: true, highWaterMark: WAITING_CHUNKS, read: onRoom });
    const decoded = Readable.from(this.decode(contentEncoding, maxBytes), { objectMode: false });
    this.done = finished(target, { readable: false })
      .then(() => this.failure, cannotWrite)
      .finally(() => {
        this.received.destroy();
        decoded.destroy();
      });
    decoded.pipe(target);
  }

  /** Whether there is room for more. */
  push(chunk: Buffer): boolean {
    return this.received.push(chunk);
  }

  /** Even after a failure, what has come is written, so that the rest can be asked for by range. */
  end(failure?: Failure): void {
    this.failure ??= failure;
    this.received.push(null);
  }

  private async *decode(contentEncoding: string, maxBytes: number): AsyncIterable<Buffer> {
    try {
      yield* decompressStream(this.received, contentEncoding, maxBytes);
    } catch (error) {
      this.failure ??= (error as FailureError).failure;
    }
  }
}
