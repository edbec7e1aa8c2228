import { jobFrom, type LoadedJob, sourceAt } from '../../library/load-job.js';
import { LIMITS } from '../../rule/defaults.js';
import { UsageError } from '../../rule/errors.js';
import type { RuleSource } from '../../rule/load.js';
import type { Vars } from '../../rule/schema.js';
import { environmentName } from '../../rule/secrets.js';
import { type Secrets, secretsAt } from '../secrets.js';
import { folder } from './folder.js';

/** A rule as a desk gets it. It need not have been saved. */
export interface SentRule {
  name: string;
  text: string;
  vars?: Vars | undefined;
  secrets?: Secrets | undefined;
}

export function sourceOf({ name, text, vars }: SentRule): Promise<RuleSource> {
  if (Buffer.byteLength(text) > LIMITS.ruleBytes)
    throw new UsageError(`the rule is larger than ${LIMITS.ruleBytes >> 20} MB`);
  return sourceAt(folder.ruleFile(name), text, vars);
}

export function secretsFor({ outline }: RuleSource, secrets: Secrets | undefined): Vars {
  return secretsAt(secrets, outline.firstUrl, outline.secrets);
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
