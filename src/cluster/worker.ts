import { hostname } from 'node:os';
import { resolve } from 'node:path';
import { DEFAULTS } from '../rule/defaults.js';
import { UsageError } from '../rule/errors.js';
import type { Outcome } from '../visit/messages.js';
import { isTrouble, type Runner } from '../visit/runner.js';
import { type Premises, runnerFor } from './assignment.js';
import { BEAT_MS } from './beat.js';
import type { Line } from './line.js';
import type { Brief, Order, Reply, WorkerFacts } from './messages.js';
import { type Handlers, Post } from './post.js';
import { RedisServer } from './redis.js';

export interface WorkerOptions {
  redis: string;
  /** Requests at a time, over all jobs. */
  concurrency?: number | undefined;
  /** For each job. By default one, and one for each core once the job proves large. */
  threads?: number | undefined;
  /** The folder that has this machine's copies of the plugins, laid out as the rule's folder; by default the working one. */
  plugins?: string | undefined;
  /** Where the master's folder is mounted, if not at the same path; by default the working one. */
  shared?: string | undefined;
  name?: string | undefined;
  onNotice?: ((message: string) => void) | undefined;
}

/** A BullMQ job costs as much as some pages do. So a worker that is short of processor time replies less often. */
const REPLY_GAP_MS = { idle: 4, busy: 40 };
/** Of one core. */
const BUSY_SHARE = 0.8;

interface Job {
  master: string;
  line(): Line<Reply, Order>;
  brief?: Brief;
  runner?: Runner;
  inFlight: number;
  /** How many outcomes wait for the letter of this number. */
  held: { letter: number; outcomes: number };
  /** What its master was last told. */
  room: number;
}

/** Fetches and reads pages for any number of masters. It keeps nothing, so it may be killed at any time. */
export class ClusterWorker {
  private readonly post: Post<Reply, Order>;
  private readonly jobs = new Set<Job>();
  private pages = 0;
  private cpu = process.cpuUsage();
  private replyGapMs = REPLY_GAP_MS.idle;
  private lastNotice = '';
  private drained: { done: Promise<void>; check(): void } | undefined;

  private constructor(
    redis: RedisServer,
    readonly name: string,
    private readonly capacity: number,
    private readonly premises: Premises,
    private readonly onNotice: (message: string) => void,
  ) {
    this.post = new Post(redis, {
      role: 'worker',
      facts: () => this.facts(),
      onCall: (master, line) =>
        this.drained
          ? undefined
          : this.answer({ master, line, inFlight: 0, held: { letter: 0, outcomes: 0 }, room: 0 }),
      onTick: () => {
        const { user, system } = process.cpuUsage(this.cpu);
        this.cpu = process.cpuUsage();
        this.replyGapMs = REPLY_GAP_MS[(user + system) / 1000 > BUSY_SHARE * BEAT_MS ? 'busy' : 'idle'];
        for (const job of this.jobs) if (job.runner && job.room !== this.roomFor(job)) this.report(job, [], []);
      },
    });
    onNotice(`Worker ${name} takes ${capacity} requests at a time from the masters on ${redis.name}.`);
  }

  static async start(options: WorkerOptions): Promise<ClusterWorker> {
    const {
      concurrency = DEFAULTS.workerRequests,
      threads,
      plugins = '.',
      shared = '.',
      onNotice = () => {},
    } = options;
    for (const [name, value] of Object.entries({ concurrency, threads: threads ?? 1 }))
      if (!(Number.isInteger(value) && value >= 1)) throw new UsageError(`${name} must be a whole number, 1 or more`);
    const redis = await new RedisServer(options.redis, onNotice).open(true);
    const premises = { plugins: resolve(plugins), shared: resolve(shared), threads };
    return new ClusterWorker(redis, options.name ?? `${hostname()}:${process.pid}`, concurrency, premises, onNotice);
  }

