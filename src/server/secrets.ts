import type { Vars } from '../rule/schema.js';

/**
 * One rule's secrets, by the origin that they came with in a cURL line; under '', those that were entered by name.
 * So a line that is pasted, and perhaps undone, never sends one site's cookie to another.
 */
export type Secrets = Record<string, Vars>;

export const originIn = (url: string | undefined) => URL.parse(url ?? '')?.origin ?? '';

/** For a rule that starts at `url`. A value must not become an open var when the rule is edited, so only `declared` ones count. */
export function secretsAt(secrets: Secrets | undefined, url: string | undefined, declared: string[]): Vars {
  return Object.fromEntries(
    Object.entries({ ...secrets?.[''], ...secrets?.[originIn(url)] }).filter(([name]) => declared.includes(name)),
  );
}

export function withSecrets(secrets: Secrets, values: Vars, origin: string): Secrets {
  const isKept = ([name]: [string, unknown]) => origin !== '' || !Object.hasOwn(values, name);
  const others = Object.entries(secrets).map(([key, vars]) => [
    key,
    Object.fromEntries(Object.entries(vars).filter(isKept)),
  ]);
  return { ...Object.fromEntries(others), [origin]: { ...secrets[origin], ...values } };
}
