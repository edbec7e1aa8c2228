import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Writable } from 'node:stream';
import { Coordinator } from '../crawl/coordinator.js';
import type { Emitter } from '../crawl/events.js';
import { fingerprintOf } from '../crawl/job.js';
import { type Report, tableReports, unmetExpectations } from '../crawl/report.js';
import { FileOutput, formatFor } from '../output/file.js';
import type { Output } from '../output/output.js';
import { Publisher } from '../output/publisher.js';
import { streamOutput } from '../output/stream.js';
import { InvalidValue, UsageError } from '../rule/errors.js';
import type { Vars } from '../rule/schema.js';
import { isDiskError, StateFolder } from '../store/database.js';
import { Store } from '../store/store.js';
import { ThreadRunner } from '../visit/threads.js';
import type { LoadedJob } from './load-job.js';

export interface RunOptions {
  /** Files (.jsonl, .csv) and streams (JSON Lines), in place of the rule's `output`. */
  output?: string | Writable | (string | Writable)[] | undefined;
  /** Where JSON Lines go if neither `output` nor the rule names an output. */
  fallbackOutput?: Writable | undefined;
  /** The folder that lets a stopped pass go on; `true` for `.windrow/<name>`. Without it, the state is temporary. */
  state?: string | true | undefined;
  /** Start a new pass even if an unfinished one could go on. */
  fresh?: boolean | undefined;
  vars?: Vars | undefined;
  /** Stop after this many records. */
  limit?: number | undefined;
  /** Worker threads; 0 for none. By default they start once the job proves large. */
  threads?: number | undefined;
  /** Stops the pass, with the status `stopped`. */
  signal?: AbortSignal | undefined;
}

/** Runs one pass, from taking the state folder to publishing the outputs. */
export async function runPass(
  job: LoadedJob,
  options: RunOptions,
  events: Emitter,
  ownOutputs: Output[],
): Promise<Report> {
  if (job.starts.length === 0)
    throw job.source.error([{ path: [], message: 'a crawl needs "start": the URL to begin at' }]);
  const targets = outputTargets(job, options);
  const dir =
    options.state === true
      ? join('.windrow', folderName(job.plan.rule.name))
      : (options.state ?? mkdtempSync(join(tmpdir(), 'windrow-')));
  const folder = new StateFolder(dir);
  let store: Store | undefined;
  try {
    const outputs = [...(await openOutputs(job, targets)), ...ownOutputs];
    try {
      store = openStore(job, folder, options.fresh === true, events);
    } catch (error) {
      for (const output of outputs) await output.close(false);
      throw error;
    }
    return await crawlInto(outputs, job, store, options, events);
  } finally {
    store?.close();
    folder.release();
    if (options.state === undefined) rmSync(dir, { recursive: true, force: true });
  }
}

function folderName(ruleName: string): string {
  return ruleName.replace(/[^\p{L}\p{N}_.-]+|^\.+|\.+$/gu, '_').slice(0, 60) || '_';
}

function outputTargets(job: LoadedJob, { output, fallbackOutput }: RunOptions): (string | Writable)[] {
  const named = output === undefined ? job.outputs : [output].flat();
  try {
    for (const target of named) if (typeof target === 'string') formatFor(target);
  } catch (error) {
    throw error instanceof InvalidValue ? new UsageError(error.message) : error;
  }
  const distinct = new Map(named.map((target) => [typeof target === 'string' ? resolve(target) : target, target]));
  return distinct.size === 0 && fallbackOutput ? [fallbackOutput] : [...distinct.values()];
}

async function openOutputs({ plan }: LoadedJob, targets: (string | Writable)[]): Promise<Output[]> {
  const outputs: Output[] = [];
  try {
    for (const target of targets)
      outputs.push(typeof target === 'string' ? await FileOutput.open(target, plan) : streamOutput(target));
    return outputs;
  } catch (error) {
    for (const output of outputs) await output.close(false);
    throw error;
  }
}

/** The store of the unfinished pass if that can go on, or else an empty one. */
function openStore(job: LoadedJob, folder: StateFolder, isFresh: boolean, events: Emitter): Store {
  const fingerprint = fingerprintOf(job);
  if (!isFresh) {
    const earlier = new Store(folder.open());
    const pass = earlier.fact<PassFact>('pass');
    if (pass?.isOver === false && pass.fingerprint === fingerprint) {
      events.emit(
        'notice',
        `Resuming the unfinished pass in ${folder.dir}; its records so far are output again (--fresh starts over).`,
      );
      return earlier;
    }
    if (pass?.isOver === false)
      events.emit(
        'notice',
        'The starts, vars, scope or page types have changed since the unfinished pass, so a new pass starts.',
      );
    earlier.close();
  }
  folder.erase();
  const store = new Store(folder.open());
  store.setFact('pass', { fingerprint, isOver: false } satisfies PassFact);
  return store;
}

interface PassFact {
  fingerprint: string;
  isOver: boolean;
}

async function crawlInto(
  outputs: Output[],
  job: LoadedJob,
  store: Store,
  options: RunOptions,
  events: Emitter,
): Promise<Report> {
  const { plan } = job;
  const { limit = Number.POSITIVE_INFINITY, threads, signal } = options;
  const startedAt = performance.now();
  const trouble = new AbortController();
  const stopReasons: string[] = [];
  const stop = (reason: string) => {
    stopReasons.push(reason);
    trouble.abort();
  };
  const publisher = new Publisher(store.records, outputs, stop);
  const coordinator = new Coordinator(job, store, {
    limit,
    signal: signal ? AbortSignal.any([signal, trouble.signal]) : trouble.signal,
    events,
    createRunner: (listener) => new ThreadRunner(plan, listener, threads),
    onCommit: () => void publisher.catchUp(),
  });
  const { tally } = coordinator;

  let unmet: string[] = [];
  let files: string[] | undefined;
  try {
    const isComplete = await coordinator.run();
    if (!isComplete && stopReasons.length === 0) stop('it was interrupted');
    await publisher.catchUp();
    if (isComplete) unmet = unmetExpectations(plan, tally, limit);
    files = await publisher.close(stopReasons.length + unmet.length === 0);
    // Only now is the pass over: killed any earlier, the same command writes the outputs again with no fetching.
    store.setFact('pass', { ...store.fact<PassFact>('pass'), isOver: stopReasons.length === 0 });
    store.commit();
  } catch (error) {
    files ??= await publisher.close(false);
    if (!isDiskError(error)) throw error;
    stop(`cannot save the state: ${(error as Error).message}`);
  }

  const {
    pagesRead: read,
    pagesFailed: failed,
    retries,
    bytes,
    blankRows,
    keyCollisions,
    failures,
    flaws,
    skipped,
    listEnds,
  } = tally;
  return {
    status: stopReasons.length > 0 ? 'stopped' : unmet.length > 0 ? 'unmet' : 'finished',
    reasons: stopReasons.length > 0 ? stopReasons : unmet,
    records: store.records.committed,
    pages: { read, failed, waiting: coordinator.open, retries, bytes },
    tables: tableReports(plan, tally),
    ...{ blankRows, keyCollisions, failures, flaws, skipped, listEnds, files },
    elapsedMs: Math.round(performance.now() - startedAt),
  };
}
