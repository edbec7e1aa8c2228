import { hash } from 'node:crypto';
import { hostname } from 'node:os';
import { relative, resolve, sep } from 'node:path';
import type { Job } from '../crawl/job.js';
import type { CopySettings } from '../mirror/layout.js';
import { confinement } from '../rule/confinement.js';
import type { Runner, RunnerListener } from '../visit/runner.js';
import { type Beat, EDITION } from './beat.js';
import { ClusterRunner, type MasterPost, type Staffing } from './cluster-runner.js';
import type { Brief, WorkerFacts } from './messages.js';
import { Post } from './post.js';
import { RedisServer } from './redis.js';
import { offerShare, withdrawShare } from './shares.js';

/** Workers answer a new master at once, but take a moment to start a job's thread. */
const TICKS_BEFORE_WAITING = 3;

/** One pass's workers. */
export class Master implements Staffing {
  private readonly post: MasterPost;
  /** After an edit, the one before stays until its requests have ended. */
  private runners: ClusterRunner[] = [];
  private readonly present = new Map<string, { beat: Beat<WorkerFacts>; at: number }>();
  /** The last thing that was told of each worker. */
  private readonly told = new Map<string, string>();
  private shares: Pick<Brief, 'downloads' | 'copy'> | undefined;
  private ticksAlone = 0;
  private closing: Promise<void> | undefined;

  private constructor(
    private readonly redis: RedisServer,
    private readonly stateDir: string,
    private readonly notify: (message: string) => void,
  ) {
    this.post = new Post(redis, {
      role: 'master',
      facts: () => ({}),
      onBeat: (beat) => this.hear(beat),
      onTick: () => this.tick(),
    });
  }

  /** `isPatient`: wait for a Redis that is down, and do not reject. */
  static async connect(
    url: string,
    stateDir: string,
    notify: (message: string) => void,
    isPatient = false,
  ): Promise<Master> {
    return new Master(await new RedisServer(url, notify).open(isPatient), stateDir, notify);
  }

  runnerFor({ plan, plugins, version, copier }: Job, listener: RunnerListener, isRepeat: boolean): Runner {
    const { rule } = plan;
    const owner = hash('sha256', rule.secrets.salt).slice(0, 12);
    const copy = copier?.source.settings as CopySettings | undefined;
    this.shares ??= {
      downloads: plan.downloads ? offerShare(rule.folder, rule.folder, owner) : undefined,
      copy: copy && { ...offerShare(copy.dir, rule.folder, hash('sha256', owner).slice(0, 12)), places: copy.places },
    };
    const brief: Brief = {
      pass: hash('sha256', `${owner} ${hostname()} ${resolve(this.stateDir)}`),
      rule,
      ruleVersion: version,
      plugins: plugins.map((plugin, index) => ({
        path: relative(rule.folder, rule.plugins[index] as string).replaceAll(sep, '/'),
        hash: plugin.hash,
      })),
      ...this.shares,
      isRepeat,
      confinement: confinement(),
    };
    const runner = new ClusterRunner(this.post, brief, listener, this);
    this.runners.push(runner);
    for (const { beat } of this.present.values()) runner.meet(beat);
    return runner;
  }

  onJoined(worker: Beat<WorkerFacts>): void {
    this.tell(worker, 'has joined');
  }

  onLeft(worker: Beat<WorkerFacts>, pages: number, reason?: string): void {
    if (this.told.get(worker.id) !== 'has joined') return;
    const again = pages > 0 ? `; its ${pages} request${pages === 1 ? ' is' : 's are'} made again` : '';
    this.tell(worker, reason === undefined ? 'has left' : `is lost: ${reason}${again}`);
  }

  onRefused(worker: Beat<WorkerFacts>, reason: string): void {
    this.tell(worker, `is refused: ${reason}`);
  }

  onClosed(runner: ClusterRunner): void {
    this.runners = this.runners.filter((other) => other !== runner);
  }

  async close(): Promise<void> {
    this.closing ??= this.post.close();
    await this.closing;
    for (const share of Object.values(this.shares ?? {})) if (share) withdrawShare(share);
  }

  private tell({ id, facts }: Beat<WorkerFacts>, news: string): void {
    if (this.told.get(id) !== news) this.notify(`Worker ${facts.name} ${news}.`);
    this.told.set(id, news);
  }

  private hear(beat: Beat<WorkerFacts>): void {
    this.present.delete(beat.id);
    if (beat.isGone || beat.facts.isDraining) return;
    if (beat.edition !== EDITION) {
      this.onRefused(beat, `it is ${beat.edition}, and the master ${EDITION}`);
      return;
    }
    this.present.set(beat.id, { beat, at: performance.now() });
    this.runners.at(-1)?.meet(beat);
  }

  private tick(): void {
    for (const [id, { at }] of this.present) if (performance.now() - at > 2_000) this.present.delete(id);
    this.ticksAlone = this.runners.at(-1)?.hasWorkers === false && this.redis.isUp ? this.ticksAlone + 1 : 0;
    if (this.ticksAlone === TICKS_BEFORE_WAITING)
      this.notify(`Waiting for a worker: start one with "windrow worker --redis ${this.redis.name}".`);
  }
}
