import { CommanderError } from 'commander';
import { formatProblem, type LocatedProblem, RuleError, StoppedError, UsageError } from '../rule/errors.js';
import { EXIT, paint, tell } from './terminal.js';

function problemLines(problem: LocatedProblem): string[] {
  const { excerpt = '', column = 1 } = problem;
  const from = Math.max(0, column - 60);
  const shown = excerpt.slice(from, from + 120).replaceAll('\t', ' ');
  const margin = shown.slice(0, column - 1 - from).replace(/./gu, (char) => (char >= '\u2e80' ? '  ' : ' '));
  const pointer = shown.trim() === '' ? [] : [paint('dim', `  ${shown}`), paint('red', `  ${margin}^`)];
  return [paint(null, formatProblem(problem)), ...pointer];
}

/** Tells of the error, too. */
export function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.finished : EXIT.usage;
  if (error instanceof RuleError) tell(...error.problems.flatMap(problemLines));
  else if (error instanceof UsageError || error instanceof StoppedError) tell(paint(null, `windrow: ${error.message}`));
  else tellFault(error);
  return error instanceof UsageError ? EXIT.usage : error instanceof StoppedError ? EXIT.stopped : EXIT.fault;
}

export function tellFault(error: unknown): void {
  tell(paint('red', 'This is a fault in Windrow:'), paint(null, (error as Error).stack ?? String(error)));
}
