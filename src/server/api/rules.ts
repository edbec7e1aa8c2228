import * as v from 'valibot';
import { HttpError } from '../http-error.js';
import type { SavedRule } from '../rules.js';
import { isActive, isResumable } from '../run.js';
import type { Schedule } from '../schedules.js';
import type { Services } from '../services.js';
import { operation } from './operation.js';
import { factsOf, type RunFacts } from './runs.js';
import {
  about,
  nothing,
  ruleFacts,
  ruleName,
  ruleText,
  runFacts,
  schedule,
  vars,
  version,
  wholeNumber,
} from './shapes.js';

export type RuleDetails = SavedRule & { schedule: Schedule | undefined; lastRun: RunFacts | undefined };

const name = ruleName;
const listed = v.object({ ...ruleFacts.entries, schedule: v.optional(schedule), lastRun: v.optional(runFacts) });
const whole = v.object({ ...listed.entries, text: ruleText });

function detailsOf(rule: SavedRule, { schedules, runs }: Services): RuleDetails {
  const [last] = runs.list(rule.name);
  return { ...rule, schedule: schedules.of(rule.name), lastRun: last && factsOf(last) };
}

async function save(name: string, text: string, base: number, services: Services): Promise<RuleDetails> {
  const { rules, editing } = services;
  rules.requireVersion(name, base);
  await editing.call('check', rules.sent(name, text));
  const saved = rules.save(name, text, base);
  services.noteRules();
  return detailsOf(saved, services);
}

export const RULE_OPERATIONS = [
  operation({
    route: 'GET /rules',
    summary: 'List the rules',
    input: {},
    output: v.object({ rules: v.array(listed) }),
    handle: (_input, services) => ({
      rules: services.rules.list().map((rule) => ({ ...detailsOf(rule, services), text: undefined })),
    }),
  }),
  operation({
    route: 'POST /rules',
    summary: 'Add a rule',
    input: {
      name,
      text: ruleText,
      draft: v.optional(about('The name under which it was given secrets before.', name)),
    },
    output: whole,
    status: 201,
    async handle({ name, text, draft = name }, services) {
      const saved = await save(name, text, 0, services);
      services.rules.moveSecrets(draft, name);
      return saved;
    },
  }),
  operation({
    route: 'GET /rules/:name',
    summary: 'Get a rule',
    input: { name },
    output: whole,
    handle: ({ name }, services) => detailsOf(services.rules.get(name), services),
  }),
  operation({
    route: 'PUT /rules/:name',
    summary: 'Save a version. An edit of a stale one gets 409, with the rule as it now is in "current"',
    input: {
      name,
      text: ruleText,
      version: v.optional(about('The version that was edited; 0 for a new rule.', wholeNumber(0)), 0),
    },
    output: whole,
    handle: ({ name, text, version }, services) => save(name, text, version, services),
  }),
  operation({
    route: 'DELETE /rules/:name',
    summary: 'Delete a rule and its schedule. Its versions and runs stay',
    input: { name, version: v.optional(wholeNumber(1)) },
    output: nothing,
    handle({ name, version }, { rules, runs, schedules }) {
      const open = runs.list(name).find((run) => isActive(run) || isResumable(run));
      if (open) throw new HttpError(409, `run ${open.id} of ${name} is ${open.status}; stop it first`);
      rules.remove(name, version);
      schedules.remove(name);
      return {};
    },
  }),
  operation({
    route: 'GET /rules/:name/versions',
    summary: "List a rule's versions, newest first",
    input: { name },
    output: v.object({ versions: v.array(version) }),
    handle: ({ name }, { rules }) => ({ versions: rules.versionsOf(name) }),
  }),
  operation({
    route: 'GET /rules/:name/versions/:version',
    summary: 'Get one version. To go back to it, save its text',
    input: { name, version: wholeNumber(1) },
    output: v.object({ ...version.entries, text: v.nullable(ruleText) }),
    handle: ({ name, version }, { rules }) => rules.version(name, version),
  }),
  operation({
    route: 'PUT /rules/:name/secrets',
    summary: 'Give values to secret vars. They are kept in memory only, and never shown',
    input: { name, values: vars },
    output: nothing,
    handle({ name, values }, { rules }) {
      rules.addSecrets(name, values);
      return {};
    },
  }),
  operation({
    route: 'PUT /rules/:name/schedule',
    summary: 'Run a rule on a schedule',
    input: {
      name,
      cron: about('Five fields, or six with seconds first.', v.pipe(v.string(), v.trim(), v.maxLength(200))),
      zone: v.optional(about("An IANA name; by default the server's.", v.pipe(v.string(), v.maxLength(100)))),
    },
    output: schedule,
    handle: ({ name, cron, zone }, { runs, schedules }) => schedules.set(runs.runnable(name).name, cron, zone),
  }),
  operation({
    route: 'DELETE /rules/:name/schedule',
    summary: 'End a schedule',
    input: { name },
    output: nothing,
    handle({ name }, { schedules }) {
      schedules.remove(name);
      return {};
    },
  }),
];
