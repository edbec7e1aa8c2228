import * as v from 'valibot';
import { UsageError } from '../../rule/errors.js';
import { HttpError } from '../http-error.js';
import type { Run } from '../run.js';
import type { Runs } from '../runs.js';
import { download, format } from './download.js';
import { operation } from './operation.js';
import { about, records, ruleName, strings, wholeNumber } from './shapes.js';

function chosenRun(runs: Runs, id: number | undefined, rule: string | undefined): Run {
  if (id !== undefined) return runs.get(id);
  if (rule === undefined) throw new UsageError('name a "run" or a "rule"');
  const finished = runs.list(rule).filter(({ status }) => status === 'finished');
  const run = finished.find(({ wish }) => wish.limit === undefined) ?? finished[0];
  if (run === undefined) throw new HttpError(404, `${rule} has no finished run`);
  return run;
}

export const RECORD_OPERATIONS = [
  operation({
    route: 'GET /records',
    summary: "Page through a run's records, or download them. It works while the run goes on",
    input: {
      run: v.optional(wholeNumber(1)),
      rule: v.optional(about('In place of "run": the last finished run of this rule.', ruleName)),
      q: v.optional(
        about('Words that a record must all have in its values, in any case.', v.pipe(v.string(), v.maxLength(200))),
      ),
      table: v.optional(v.string()),
      offset: v.optional(wholeNumber(0), 0),
      limit: v.optional(wholeNumber(0, 1_000), 100),
      within: v.optional(
        about('Answer after this many milliseconds, with what has been counted by then.', wholeNumber(0)),
      ),
      format: v.optional(about('Gives a file of all the records that pass "q" and "table".', format)),
    },
    output: v.object({ columns: strings, records, total: v.number(), isCounted: v.boolean() }),
    async handle({ run: id, rule, format, ...selection }, { runs, reading }, { signal }) {
      const run = chosenRun(runs, id, rule);
      const { file } = run;
      if (file === undefined) {
        if (format) throw new HttpError(404, `run ${run.id} has no records`);
        return { columns: [], records: [], total: 0, isCounted: true };
      }
      if (format === undefined) return reading.call('records', { ...selection, file }, { signal });
      return download(
        await reading.call('exportRecords', { ...selection, file, format }, { signal }),
        `${run.rule}.${format}`,
      );
    },
  }),
];
