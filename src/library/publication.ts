import { resolve } from 'node:path';
import type { Writable } from 'node:stream';
import { digest } from '../crawl/content.js';
import type { Emitter } from '../crawl/events.js';
import type { History, Pass } from '../crawl/history.js';
import type { Job } from '../crawl/job.js';
import { countIn, type Group, tallyOf } from '../crawl/tally.js';
import type { RecordShape } from '../extract/shape.js';
import { Edition, foundIn } from '../output/edition.js';
import type { Output } from '../output/output.js';
import { Publisher } from '../output/publisher.js';
import type { Sink } from '../output/sink.js';
import { type OutputTarget, openOutputs, pathOf, sortTargets, type Targets } from '../output/targets.js';
import { UsageError } from '../rule/errors.js';
import { isDiskError } from '../store/database.js';
import type { StateFolder } from '../store/folder.js';
import type { Ledger } from '../store/ledger.js';
import type { LoadedJob } from './load-job.js';
import type { Stopper } from './stopper.js';

export interface OutputOptions {
  /** Files, the URLs of databases and webhooks, and streams (JSON Lines), in place of the rule's `output`. */
  output?: OutputTarget | OutputTarget[] | undefined;
  /** Where JSON Lines go if neither `output` nor the rule names an output. */
  fallbackOutput?: Writable | undefined;
  /** Output only what is new, changed or gone since the last good pass. A database table always gets every record. */
  changes?: boolean | undefined;
}

/** Refuses what cannot be an output. It touches none. */
export function targetsOf(
  job: LoadedJob,
  { output, fallbackOutput }: OutputOptions,
  folder: StateFolder | undefined,
): Targets {
  const named = [output ?? job.outputs()].flat();
  for (const path of named.flatMap((target) => (typeof target === 'string' && pathOf(target)) || [])) {
    if (job.source.paths.includes(resolve(path))) throw new UsageError(`cannot write ${path}: it is the rule`);
    if (folder?.owns(path)) throw new UsageError(`cannot write ${path}: it is a part of the state`);
  }
  const { retries, timeout } = job.plan.rule.http;
  const options = { isFromRule: output === undefined, retries, timeoutMs: timeout };
  return sortTargets(named.length > 0 ? named : [fallbackOutput ?? []].flat(), options);
}

export interface Setting {
  history: History;
  job: Job;
  isChangesOnly: boolean;
  /** Whether a target that has had all of this pass gets it again. */
  mayRepeat: boolean;
  stopper: Stopper;
  events: Emitter;
}

const asOutput = (shape: RecordShape, { isChangesOnly }: Setting) =>
  isChangesOnly ? { ...shape, marks: [...shape.marks, '_change'] } : shape;

/** One pass on its way to all its outputs. */
export class Publication {
  readonly delivered: string[] = [];
  readonly warnings: Group[] = [];
  files: string[] = [];
  private publisher: Publisher | undefined;
  private isClosed = false;

  private constructor(
    private readonly outputs: Output[],
    private readonly sinks: Map<string, Sink>,
    private readonly setting: Setting,
    private shape: RecordShape,
  ) {}

  /** A target that is out of reach is no reason not to crawl: the store keeps the pass until it is back. */
  static async open(
    { direct, sinks }: Targets,
    own: Output[],
    shape: RecordShape,
    setting: Setting,
  ): Promise<Publication> {
    for (const sink of sinks.values()) {
      const trouble = await sink.check(shape, setting.stopper.signal);
      if (trouble !== undefined)
        setting.events.emit('notice', `${sink.name} is out of reach for now: ${setting.job.vault.hide(trouble)}`);
    }
    return new Publication([...(await openOutputs(direct, asOutput(shape, setting))), ...own], sinks, setting, shape);
  }

  get needsLedger(): boolean {
    return this.setting.isChangesOnly || this.sinks.size > 0;
  }

  /** Files begin again if the pass no longer has the columns that they were opened with. */
  reshape(pass: Pass): void {
    if (JSON.stringify(pass.info.shape) === JSON.stringify(this.shape)) return;
    this.shape = pass.info.shape;
    this.publisherFor(pass).reshape(asOutput(this.shape, this.setting));
  }

  /** Hands on what the pass has committed so far. */
  follow(pass: Pass): void {
    void this.publisherFor(pass).catchUp();
  }

  /** Targets that can resume go first. Files and streams would repeat their changes after another target's outage. */
  async publish(pass: Pass, ledger: Ledger | undefined): Promise<void> {
    const { stopper, isChangesOnly, history } = this.setting;
    const edition = new Edition(pass, ledger, isChangesOnly);
    if (this.sinks.size > 0) history.update(pass, { isSent: true });
    if (!stopper.hasStopped)
      await Promise.all(Array.from(this.sinks, ([address, sink]) => this.deliver(edition, address, sink)));
    if (stopper.hasStopped) return this.withhold(pass);
    await this.feed(pass, edition.addedFields, () => edition.linesAfterLog());
    await this.close(!stopper.hasStopped);
  }

  /** Leaves what the pass has found in the `.partial` files. */
  async withhold(pass: Pass): Promise<void> {
    await this.feed(pass, tallyOf(pass.store).addedFields, () => []);
    await this.close(false);
  }

  async close(publish: boolean): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    this.files = await this.publisherFor(undefined).close(publish);
    for (const { name, warnings = [] } of this.publisherFor(undefined).outputs) {
      for (const { cause, count, url } of warnings)
        this.warnings.push({ cause: `${name}: ${cause}`, count, samples: [{ url, message: '' }] });
    }
  }

  private async feed(pass: Pass, addedFields: string[], rest: () => Iterable<Buffer>): Promise<void> {
    const publisher = this.publisherFor(pass);
    publisher.announceEnd(addedFields, rest);
    if (!(await publisher.catchUp())) this.setting.stopper.stopIfNotYet();
  }

  private publisherFor(pass: Pass | undefined): Publisher {
    const { stopper, isChangesOnly } = this.setting;
    this.publisher ??= new Publisher(
      isChangesOnly ? undefined : pass && foundIn(pass),
      this.outputs,
      stopper.stop,
      stopper.signal,
    );
    return this.publisher;
  }

  /** One target's outage does not hold up another. */
  private async deliver(edition: Edition, address: string, sink: Sink): Promise<void> {
    const { history, job, stopper, events } = this.setting;
    const { hide } = job.vault;
    const id = digest(`${history.salt} ${edition.name}`);
    const key = digest(`${id} ${address}`).slice(0, 12);
    const { [key]: progress = 0, [`${key} whole`]: isWhole } = history.deliveryProgress;
    try {
      await sink.deliver({
        id,
        ruleName: job.plan.rule.name,
        shape: edition.shape,
        records: () => edition.records(),
        gone: () => edition.gone(),
        lines: () => edition.lines(),
        progress: isWhole && this.setting.mayRepeat ? 0 : progress,
        saveProgress: (count) => history.noteProgress({ [key]: count, [`${key} whole`]: 0 }),
        warn: (cause, url) => countIn(this.warnings, `${sink.name}: ${cause}`, url),
        notify: (message) => events.emit('notice', hide(message)),
        signal: stopper.interrupted,
      });
      history.noteProgress({ [`${key} whole`]: 1 });
      this.delivered.push(sink.name);
    } catch (error) {
      if (stopper.interrupted.aborted) stopper.stopIfNotYet();
      else
        stopper.stop(
          `cannot ${isDiskError(error) ? 'save the state for' : 'write to'} ${sink.name}: ${hide((error as Error).message)}`,
        );
    }
  }
}
