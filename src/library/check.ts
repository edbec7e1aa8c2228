import type { Job } from '../crawl/job.js';
import type { Vars } from '../rule/schema.js';
import { loadJob, notesOn, type RuleReference } from './load-job.js';

export interface RuleSummary {
  name: string;
  startUrls: number;
  pageTypes: string[];
  /** For another tool's file: what has no effect, or can differ. */
  notes: string[];
  tables: { name: string; fields: string[] }[];
}

/** Validates a rule without fetching any page. Rejects with a `RuleError` that lists its problems. */
export async function check(rule: RuleReference, options: { vars?: Vars } = {}): Promise<RuleSummary> {
  return summaryOf(await loadJob(rule, options.vars));
}

export function summaryOf({ plan, starts, source }: Job): RuleSummary {
  return {
    name: plan.rule.name,
    startUrls: starts.reduce((total, { count }) => total + count, 0),
    pageTypes: [...plan.types.keys()],
    notes: notesOn(source),
    tables: Array.from(plan.tables, ([name, fields]) => ({ name, fields })),
  };
}
