import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const projectDir = fileURLToPath(new URL('../..', import.meta.url));
export const corporaDir = process.env.WINDROW_CORPORA ?? join(projectDir, '../shared/corpora');
export const hasCorpora = existsSync(corporaDir);

export const chromiumPath = ['chromium', 'chromium-browser', 'google-chrome']
  .flatMap((name) => process.env.PATH.split(delimiter).map((dir) => join(dir, name)))
  .find(existsSync);

/** The files of one corpus folder, as `{ name, bytes }`. */
export function corpus(folder, ending) {
  if (!hasCorpora) return [];
  return readdirSync(join(corporaDir, folder))
    .filter((name) => name.endsWith(ending))
    .map((name) => ({ name, bytes: readFileSync(join(corporaDir, folder, name)) }));
}
