import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { RecordShape } from '../../extract/shape.js';
import { FileOutput } from '../../output/file.js';
import { folder } from './folder.js';

/** Turns JSON Lines into a file for downloading. Gives its path; the caller removes it. */
export async function exportFile(
  format: string,
  shape: RecordShape,
  batches: AsyncIterable<Buffer> | Buffer[],
  signal: AbortSignal,
): Promise<string> {
  const output = await FileOutput.open(join(folder.exports, `${randomUUID()}.${format}`), shape);
  let isWhole = false;
  try {
    for await (const lines of batches) {
      if (signal.aborted) break;
      await output.write(lines);
    }
    signal.throwIfAborted();
    isWhole = true;
  } finally {
    const path = await output.close(isWhole);
    if (path && !isWhole) await rm(path);
  }
  return output.name;
}
