import { basename, sep } from 'node:path';
import { formatProblem, RuleError, StoppedError, UsageError } from '../../rule/errors.js';
import type { Refusal } from '../desk.js';
import { HttpError } from '../http-error.js';
import { folder } from './folder.js';

/** A client knows the data folder only from the inside. */
export const withoutFolder = (text: string) => text.replaceAll(folder.dir + sep, '');

export function refusalOf(error: unknown): Refusal {
  if (error instanceof RuleError) {
    const problems = error.problems.map((problem) => ({
      ...problem,
      file: basename(problem.file),
      message: withoutFolder(problem.message),
    }));
    return { status: 422, message: problems.map(formatProblem).join('\n'), problems };
  }
  const { name, message, stack = message } = error as Error;
  if (error instanceof StoppedError || name === 'AbortError') return { status: 503, message: withoutFolder(message) };
  if (!(error instanceof UsageError)) return { message: stack };
  return { status: error instanceof HttpError ? error.status : 400, message: withoutFolder(message) };
}
