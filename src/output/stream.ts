import type { Writable } from 'node:stream';
import type { Output } from './output.js';

/** Writes to a stream that belongs to the caller, such as standard output, and leaves it open. */
export function streamOutput(stream: Writable): Output {
  // A failed write is reported through its callback; unheard, the event would also end the process.
  const ignore = () => {};
  stream.on('error', ignore);
  return {
    name: stream === process.stdout ? 'standard output' : 'the output stream',
    write: (lines) =>
      new Promise((resolve, reject) => stream.write(lines, (error) => (error ? reject(error) : resolve()))),
    async close() {
      if (!stream.errored && !stream.destroyed) stream.off('error', ignore);
      return undefined;
    },
  };
}
