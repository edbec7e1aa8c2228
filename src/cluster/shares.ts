// Folders that workers write to. The master leaves a mark in each, and a worker writes only where it finds that.
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { fileErrorCause, UsageError } from '../rule/errors.js';

export interface Share {
  /** As the master has it. */
  dir: string;
  /** From the rule's folder. */
  way: string;
  /** The name of a hidden folder in it, which also holds the files that are on their way. */
  mark: string;
}

const MARK = /^\.windrow-[\da-f]{12}-[\da-f]{16}$/;

/** `owner` is twelve hex digits that stay the same for a state folder, so that what a killed master left is removed. */
export function offerShare(dir: string, ruleFolder: string, owner: string): Share {
  const mark = `.windrow-${owner}-${randomBytes(8).toString('hex')}`;
  try {
    for (const name of readdirSync(dir)) if (name.startsWith(`.windrow-${owner}-`)) withdrawShare({ dir, mark: name });
    mkdirSync(join(dir, mark));
  } catch (error) {
    throw new UsageError(`cannot write to ${dir}: ${fileErrorCause(error)}`);
  }
  return { dir, way: relative(ruleFolder, dir), mark };
}

export function withdrawShare({ dir, mark }: Pick<Share, 'dir' | 'mark'>): void {
  rmSync(join(dir, mark), { recursive: true, force: true, maxRetries: 3 });
}

/** Gives the folder as this machine has it, and a place of this line's own for unfinished files. */
export function findShare(
  { dir: theirs, way, mark }: Share,
  mounted: string,
  line: string,
): { dir: string; parts: string } {
  const dir = MARK.test(mark)
    ? [resolve(mounted, way), resolve(mounted), theirs].find((one) => existsSync(join(one, mark)))
    : undefined;
  if (dir === undefined)
    throw new UsageError(
      `it does not share the folder ${theirs}; mount that there at the same path, or name the mount with --shared`,
    );
  const parts = join(dir, mark, basename(line));
  try {
    mkdirSync(parts);
  } catch (error) {
    throw new UsageError(`it cannot write to ${dir}: ${fileErrorCause(error)}`);
  }
  return { dir, parts };
}
