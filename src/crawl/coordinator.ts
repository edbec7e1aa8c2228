import { setImmediate as yieldToEvents } from 'node:timers/promises';
import type { ResponseStore } from '../store/responses.js';
import type { Store } from '../store/store.js';
import type { Outcome } from '../visit/messages.js';
import type { Runner, RunnerListener } from '../visit/runner.js';
import { Bans } from './bans.js';
import type { Copy } from './copy.js';
import { Dispatcher } from './dispatcher.js';
import { Doubts } from './doubts.js';
import { type Emitter, RateMeter } from './events.js';
import { Finisher } from './finisher.js';
import { Frontier } from './frontier.js';
import type { Baseline, Pass } from './history.js';
import { clock } from './host.js';
import type { Job } from './job.js';
import { Joiner } from './joiner.js';
import { KnownRows } from './known-rows.js';
import { changesReading } from './live-edit.js';
import { Outgoing } from './outgoing.js';
import { reachOfCrawl } from './reach.js';
import { Recall } from './recall.js';
import { Recorder } from './recorder.js';
import { Redirector } from './redirector.js';
import { Runners } from './runners.js';
import { Scheduler } from './scheduler.js';
import { type Control, Session } from './session.js';
import { Settler } from './settler.js';
import { queueStarts } from './start-queue.js';
import { countAddedFields, type Tally, tallyOf } from './tally.js';

const COMMIT_EVERY_MS = 100;
const COMMIT_AT_LEAST_EVERY_MS = 1_000;
const OFFLINE_PACE = { delay: 0, jitter: 0, concurrency: 32 };

export interface CoordinatorOptions {
  /** The last good pass, and the one whose answers this one may use. */
  baseline: Baseline | undefined;
  source: Pass | undefined;
  responses: ResponseStore | undefined;
  /** Only for a mirror. */
  copy: Copy | undefined;
  signal: AbortSignal;
  events: Emitter;
  /** `isRepeat`: requests will be conditional where they can. */
  createRunner(listener: RunnerListener, isRepeat: boolean): Runner;
  /** Called once `edit` can be. Nothing is sent until its promise is settled. */
  onLive?(): Promise<unknown> | undefined;
  /** Called when more records may be read from the store. */
  onCommit(): void;
  /** Called when the crawl cannot go on. It must abort the signal. */
  onStop(reason: string): void;
}

/** Runs one pass: the only owner of the seen set, the host queues, the cookies and the records. */
export class Coordinator implements Control {
  private readonly store: Store;
  private readonly tally: Tally;
  private readonly recall: Recall;
  private readonly scheduler: Scheduler;
  private readonly frontier: Frontier;
  private readonly recorder: Recorder;
  private readonly finisher: Finisher;

  private readonly outgoing: Outgoing;
  private readonly bans: Bans;
  private readonly session: Session | undefined;
  private readonly dispatcher: Dispatcher;
  private readonly rate = new RateMeter();
  private syncing: Promise<unknown> | undefined;
  private committedAt = 0;
  private runners: Runners | undefined;
  private hasBegun = false;
  private readonly wasEdited: boolean;

  private wakeTimer: NodeJS.Timeout | undefined;
  /** Set while the crawl runs. */
  private end: ((result: boolean | Promise<never>) => void) | undefined;

