import { createHash } from 'node:crypto';
import { compilePlan, type Plan, ruleSchema } from '../extract/plan.js';
import { Site } from '../extract/site.js';
import { compileStarts, type StartGroup } from '../extract/starts.js';
import type { Problem } from '../rule/errors.js';
import type { RuleSource } from '../rule/load.js';
import type { Vars } from '../rule/schema.js';
import { Identity } from './identity.js';
import { Scope } from './scope.js';

/** A rule with every part checked and compiled. */
export interface Job {
  source: RuleSource;
  plan: Plan;
  starts: StartGroup[];
  scope: Scope;
  identity: Identity;
}

/** Throws a `RuleError` that lists everything wrong with the rule. */
export function compileJob(source: RuleSource, vars?: Vars): Job {
  const rule = source.validate(ruleSchema, vars);
  const problems: Problem[] = [];
  const site = new Site(rule.vars ?? {}, problems);
  const job = {
    source,
    starts: compileStarts(rule, source.folder, site.at('start')),
    scope: new Scope(rule.scope, site.at('scope')),
    identity: new Identity(rule.scope, site.at('scope')),
    plan: compilePlan(rule, problems),
  };
  if (problems.length > 0) throw source.error(problems);
  return job;
}

/** Stays the same as long as an unfinished pass can go on: pacing, headers, outputs and expectations may change. */
export function fingerprintOf({ plan, starts }: Job): string {
  const { http, scope, expect: _expect, output: _output, extends: _extends, $schema: _schema, ...shape } = plan.rule;
  // The scope counts too: links that a narrower one refused were not kept.
  const hash = createHash('sha256').update(JSON.stringify([shape, scope, http.charset]));
  for (const { fingerprint } of starts) for (const url of fingerprint) hash.update(`${url}\n`);
  return hash.digest('hex');
}
