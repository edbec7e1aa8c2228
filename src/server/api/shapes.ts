// The shapes that several operations share. Those of replies name the main keys, and a reply may have more.
import * as v from 'valibot';
import { RULE_NAME } from '../rules.js';
import { RUN_STATUSES } from '../run.js';

export const about = <Schema extends v.GenericSchema>(description: string, schema: Schema) =>
  v.pipe(schema, v.description(description));
export const wholeNumber = (least: number, most = Number.MAX_SAFE_INTEGER) =>
  v.pipe(v.number(), v.integer(), v.minValue(least), v.maxValue(most));

export const ruleName = v.pipe(
  v.string(),
  v.check(
    (name) => RULE_NAME.test(name),
    'must be up to 60 letters, digits, "_", "-" and ".", and fit to be the name of a file',
  ),
);
export const ruleText = about('The rule, as YAML or JSON.', v.string());
export const vars = v.record(v.string(), v.union([v.string(), v.number(), v.boolean()]));
export const strings = v.array(v.string());
export const nothing = v.object({});

const time = about('ISO 8601.', v.string());
export const records = v.array(v.record(v.string(), v.unknown()));

export const problem = v.object({
  file: v.string(),
  line: v.optional(v.number()),
  column: v.optional(v.number()),
  message: v.string(),
});
export const error = v.object({ error: v.string(), problems: v.optional(v.array(problem)) });

export const version = v.object({ version: v.number(), savedAt: time, origin: v.picklist(['api', 'file']) });
export const ruleFacts = v.object({
  name: v.string(),
  kind: v.picklist(['crawl', 'engine', 'base']),
  url: v.optional(v.string()),
  secrets: about('The names of its secret vars.', strings),
  ...version.entries,
});

export const schedule = v.object({
  cron: v.string(),
  zone: v.string(),
  nextAt: v.nullable(time),
  skipped: v.optional(v.object({ at: time, reason: v.string() })),
});

export const runFacts = v.object({
  id: v.number(),
  rule: v.string(),
  version: v.number(),
  trigger: v.picklist(['manual', 'schedule']),
  status: v.picklist(RUN_STATUSES),
  reasons: about('Why it is not finished.', strings),
  startedAt: time,
  endedAt: v.optional(time),
  elapsedMs: v.number(),
  progress: v.object({
    ...v.entriesFromList(['pages', 'failed', 'records', 'queued', 'pagesPerSecond'], v.number()),
    secondsLeft: v.nullable(v.number()),
  }),
});

export const extraction = v.object({
  records,
  links: v.array(v.object({ url: v.string(), kind: v.string(), as: v.optional(v.string()) })),
  failures: v.array(
    v.object({ url: v.string(), cause: v.string(), message: v.string(), field: v.optional(v.string()) }),
  ),
});