  /** Takes no more requests, and ends once its masters have the outcomes of those that it has. */
  drain(): Promise<void> {
    if (this.drained) return this.drained.done;
    let check = () => {};
    const done = new Promise<void>((resolve) => {
      check = () => this.jobs.size === 0 && resolve();
    }).then(() => this.post.close());
    this.drained = { done, check };
    for (const job of this.jobs) this.report(job, [], []);
    void this.post.beat();
    check();
    return done;
  }

  private facts(): WorkerFacts {
    const { name, capacity, pages, inFlight } = this;
    const jobs = [...this.jobs].flatMap(({ brief, runner }) =>
      brief && runner ? { rule: brief.rule.name, version: brief.ruleVersion } : [],
    );
    return { name, capacity, inFlight, pages, jobs, isDraining: this.drained !== undefined };
  }

  private get inFlight(): number {
    let count = 0;
    for (const job of this.jobs) count += job.inFlight;
    return count;
  }

  /** A job may use what the others leave, and always an even share. */
  private roomFor(job: Job): number {
    if (this.drained) return 0;
    return Math.max(1, Math.floor(this.capacity / this.jobs.size), this.capacity - this.inFlight + job.inFlight);
  }

  private answer(job: Job): Handlers<Order> {
    this.jobs.add(job);
    return {
      onBroken: () => this.drop(job),
      onMessage: (order) => {
        if ('brief' in order) this.begin(job, order.brief).catch((error) => this.refuse(job, error));
        else {
          job.inFlight += order.requests.length;
          job.runner?.submit(order.requests);
        }
      },
    };
  }

  private async begin(job: Job, brief: Brief): Promise<void> {
    job.brief = brief;
    // Its master has been started again, and will ask for these pages itself.
    for (const old of this.jobs)
      if (old.brief?.pass === brief.pass && old.master !== job.master) old.line().break('it has been replaced');
    const line = job.line();
    const runner = await runnerFor(brief, line.id, this.premises, {
      onOutcomes: (outcomes, answered) => this.report(job, outcomes, answered),
      onNotice: this.onNotice,
      onStarted: (started) => line.send({ started }, REPLY_GAP_MS.idle),
      onFault: (error) => this.refuse(job, error),
    });
    if (!line.isOpen) return runner.close();
    job.runner = runner;
    this.tell(`Working on ${brief.rule.name}, version ${brief.ruleVersion}.`);
    this.report(job, [], []);
    return this.post.beat();
  }

  private report(job: Job, outcomes: Outcome[], answered: number[]): void {
    if (!this.jobs.has(job)) return;
    job.inFlight -= outcomes.length;
    this.pages += outcomes.length;
    job.room = this.roomFor(job);
    const line = job.line();
    job.held = {
      letter: line.sent,
      outcomes: outcomes.length + (job.held.letter === line.sent ? job.held.outcomes : 0),
    };
    // While it has more in hand than it has done, the master's next batch is not yet needed.
    const isUrgent = outcomes.length === 0 || job.held.outcomes >= job.inFlight || outcomes.some(isTrouble);
    line.send(
      { room: job.room, isDraining: this.drained !== undefined, outcomes, answered },
      isUrgent ? 0 : this.replyGapMs,
    );
  }

  private refuse(job: Job, error: unknown): void {
    const refusal =
      error instanceof UsageError
        ? error.message
        : `a fault in Windrow or a plugin: ${(error as Error).stack ?? error}`;
    this.tell(`Cannot work on ${job.brief?.rule.name}: ${refusal}.`);
    if (this.jobs.has(job)) job.line().send({ refusal });
    this.drop(job);
  }

  private drop(job: Job): void {
    if (this.jobs.delete(job)) job.runner?.close().catch(() => {});
    this.drained?.check();
  }

  /** A master that is refused asks again and again. */
  private tell(message: string): void {
    if (message !== this.lastNotice) this.onNotice(message);
    this.lastNotice = message;
  }
}
