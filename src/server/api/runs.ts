import * as v from 'valibot';
import { suggest, UsageError } from '../../rule/errors.js';
import type { Run } from '../run.js';
import { operation } from './operation.js';
import { about, nothing, ruleName, runFacts, strings, vars, wholeNumber } from './shapes.js';

export type RunFacts = Omit<Run, 'timeline' | 'report' | 'file' | 'notices' | 'inForce'>;
export type RunDetails = Omit<Run, 'file' | 'inForce'>;

export const factsOf = ({
  timeline: _timeline,
  report: _report,
  file: _file,
  notices: _notices,
  inForce: _inForce,
  ...facts
}: Run): RunFacts => facts;
const detailsOf = ({ file: _file, inForce: _inForce, ...details }: Run): RunDetails => details;

const id = wholeNumber(1);
const groups = v.array(
  v.object({
    cause: v.string(),
    count: v.number(),
    samples: v.array(v.object({ url: v.string(), message: v.string() })),
  }),
);
const field = v.object({ name: v.string(), filled: v.number(), of: v.number() });
const run = v.object({
  ...runFacts.entries,
  notices: strings,
  timeline: about('Pairs of elapsed milliseconds and pages read.', v.array(v.array(v.number()))),
  report: v.optional(
    v.object({
      tables: v.array(v.object({ name: v.string(), records: v.number(), fields: v.array(field) })),
      ...v.entriesFromList(['failures', 'flaws', 'skipped', 'listEnds'], groups),
    }),
  ),
});

const halting = (verb: string, status: 'paused' | 'stopped', summary: string) =>
  operation({
    route: `POST /runs/:id/${verb}`,
    summary,
    input: { id },
    output: run,
    handle: async ({ id }, { runs }) => detailsOf(await runs.halt(id, status)),
  });

export const RUN_OPERATIONS = [
  operation({
    route: 'GET /runs',
    summary: 'List the runs, newest first',
    input: { rule: v.optional(ruleName), limit: v.optional(wholeNumber(1), 100) },
    output: v.object({ runs: v.array(runFacts) }),
    handle: ({ rule, limit }, { runs }) => ({ runs: runs.list(rule).slice(0, limit).map(factsOf) }),
  }),
  operation({
    route: 'POST /runs',
    summary: 'Start a run. While the last one of its rule is running or can be resumed, this gets 409',
    input: {
      rule: ruleName,
      version: v.optional(about('The version that is meant; any other gets 409.', wholeNumber(1))),
      vars: v.optional(vars),
      limit: v.optional(about("Stop after this many records, and leave the rule's own outputs alone.", wholeNumber(1))),
      fresh: v.optional(about('Fetch every page whole.', v.boolean())),
      retry: v.optional(about('Fetch only what failed in the last run.', v.boolean())),
    },
    output: run,
    status: 201,
    handle({ rule, version, vars = {}, ...wish }, { rules, runs }) {
      if (version !== undefined) rules.requireVersion(rule, version);
      const { secrets, vars: declared } = runs.runnable(rule);
      const unknown = Object.keys(vars).find((name) => !declared.includes(name) && name !== 'query');
      if (unknown !== undefined)
        throw new UsageError(`the rule has no var "${unknown}": ${suggest(unknown, declared)}`);
      // A run is stored, so its secrets are kept apart.
      const given = (areSecret: boolean) =>
        Object.fromEntries(Object.entries(vars).filter(([name]) => secrets.includes(name) === areSecret));
      return detailsOf(runs.start(rule, { ...wish, vars: given(false) }, 'manual', given(true)));
    },
  }),
  operation({
    route: 'GET /runs/:id',
    summary: 'Get a run, with its progress, fill rates and failures',
    input: { id },
    output: run,
    handle: ({ id }, { runs }) => detailsOf(runs.get(id)),
  }),
  halting('pause', 'paused', 'Pause a run'),
  operation({
    route: 'POST /runs/:id/resume',
    summary: 'Go on with a paused or interrupted run',
    input: { id },
    output: run,
    handle: ({ id }, { runs }) => detailsOf(runs.resume(id)),
  }),
  halting('stop', 'stopped', 'End a run for good. Its records so far stay'),
  operation({
    route: 'DELETE /runs/:id',
    summary: 'Delete a run that has ended, and its records',
    input: { id },
    output: nothing,
    handle({ id }, { runs }) {
      runs.remove(id);
      return {};
    },
  }),
  operation({
    route: 'GET /rules/:name/why',
    summary: "Tell a URL's fate in the rule's latest run",
    input: { name: ruleName, url: v.string() },
    output: v.object({
      url: v.string(),
      encounters: v.array(v.object({ url: v.string(), way: strings, fate: v.string(), note: v.optional(v.string()) })),
    }),
    handle({ name, url }, { rules, runs, reading }) {
      const rule = rules.sent(name);
      const [last] = runs.list(name);
      if (last === undefined) throw new UsageError(`${name} has not been run`);
      return reading.call('fate', { rule: { ...rule, vars: last.wish.vars }, url });
    },
  }),
];