  constructor(
    private readonly job: Job,
    pass: Pass,
    private readonly options: CoordinatorOptions,
  ) {
    const { events, baseline, source, responses, copy } = options;
    const { store } = pass;
    this.wasEdited = pass.info.isEdited === true;
    const { plan } = job;
    const tally = tallyOf(store);
    const recall = new Recall(job, pass, source, responses, copy);
    for (const host of store.facts.get<string[]>('redirectHosts') ?? []) job.scope.redirectHosts.add(host);
    const scheduler = new Scheduler(store.requests, recall.isOffline ? OFFLINE_PACE : plan.rule.http, clock());
    const outgoing = new Outgoing(job, store.cookies);
    const frontier = new Frontier(job, store, scheduler, tally, events, copy);
    const recorder = new Recorder(plan, pass, baseline, tally);
    const known = plan.stopsAtKnown ? new KnownRows(pass, baseline, source, job.identity, frontier, tally) : undefined;
    const doubts = new Doubts(job, store, baseline, known, tally);
    const finisher = new Finisher(job, store, recorder, doubts, tally, this);
    const joiner = new Joiner(job, store.parts, frontier, finisher, tally);
    const redirector = new Redirector(job, store.requests, frontier, outgoing.cookies);
    const settler = new Settler({
      job,
      store,
      frontier,
      redirector,
      recorder,
      joiner,
      known,
      doubts,
      copy,
      tally,
      events,
    });
    const bans = new Bans(job, events);
    this.session = plan.login && !recall.isOffline ? new Session(job, store, outgoing, this, events) : undefined;
    this.dispatcher = new Dispatcher({
      job,
      scheduler,
      outgoing,
      settler,
      recall,
      copy,
      tally,
      bans,
      session: this.session,
      control: this,
      events,
    });

    [this.tally, this.scheduler, this.outgoing, this.frontier] = [tally, scheduler, outgoing, frontier];
    [this.store, this.recall, this.recorder, this.finisher, this.bans] = [store, recall, recorder, finisher, bans];
  }

  /** Requests that are queued or in flight. */
  private get open(): number {
    return this.scheduler.waiting + this.dispatcher.inFlight;
  }

  /** Gives true if the pass came to its end, and false if the signal stopped it. Either way all is committed. */
  async run(): Promise<boolean> {
    const isComplete = (await this.queueStarts()) && (await this.crawl());
    if (isComplete && !this.recorder.isFull) this.store.facts.set('isCrawled', true);
    this.commit();
    return isComplete;
  }

  after<T>(wait: Promise<T>, work: (result: T) => void): void {
    wait.then((result) => this.step(() => work(result)), this.fault);
  }

  /** Goes on by an edited rule, which `objectionTo` must have let through. Gives false if the crawl is over. */
  edit(edited: Job, onTaken: () => void): boolean {
    const isRunning = this.end !== undefined;
    this.step(() => {
      const { job, scheduler, dispatcher } = this;
      const isStale = changesReading(edited, job);
      const hasNewScope = JSON.stringify(edited.plan.rule.scope) !== JSON.stringify(job.plan.rule.scope);
      // Before anything is done by the new rule, the catalog must say that the pass is no longer all of the old one.
      this.commit();
      onTaken();
      countAddedFields(this.tally, job.plan, edited.plan);
      edited.scope.takeOver(job.scope);
      // Every part of the coordinator holds this one object.
      Object.assign(job, edited);
      this.recorder.adopt(job.plan);
      if (!this.recall.isOffline) scheduler.setPace(job.plan.rule.http, clock());
      if (hasNewScope) dispatcher.prune(this.frontier.noteEditedScope());
      this.runners?.relieve(dispatcher.idsInFlight, isStale);
    });
    return isRunning;
  }

  /** For text that may hold a secret. */
  notify(message: string): void {
    this.options.events.emit('notice', this.outgoing.vault().hide(message));
  }

  stop(reason: string): void {
    this.options.onStop(reason);
  }

  private async queueStarts(): Promise<boolean> {
    for (const _batch of queueStarts(this.job, this.frontier, this.store.facts, this.tally)) {
      this.commit();
      await yieldToEvents();
      if (this.options.signal.aborted) return false;
    }
    return true;
  }

