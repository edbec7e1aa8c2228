import { jobFrom, type LoadedJob, sourceAt } from '../../library/load-job.js';
import { LIMITS } from '../../rule/defaults.js';
import { UsageError } from '../../rule/errors.js';
import type { RuleSource } from '../../rule/load.js';
import type { Vars } from '../../rule/schema.js';
import { environmentName } from '../../rule/secrets.js';
import { folder } from './folder.js';

/** A rule as a desk gets it. It need not have been saved. */
export interface SentRule {
  name: string;
  text: string;
  vars?: Vars | undefined;
  secrets?: Vars | undefined;
}

export function sourceOf({ name, text, vars }: SentRule): Promise<RuleSource> {
  if (Buffer.byteLength(text) > LIMITS.ruleBytes)
    throw new UsageError(`the rule is larger than ${LIMITS.ruleBytes >> 20} MB`);
  return sourceAt(folder.ruleFile(name), text, vars);
}

/** A value that was given for a secret must not become an open var when the rule is edited. */
export function secretsFor(source: RuleSource, secrets: Vars = {}): Vars {
  const declared = source.outline.secrets;
  return Object.fromEntries(Object.entries(secrets).filter(([name]) => declared.includes(name)));
}

export async function jobOf(rule: SentRule): Promise<LoadedJob> {
  const source = await sourceOf(rule);
  return jobFrom(source, { ...rule.vars, ...secretsFor(source, rule.secrets) });
}

/** For work that fetches. */
export async function jobWithSecrets(rule: SentRule): Promise<LoadedJob> {
  const job = await jobOf(rule);
  const [name] = job.unset;
  if (name === undefined) return job;
  throw new UsageError(
    `the secret "${name}" has no value: enter it in the rule's editor, or start the server with ${environmentName(name)} set`,
  );
}
