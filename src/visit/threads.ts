import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import type { Confinement } from '../rule/confinement.js';
import type { Rule } from '../rule/schema.js';
import type { CopierSource } from './copier.js';
import { Deadline } from './deadline.js';
import type { Outcome, Request } from './messages.js';
import { InlineRunner, type Runner, type RunnerListener, shareOut } from './runner.js';
import type { Program } from './visit.js';

/** One coordinator cannot feed more than about this many. */
const MOST_THREADS = 8;
/** A job that starts visits this fast, or whose rule asks for this many at once with no delay, is worth the threads' start-up. */
const BUSY = { visitsPerSecond: 100, concurrency: 16 };
/** A 304 takes so little work that only this many repay the threads' start-up. */
const MANY_UNCHANGED = 10_000;
/** Response buffers are freed when the nursery is collected, so a small one keeps memory down. */
const YOUNG_GENERATION_MB = 24;
const WATCH_EVERY_MS = 250;

export interface WorkerData {
  rule: Rule;
  copier: CopierSource | undefined;
  /** The memory of a `Deadline`. Without it, the thread sets time limits of its own. */
  deadline: SharedArrayBuffer | undefined;
  confinement: Confinement | undefined;
}

export interface Threading {
  /** 0 for no threads, or undefined to choose. */
  count: number | undefined;
  /** How many it begins with if it is to choose. */
  least?: number;
  /** Many requests may be answered with 304. */
  isRepeat: boolean;
  /** For a rule from a server on another machine. */
  confinement?: Confinement | undefined;
}

interface Thread {
  worker: Worker;
  deadline: Deadline | undefined;
  inFlight: Map<number, Request>;
}

/** Visits on worker threads. Left to choose, it works inline until a job proves large. */
export class ThreadRunner implements Runner {
  private readonly inline: InlineRunner;
  private readonly threads = new Set<Thread>();
  private readonly watch = setInterval(() => this.replaceStuck(), WATCH_EVERY_MS);
  private recent = { since: 0, visits: 0, pages: 0 };

  private unchanged = 0;
  private mayGrow: boolean;

  constructor(
    private readonly program: Program,
    private readonly listener: RunnerListener,
    private readonly threading: Threading,
  ) {
    this.inline = new InlineRunner(program, { ...listener, onOutcomes: this.onOutcomes });
    this.mayGrow = threading.count === undefined;
    this.startThreads(threading.count ?? threading.least ?? 0);
  }

  submit(requests: Request[]): void {
    if (this.mayGrow && this.provesLarge(requests.length)) {
      this.mayGrow = false;
      this.startThreads(Math.min(availableParallelism(), MOST_THREADS) - this.threads.size);
    }
    if (this.threads.size === 0) {
      this.inline.submit(requests);
      return;
    }
    const lanes = Array.from(this.threads, (thread) => ({ thread, batch: [] as Request[] }));
    const idlest = () => lanes.reduce((a, b) => (b.thread.inFlight.size < a.thread.inFlight.size ? b : a));
    shareOut(requests, idlest, ({ thread, batch }, request) => {
      thread.inFlight.set(request.id, request);
      batch.push(request);
    });
    for (const { thread, batch } of lanes) if (batch.length > 0) thread.worker.postMessage(batch);
  }

  async close(): Promise<void> {
    clearInterval(this.watch);
    const threads = [...this.threads];
    this.threads.clear();
    await Promise.all([this.inline.close(), ...threads.map(({ worker }) => worker.terminate())]);
  }

  private readonly onOutcomes = (outcomes: Outcome[], answered: number[]) => {
    for (const { kind } of outcomes) {
      if (kind === 'unchanged') this.unchanged++;
      else if (kind === 'page') this.recent.pages++;
    }
    this.listener.onOutcomes(outcomes, answered);
  };

  private provesLarge(newVisits: number): boolean {
    // Each thread would have its own browser, and its own copy of a plugin's state.
    if (this.program.hooks || this.program.plan.renders) return false;
    const { delay, concurrency } = this.program.plan.rule.http;
    const now = performance.now();
    if (now - this.recent.since > 1_000) this.recent = { since: now, visits: 0, pages: 0 };
    this.recent.visits += newVisits;
    const { visits, pages } = this.recent;
    const isBusy =
      this.threading.isRepeat && this.unchanged < MANY_UNCHANGED
        ? pages >= BUSY.visitsPerSecond
        : visits >= BUSY.visitsPerSecond || (delay === 0 && concurrency >= BUSY.concurrency);
    return isBusy && availableParallelism() > 1;
  }

  private startThreads(count: number): void {
    for (let started = 0; started < count; started++) this.startThread(new Deadline());
  }

  private startThread(deadline: Deadline | undefined): Thread {
    const worker = new Worker(new URL('./worker.js', import.meta.url), {
      workerData: {
        rule: this.program.plan.rule,
        copier: this.program.copier?.source,
        deadline: deadline?.memory,
        confinement: this.threading.confinement,
      } satisfies WorkerData,
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
      // The host program's own options, such as --input-type, may not suit a thread.
      execArgv: [],
    });
    const thread: Thread = { worker, deadline, inFlight: new Map() };
    this.threads.add(thread);
    worker.on('message', (message: string | { started: number[] } | [Outcome[], number[]]) => {
      if (typeof message === 'string') return this.listener.onNotice?.(message);
      if ('started' in message) return this.listener.onStarted?.(message.started);
      const [outcomes, answered] = message;
      for (const { id } of outcomes) thread.inFlight.delete(id);
      if (this.threads.has(thread)) this.onOutcomes(outcomes, answered);
    });
    worker.on('error', (error: NodeJS.ErrnoException) => {
      if (!this.threads.has(thread)) return;
      if (error.code === 'ERR_WORKER_OUT_OF_MEMORY') this.replaceEnded(thread, 'out of memory', 'ran out of memory');
      else {
        this.threads.delete(thread);
        this.listener.onFault(error);
      }
    });
    worker.on(
      'exit',
      () => this.threads.has(thread) && this.replaceEnded(thread, 'plugin failed', 'was ended by a plugin'),
    );
    return thread;
  }

  /** The new thread sets its own time limits, so it can stop the page that was stuck, and say where, without ending. */
  private replaceStuck(): void {
    for (const stuck of [...this.threads].filter(({ deadline }) => deadline?.isMissed)) {
      this.threads.delete(stuck);
      void stuck.worker.terminate();
      const thread = this.startThread(undefined);
      thread.inFlight = new Map(stuck.inFlight);
      thread.worker.postMessage([...stuck.inFlight.values()]);
    }
  }

  /** Which page was too much is not known, so all of the thread's pages fail in a way that is retried. */
  private replaceEnded(thread: Thread, cause: string, how: string): void {
    this.threads.delete(thread);
    this.startThreads(1);
    const failure = {
      cause,
      message: `the thread that was reading it ${how}`,
      isPassing: true,
    };
    this.listener.onOutcomes(
      Array.from(thread.inFlight.keys(), (id) => ({ id, kind: 'failed', failure })),
      [],
    );
  }
}