  private async crawl(): Promise<boolean> {
    const { signal, createRunner } = this.options;
    const ended = new Promise<boolean>((resolve) => {
      this.end = (result) => {
        this.end = undefined;
        resolve(result);
      };
    });
    this.runners = new Runners(
      (listener) => createRunner(listener, this.recall.sendsValidators || this.options.copy?.sendsValidators === true),
      {
        onOutcomes: (...batch) => this.step(() => this.receive(...batch)),
        onStarted: (ids) =>
          this.step(() => {
            for (const id of ids) this.dispatcher.started(id);
          }),
        onLost: (ids) =>
          this.step(() => {
            for (const id of ids) this.dispatcher.lose(id);
          }),
        onNotice: (message) => this.notify(message),
        onFault: this.fault,
      },
    );
    const commitTimer = setInterval(() => this.guarded(() => this.commitSoon()), COMMIT_EVERY_MS);
    const stop = () => this.end?.(false);
    signal.addEventListener('abort', stop);
    if (signal.aborted) stop();

    const { job, recall } = this;
    const reaching = recall.isOffline ? ('public' as const) : reachOfCrawl(job.scope.startHosts, job);
    this.after(Promise.all([reaching, this.options.onLive?.()]), ([reach]) => {
      this.hasBegun = true;
      // A kill may have come between an edit and its pruning.
      if (this.wasEdited) this.dispatcher.prune(this.frontier.noteEditedScope());
      this.outgoing.reach = reach;
      if (this.open > 0) this.session?.begin();
    });
    try {
      return await ended;
    } finally {
      signal.removeEventListener('abort', stop);
      clearInterval(commitTimer);
      clearTimeout(this.wakeTimer);
      await Promise.all([this.runners.close(), this.session?.close(), this.syncing?.catch(() => {})]);
    }
  }

  private readonly fault = (error: unknown) => this.end?.(Promise.reject(error));

  /** After a fault the open transaction may hold half an outcome, so nothing more may be done or committed. */
  private guarded(work: () => void): void {
    try {
      if (this.end) work();
    } catch (error) {
      this.fault(error);
    }
  }

  private step(work?: () => void): void {
    if (work) this.guarded(work);
    this.guarded(() => this.advance());
  }

  private advance(): void {
    const { recorder, dispatcher, finisher, bans, runners } = this;
    if (!this.hasBegun) return;
    const requests = recorder.isFull ? [] : dispatcher.takeDue(runners?.room);
    if (requests.length > 0) runners?.submit(requests);
    if (this.open === 0 && finisher.busyWith === 0) finisher.finishTheRest();
    if (recorder.isFull || this.open + finisher.busyWith === 0) this.end?.(true);
    else if (this.open + finisher.busyWith === bans.heldBack) this.stop(bans.reasons.join('; '));
    clearTimeout(this.wakeTimer);
    const wakeAt = dispatcher.roomWith(runners?.room) > 0 ? this.scheduler.nextWakeAt() : undefined;
    if (wakeAt !== undefined) this.wakeTimer = setTimeout(() => this.step(), Math.min(wakeAt - clock(), 2 ** 30));
  }

  private receive(outcomes: Outcome[], answered: number[], isStale: boolean): void {
    for (const id of answered) this.dispatcher.answered(id);
    for (const outcome of outcomes)
      if (!this.recorder.isFull)
        this.dispatcher.receive(outcome, isStale && (outcome.kind === 'page' || outcome.kind === 'unchanged'));
  }

  /** Waits for the disk to have the logs, if there is much in them and it does not take too long. */
  private commitSoon(): void {
    if (this.syncing === undefined) {
      this.syncing = this.store.syncLogs();
      const commit = () => {
        this.syncing = undefined;
        this.guarded(() => this.commit());
      };
      if (this.syncing === undefined) commit();
      else this.syncing.then(commit, this.fault);
    } else if (clock() - this.committedAt > COMMIT_AT_LEAST_EVERY_MS) this.commit();
  }

  private commit(): void {
    this.committedAt = clock();
    const { store, tally, options } = this;
    if (!this.session?.isLoggingIn) this.outgoing.saveCookies();
    if (store.hasChanges) {
      this.recall.commit();
      tally.waiting = this.open;
      store.facts.set('tally', tally);
      store.facts.set('redirectHosts', [...this.job.scope.redirectHosts]);
      store.commit();
      options.onCommit();
    }
    const pages = tally.pagesRead + tally.filesSaved + tally.pagesFailed;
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
