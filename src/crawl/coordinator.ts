import { setImmediate as yieldToEvents } from 'node:timers/promises';
import type { Store } from '../store/store.js';
import type { Outcome } from '../visit/messages.js';
import type { Runner, RunnerListener } from '../visit/runner.js';
import { Dispatcher } from './dispatcher.js';
import { type Emitter, RateMeter } from './events.js';
import { Frontier } from './frontier.js';
import { clock } from './host.js';
import type { Job } from './job.js';
import { Recorder } from './recorder.js';
import { Scheduler } from './scheduler.js';
import { Settler } from './settler.js';
import { emptyTally, type Tally } from './tally.js';

const COMMIT_EVERY_MS = 100;
const STARTS_AT_ONCE = 5_000;

export interface CoordinatorOptions {
  /** The most records to store. */
  limit: number;
  signal: AbortSignal;
  events: Emitter;
  createRunner(listener: RunnerListener): Runner;
  /** Called when more records may be read from the store. */
  onCommit(): void;
}

/** Runs one pass: the only owner of the seen set, the host queues and the records. */
export class Coordinator {
  readonly tally: Tally;
  private readonly scheduler: Scheduler;
  private readonly frontier: Frontier;
  private readonly recorder: Recorder;
  private readonly dispatcher: Dispatcher;
  private readonly rate = new RateMeter();

  constructor(
    private readonly job: Job,
    private readonly store: Store,
    private readonly options: CoordinatorOptions,
  ) {
    const { events, limit } = options;
    this.tally = store.fact<Tally>('tally') ?? emptyTally();
    for (const host of store.fact<string[]>('redirectHosts') ?? []) job.scope.redirectHosts.add(host);
    this.scheduler = new Scheduler(store.requests, job.plan.rule.http, clock());
    this.frontier = new Frontier(job, store.requests, this.scheduler, this.tally, events);
    this.recorder = new Recorder(job.plan, job.identity, store.records, this.tally, limit);
    const settler = new Settler(job, store, this.frontier, this.recorder, this.tally, events);
    this.dispatcher = new Dispatcher(job, this.scheduler, settler, events);
  }

  /** Requests that are queued or in flight. */
  get open(): number {
    return this.scheduler.waiting + this.dispatcher.inFlight;
  }

  /** Gives true if the pass came to its end, and false if the signal stopped it. Either way all is committed. */
  async run(): Promise<boolean> {
    const isComplete = (await this.queueStarts()) && (await this.crawl());
    this.commit();
    return isComplete;
  }

  private async queueStarts(): Promise<boolean> {
    const queuedBefore = this.store.fact<number>('startsQueued') ?? 0;
    let passed = 0;
    for (const { count, at } of this.job.starts) {
      for (let first = 0; first < count; first += STARTS_AT_ONCE) {
        const links = Array.from({ length: Math.min(STARTS_AT_ONCE, count - first) }, (_, index) => at(first + index));
        for (const { url } of links) this.job.scope.addStart(url);
        passed += links.length;
        if (passed > queuedBefore) {
          this.frontier.addStarts(links);
          this.store.setFact('startsQueued', passed);
        }
        if (this.frontier.isFull) return true;
        if (links.length < STARTS_AT_ONCE) continue;
        this.commit();
        await yieldToEvents();
        if (this.options.signal.aborted) return false;
      }
    }
    return true;
  }

  private async crawl(): Promise<boolean> {
    const { signal, createRunner } = this.options;
    let wakeTimer: NodeJS.Timeout | undefined;
    let isOver = false;
    let end: (result: boolean | Promise<never>) => void;
    const ended = new Promise<boolean>((resolve) => {
      end = (result) => {
        isOver = true;
        resolve(result);
      };
    });
    // After a fault the open transaction may hold half an outcome, so nothing more may be done or committed.
    const guarded =
      <Given extends unknown[]>(work: (...given: Given) => void) =>
      (...given: Given) => {
        try {
          if (!isOver) work(...given);
        } catch (error) {
          end(Promise.reject(error));
        }
      };

    const advance = guarded(() => {
      const requests = this.recorder.isFull ? [] : this.dispatcher.takeDue();
      if (requests.length > 0) runner.submit(requests);
      if (this.open === 0 || this.recorder.isFull) end(true);
      clearTimeout(wakeTimer);
      const wakeAt = this.dispatcher.hasRoom ? this.scheduler.nextWakeAt() : undefined;
      if (wakeAt !== undefined) wakeTimer = setTimeout(advance, Math.min(wakeAt - clock(), 2 ** 30));
    });
    const runner = createRunner({
      onOutcomes: guarded((outcomes: Outcome[], answered: number[]) => {
        for (const id of answered) this.dispatcher.answered(id);
        this.receive(outcomes);
        advance();
      }),
      onFault: guarded((error: unknown) => {
        throw error;
      }),
    });
    const commitTimer = setInterval(
      guarded(() => this.commit()),
      COMMIT_EVERY_MS,
    );
    const stop = () => end(false);
    signal.addEventListener('abort', stop);
    if (signal.aborted) stop();

    advance();
    try {
      return await ended;
    } finally {
      signal.removeEventListener('abort', stop);
      clearInterval(commitTimer);
      clearTimeout(wakeTimer);
      await runner.close();
    }
  }

  private receive(outcomes: Outcome[]): void {
    for (const outcome of outcomes) if (!this.recorder.isFull) this.dispatcher.receive(outcome);
  }

  private commit(): void {
    const { store, tally, options } = this;
    if (store.hasChanges) {
      store.setFact('tally', tally);
      store.setFact('redirectHosts', [...this.job.scope.redirectHosts]);
      store.commit();
      options.onCommit();
    }
    const pages = tally.pagesRead + tally.pagesFailed;
    const pagesPerSecond = this.rate.update(pages, clock());
    const secondsLeft = pagesPerSecond > 0 ? this.open / pagesPerSecond : null;
    options.events.emit('progress', {
      pages,
      failed: tally.pagesFailed,
      records: store.records.count,
      queued: this.open,
      pagesPerSecond,
      secondsLeft,
    });
  }
}
