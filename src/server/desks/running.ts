// The desk of one run.
import { randomBytes } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { type FileHandle, open } from 'node:fs/promises';
import { getPriority, setPriority } from 'node:os';
import { join } from 'node:path';
import type { CrawlEvents, Progress } from '../../crawl/events.js';
import type { PassReport, Report } from '../../crawl/report.js';
import { type RecordShape, shapeOf } from '../../extract/shape.js';
import type { Offer } from '../../library/live.js';
import { type RunOptions, runPass } from '../../library/pass.js';
import type { Output } from '../../output/output.js';
import type { RuleSource } from '../../rule/load.js';
import { mapStrings } from '../../rule/secrets.js';
import type { Call } from '../desk.js';
import { folder } from './folder.js';
import { withoutFolder } from './refusal.js';
import { jobWithSecrets, type SentRule, sourceOf } from './sent-rule.js';

/** A file of JSON Lines in the data folder's `records`. */
export interface RecordsFile {
  name: string;
  shape: RecordShape;
}

/** The rule that a run goes by. */
export interface RuleInForce {
  version: number;
  /** As in a record's `_rule_version`. */
  hash: string;
  /** With its bases in it. */
  text: string;
}

export type RunEvent =
  | { progress: Progress }
  | { report: PassReport }
  | { notice: string }
  | { file: RecordsFile }
  | { inForce: RuleInForce };

export type VersionedRule = SentRule & { version: number };

export interface RunOrder extends Pick<RunOptions, 'fresh' | 'retry' | 'limit' | 'redis'> {
  id: number;
  /** As it is saved now. */
  rule: VersionedRule;
  /** For a run that goes on. What has been saved since is then offered as an edit, so no edit can end its pass. */
  inForce: RuleInForce | undefined;
}

const REPORT_EVERY_MS = 500;
const NICENESS = 10;

let latest: VersionedRule;
let offerLatest: (() => Promise<void>) | undefined;

export async function run(
  { id, rule, inForce, ...options }: RunOrder,
  { signal, emit }: Call<RunEvent>,
): Promise<Report> {
  latest = rule;
  // On Linux this holds for one thread and those that it starts, so a crawl gives way to the workbench.
  if (process.platform === 'linux' && getPriority() < NICENESS) setPriority(NICENESS);
  const job = await jobWithSecrets({ ...rule, text: inForce?.text ?? rule.text });
  const tell = (version: number, source: RuleSource) =>
    emit({ inForce: { version, hash: source.version, text: source.flattened } });
  const editor = (offer: Offer) => {
    tell(inForce?.version ?? rule.version, job.source);
    offerLatest = async () => {
      const [{ version }, source] = [latest, sourceOf(latest)];
      source.catch(() => {});
      if (await offer(() => source)) tell(version, await source);
    };
    return offerLatest();
  };

  let [report, reportedAt] = [undefined as (() => PassReport) | undefined, performance.now()];
  const onCommit = (soFar: () => PassReport) => {
    report = soFar;
  };
  const events = new EventEmitter<CrawlEvents>()
    // Here, resuming is what was asked for.
    .on('notice', (notice) => notice.startsWith('Resuming') || emit({ notice: withoutFolder(notice) }))
    .on('progress', (progress) => {
      emit({ progress });
      if (report === undefined || performance.now() - reportedAt < REPORT_EVERY_MS) return;
      emit({ report: report() });
      [report, reportedAt] = [undefined, performance.now()];
    });

  const copy = recordsOutput(id, shapeOf(job.plan, job.hooks), (file) => emit({ file }));
  const vars = { ...rule.vars, ...job.secretValues };
  // A trial must not take the place of the last whole output.
  const output = options.limit === undefined ? undefined : [];
  const settings = {
    ...options,
    output,
    vars,
    signal,
    onCommit,
    editor,
    isPatient: true,
    state: folder.stateOf(rule.name),
  };
  return mapStrings(await runPass(job, settings, events, [copy]), withoutFolder);
}

export async function edit(rule: VersionedRule): Promise<void> {
  latest = rule;
  await offerLatest?.();
}

/**
 * It can be read while it grows. A resumed or edited pass gives its records again from the first, so each time has a file of
 * its own. One that fails before its first record leaves that of the one before.
 */
function recordsOutput(id: number, shape: RecordShape, onOpened: (file: RecordsFile) => void): Output {
  const name = `${id}-${randomBytes(4).toString('hex')}.jsonl`;
  let file: FileHandle | undefined;
  const write = async (lines: Buffer) => {
    if (file === undefined) {
      file = await open(join(folder.records, name), 'ax');
      onOpened({ name, shape });
    }
    await file.appendFile(lines);
  };
  return {
    name: "the run's records",
    write,
    async reopen(wider) {
      await file?.close();
      return recordsOutput(id, wider, onOpened);
    },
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
