// The options that several commands share, and how their values are read.
import { InvalidArgumentError, Option } from 'commander';

export function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

export function addVar(text: string, vars: Record<string, string> = {}): Record<string, string> {
  const equals = text.indexOf('=');
  if (equals < 1) throw new InvalidArgumentError('Write it as NAME=VALUE.');
  return { ...vars, [text.slice(0, equals)]: text.slice(equals + 1) };
}

/** A mistyped option may hold a password. */
export function withoutValues(complaint: string): string {
  return complaint
    .replace(/(unknown option '(?:--[^=']*=|-\w(?=[^']))).*'/, "$1…'")
    .replace(/(?<=<name=value>') argument '.*' is invalid/, ' is invalid');
}

export const varOption = () =>
  new Option('--var <name=value>', "set one of the rule's vars (repeatable)").argParser(addVar);
export const outputOption = () =>
  new Option(
    '-o, --output <target>',
    'a .jsonl, .json, .csv, .xlsx or .sqlite file, a postgres://, mysql:// or http(s):// URL, or - (repeatable)',
  ).argParser((file: string, files: string[] = []) => [...files, file]);
export const CHANGES = ['--changes', 'output only what is new, changed or gone since the last good pass'] as const;
export const THREADS = ['--threads <count>', 'worker threads; 0 for none (default: as the job needs)'] as const;
export const REDIS = ['--redis <url>', 'have the workers on this Redis server fetch the pages'] as const;
export const JSON_OUT = ['--json', 'print one JSON object'] as const;
export const RULE = ['<rule>', "a YAML or JSON rule, or another tool's: a file or a URL"] as const;

export const repeated = (value: string, values: string[] = []) => [...values, value];
export const commaList = (text: string, values: string[] = []) => [...values, ...text.split(/[,;\s]+/).filter(Boolean)];
