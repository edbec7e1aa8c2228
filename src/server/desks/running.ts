// The desk of one run.
import { randomBytes } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { type FileHandle, open } from 'node:fs/promises';
import { getPriority, setPriority } from 'node:os';
import { join } from 'node:path';
import type { CrawlEvents, Progress } from '../../crawl/events.js';
import type { PassReport, Report } from '../../crawl/report.js';
import { type RecordShape, shapeOf } from '../../extract/shape.js';
import { type RunOptions, runPass } from '../../library/pass.js';
import type { Output } from '../../output/output.js';
import { mapStrings } from '../../rule/secrets.js';
import type { Call } from '../desk.js';
import { folder } from './folder.js';
import { withoutFolder } from './refusal.js';
import { jobWithSecrets, type SentRule } from './sent-rule.js';

/** A file of JSON Lines in the data folder's `records`. */
export interface RecordsFile {
  name: string;
  shape: RecordShape;
}

export type RunEvent = { progress: Progress } | { report: PassReport } | { notice: string } | { file: RecordsFile };

export interface RunOrder extends Pick<RunOptions, 'fresh' | 'retry' | 'limit'> {
  id: number;
  rule: SentRule;
}

const REPORT_EVERY_MS = 500;
const NICENESS = 10;

export async function run({ id, rule, ...options }: RunOrder, { signal, emit }: Call<RunEvent>): Promise<Report> {
  // On Linux this holds for one thread and those that it starts, so a crawl gives way to the workbench.
  if (process.platform === 'linux' && getPriority() < NICENESS) setPriority(NICENESS);
  const job = await jobWithSecrets(rule);
  let [report, isReportDue] = [undefined as (() => PassReport) | undefined, false];
  const events = new EventEmitter<CrawlEvents>()
    // Here, resuming is what was asked for.
    .on('notice', (notice) => notice.startsWith('Resuming') || emit({ notice: withoutFolder(notice) }))
    .on('progress', (progress) => {
      emit({ progress });
      if (!isReportDue || report === undefined) return;
      emit({ report: report() });
      [report, isReportDue] = [undefined, false];
    });
  const timer = setInterval(() => {
    isReportDue = true;
  }, REPORT_EVERY_MS);
  const onCommit = (latest: () => PassReport) => {
    report = latest;
  };

  // A resumed pass gives its records again from the first, so each attempt has a file of its own.
  const file = { name: `${id}-${randomBytes(4).toString('hex')}.jsonl`, shape: shapeOf(job.plan, job.hooks) };
  const copy = fileOutput(file.name, () => emit({ file }));
  const vars = { ...rule.vars, ...job.secretValues };
  const settings = { ...options, vars, signal, onCommit, state: folder.stateOf(rule.name) };
  const result = await runPass(job, settings, events, [copy]).finally(() => clearInterval(timer));
  return mapStrings(result, withoutFolder);
}

/** It can be read while it grows. An attempt that fails before its first record leaves the file of the one before. */
function fileOutput(name: string, onOpened: () => void): Output {
  let file: FileHandle | undefined;
  const write = async (lines: Buffer) => {
    if (file === undefined) {
      file = await open(join(folder.records, name), 'ax');
      onOpened();
    }
    await file.appendFile(lines);
  };
  return {
    name: "the run's records",
    write,
    async close(publish) {
      try {
        if (publish) await write(Buffer.alloc(0));
        await file?.datasync();
        return undefined;
      } finally {
        await file?.close();
      }
    },
  };
}
