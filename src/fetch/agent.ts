import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import type { Agent } from 'undici';

const require = createRequire(import.meta.url);

const CONNECT_TIMEOUT_MS = 10_000;
const PIECE_BYTES = 32 << 10;

/** The connections of one thread. The time for a response is kept by the caller. */
export function createAgent(timeoutMs: number): Agent {
  const undici = require('undici') as typeof import('undici');
  const connect = undici.buildConnector({ timeout: Math.min(timeoutMs, CONNECT_TIMEOUT_MS), autoSelectFamily: true });
  return new undici.Agent({
    headersTimeout: 0,
    bodyTimeout: 0,
    maxHeaderSize: 256 << 10,
    connect: (options, done) =>
      connect(options, (...result) => {
        if (result[1]) readInPieces(result[1]);
        done(...result);
      }),
  });
}

/**
 * A larger piece would make undici's WebAssembly parser grow its memory, which detaches an ArrayBuffer.
 * From then on V8 checks every typed array in the thread at every access, and pages are read a tenth more slowly.
 */
function readInPieces(socket: Socket): void {
  const read = socket.read.bind(socket);
  socket.read = (size) => read(size ?? (socket.readableLength > PIECE_BYTES ? PIECE_BYTES : undefined));
}
