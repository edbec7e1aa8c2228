import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import type { Plan } from '../extract/plan.js';
import type { Outcome, Request } from './messages.js';
import { InlineRunner, type Runner, type RunnerListener } from './runner.js';

/** One coordinator cannot feed more than about this many. */
const MOST_THREADS = 8;
/** A job that starts visits this fast, with this many at once, is worth the threads' start-up. */
const BUSY = { visits: 48, withinMs: 1_000, atOnce: 2 };
/** A page's tree should die young. A larger nursery costs memory and gains little. */
const YOUNG_GENERATION_MB = 32;

interface Thread {
  worker: Worker;
  isReady: boolean;
  inFlight: Set<number>;
}

/** Visits on worker threads. Left to choose, it works inline and starts threads only once a job proves large. */
export class ThreadRunner implements Runner {
  private readonly inline: InlineRunner;
  private readonly threads: Thread[] = [];
  private inlineInFlight = 0;
  private recent = { since: 0, visits: 0 };
  private isClosed = false;

  /** `count`: 0 for no threads, or undefined to choose. */
  constructor(
    private readonly plan: Plan,
    private readonly listener: RunnerListener,
    private readonly count: number | undefined,
  ) {
    this.inline = new InlineRunner(plan, {
      onOutcomes: (outcomes) => {
        this.inlineInFlight -= outcomes.length;
        listener.onOutcomes(outcomes);
      },
      onFault: listener.onFault,
    });
    this.startThreads(count ?? 0);
  }

  submit(requests: Request[]): void {
    // Threads that were asked for get all the work; those that were chosen take over once they are up.
    const threads = this.count === undefined ? this.threads.filter(({ isReady }) => isReady) : this.threads;
    if (threads.length === 0) {
      this.submitInline(requests);
      return;
    }
    const batches = new Map<Thread, Request[]>(threads.map((thread) => [thread, []]));
    for (const request of requests) {
      const idlest = threads.reduce((a, b) => (b.inFlight.size < a.inFlight.size ? b : a));
      idlest.inFlight.add(request.id);
      batches.get(idlest)?.push(request);
    }
    for (const [{ worker }, batch] of batches) if (batch.length > 0) worker.postMessage(batch);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([this.inline.close(), ...this.threads.map(({ worker }) => worker.terminate())]);
  }

  private submitInline(requests: Request[]): void {
    this.inlineInFlight += requests.length;
    if (this.count === undefined && this.threads.length === 0 && availableParallelism() > 1) {
      const now = performance.now();
      if (now - this.recent.since > BUSY.withinMs) this.recent = { since: now, visits: 0 };
      this.recent.visits += requests.length;
      const isBusy = this.recent.visits >= BUSY.visits && this.inlineInFlight >= BUSY.atOnce;
      if (isBusy) this.startThreads(Math.min(availableParallelism(), MOST_THREADS));
    }
    this.inline.submit(requests);
  }

  private startThreads(count: number): void {
    for (let started = 0; started < count; started++) this.startThread();
  }

  private startThread(): void {
    const worker = new Worker(new URL('./worker.js', import.meta.url), {
      workerData: { rule: this.plan.rule },
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
      // The host program's own options, such as --input-type, may not suit a thread.
      execArgv: [],
    });
    const thread: Thread = { worker, isReady: false, inFlight: new Set() };
    this.threads.push(thread);
    worker.on('message', (outcomes: Outcome[]) => {
      thread.isReady = true;
      for (const { id } of outcomes) thread.inFlight.delete(id);
      if (outcomes.length > 0 && !this.isClosed) this.listener.onOutcomes(outcomes);
    });
    worker.on('error', (error: NodeJS.ErrnoException) => {
      if (this.isClosed) return;
      if (error.code === 'ERR_WORKER_OUT_OF_MEMORY' && thread.isReady) this.replace(thread);
      else this.listener.onFault(error);
    });
  }

  /** Which page was too much is not known, so all of the thread's pages fail in a way that is retried. */
  private replace(thread: Thread): void {
    this.threads.splice(this.threads.indexOf(thread), 1);
    this.startThread();
    const failure = {
      cause: 'out of memory',
      message: 'the thread that was reading it ran out of memory',
      isPassing: true,
    };
    this.listener.onOutcomes([...thread.inFlight].map((id) => ({ id, kind: 'failed', failure })));
  }
}
