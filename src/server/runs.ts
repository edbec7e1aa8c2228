import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Report } from '../crawl/report.js';
import type { Vars } from '../rule/schema.js';
import type { WorkbenchStore } from '../store/workbench.js';
import type { DataFolder } from './data-folder.js';
import { Desk, type DeskSettings } from './desk.js';
import type { RunEvent, VersionedRule } from './desks/running.js';
import { HttpError } from './http-error.js';
import type { Rules, SavedRule } from './rules.js';
import { absorb, isActive, isResumable, newRun, noteMoment, type Run, type RunStatus, type RunWish } from './run.js';

export interface RunsSettings extends DeskSettings {
  /** How many crawl at once. */
  parallel: number;
  /** Of each rule, beside its last finished one. */
  keep: number;
  redis: string | undefined;
  onFault(error: unknown): void;
}

interface Attempt {
  desk: Desk<'running'>;
  halt: AbortController;
  /** What the run becomes if the halt stops it. */
  haltedAs?: RunStatus;
  ended: Promise<void>;
  isOver?: true;
}

const SAVE_EVERY_MS = 5_000;

/** Starts runs, one at a time for each rule, and keeps what became of them. */
export class Runs {
  private readonly all = new Map<number, Run>();
  private readonly attempts = new Map<number, Attempt>();
  private isOpen = false;

  constructor(
    private readonly folder: DataFolder,
    private readonly store: WorkbenchStore<Run>,
    private readonly rules: Rules,
    private readonly settings: RunsSettings,
  ) {
    for (const run of store.runs()) this.all.set(run.id, run.status === 'running' ? { ...run, status: 'queued' } : run);
    const wanted = new Set(Array.from(this.all.values(), ({ file }) => file?.name));
    for (const name of readdirSync(folder.records))
      if (/^\d+-\w+\.jsonl$/.test(name) && !wanted.has(name)) this.removeFile(name);
  }

  /** Goes on with the runs that the last shutdown cut short. */
  open(): void {
    this.isOpen = true;
    this.advance();
  }

  /** Newest first. */
  list(rule?: string): Run[] {
    return [...this.all.values()].filter((run) => rule === undefined || run.rule === rule).reverse();
  }

  get(id: number): Run {
    const run = this.all.get(id);
    if (run === undefined) throw new HttpError(404, `there is no run ${id}`);
    return run;
  }

  runnable(name: string): SavedRule {
    const rule = this.rules.get(name);
    if (rule.kind === 'base') throw new HttpError(400, 'a crawl needs "start": the URL to begin at');
    return rule;
  }

  start(rule: string, wish: RunWish, trigger: Run['trigger'], secrets: Vars = {}): Run {
    const { version } = this.runnable(rule);
    const [last] = this.list(rule);
    if (last && (isActive(last) || isResumable(last)))
      throw new HttpError(
        409,
        `run ${last.id} of ${rule} is ${last.status}; ${isActive(last) ? 'wait for it' : 'resume it'}, or stop it`,
        { run: last.id },
      );
    if (wish.retry && last?.status !== 'finished' && last?.status !== 'unmet')
      throw new HttpError(409, `the last run of ${rule} did not come to its end, so there is nothing to retry`);
    // The engine would go on with a pass that was left unfinished.
    const fresh = wish.fresh || (!wish.retry && last?.status !== 'finished' && last?.status !== 'unmet');
    this.rules.addSecrets(rule, secrets);
    const begun = newRun({ rule, version, trigger, wish: { ...wish, fresh } });
    const run = { id: this.store.addRun(begun), ...begun };
    this.all.set(run.id, run);
    this.advance();
    return run;
  }

  resume(id: number): Run {
    const run = this.get(id);
    if (!isResumable(run)) throw new HttpError(409, `run ${id} is ${run.status}, so it cannot be resumed`);
    this.settle(run, 'queued');
    this.advance();
    return run;
  }

  /** Answers once the run has come to rest. */
  async halt(id: number, status: 'paused' | 'stopped'): Promise<Run> {
    const run = this.get(id);
    if (!isActive(run) && !isResumable(run))
      throw new HttpError(409, `run ${id} has already ended: it is ${run.status}`);
    const attempt = this.attempts.get(id);
    if (attempt) await this.haltAttempt(attempt, status);
    else this.settle(run, status, run.reasons);
    return run;
  }

  remove(id: number): void {
    const run = this.get(id);
    if (isActive(run) || isResumable(run)) throw new HttpError(409, `run ${id} is ${run.status}; stop it first`);
    this.store.removeRun(id);
    this.all.delete(id);
    if (run.file) this.removeFile(run.file.name);
  }

  async close(): Promise<void> {
    this.isOpen = false;
    await Promise.all(
      Array.from(this.attempts.values(), (attempt) => this.haltAttempt(attempt, attempt.haltedAs ?? 'queued')),
    );
  }

  /** Offers each running crawl its rule as it now is. A change to another may be one to its base. */
  offerEdits(): void {
    const names = this.rules.list().map(({ name }) => name);
    for (const [id, { desk, isOver }] of this.attempts) {
      const run = this.all.get(id);
      // Only a run that ends meanwhile can fail to take it.
      if (run && !isOver && names.includes(run.rule)) desk.call('edit', this.ruleOf(run)).catch(() => {});
    }
  }

  private ruleOf({ rule, wish }: Run): VersionedRule {
    return { ...this.rules.sent(rule), vars: wish.vars, version: this.rules.get(rule).version };
  }

  private haltAttempt(attempt: Attempt, status: RunStatus): Promise<void> {
    if (attempt.haltedAs !== 'stopped') attempt.haltedAs = status;
    attempt.halt.abort();
    return attempt.ended;
  }

  private advance(): void {
    for (const run of this.all.values()) {
      if (!this.isOpen || this.attempts.size >= this.settings.parallel) return;
      if (run.status !== 'queued' || this.attempts.has(run.id)) continue;
      const { dir, mayReachPrivate } = this.settings;
      const attempt: Attempt = {
        desk: new Desk('running', { dir, mayReachPrivate }),
        halt: new AbortController(),
        ended: Promise.resolve(),
      };
      this.attempts.set(run.id, attempt);
      attempt.ended = this.attempt(run, attempt)
        .catch(this.settings.onFault)
        .finally(() => {
          this.attempts.delete(run.id);
          this.advance();
        });
    }
  }

  private async attempt(run: Run, attempt: Attempt): Promise<void> {
    const { desk } = attempt;
    const clockStart = performance.now() - run.elapsedMs;
    let savedAt = 0;
    const onEvent = (event: RunEvent) => {
      const replaced = 'file' in event ? run.file : undefined;
      run.elapsedMs = Math.round(performance.now() - clockStart);
      absorb(run, event);
      // From here on it has a pass of its own, which a later attempt must go on with.
      run.wish.fresh &&= 'notice' in event;
      if (!('file' in event || 'inForce' in event) && performance.now() - savedAt < SAVE_EVERY_MS) return;
      savedAt = 'notice' in event ? savedAt : performance.now();
      try {
        this.store.putRun(run);
        if (replaced) this.removeFile(replaced.name);
      } catch (error) {
        this.settings.onFault(error);
      }
    };

    let outcome: Report | Error;
    try {
      this.settle(run, 'running');
      const { vars: _vars, ...wish } = run.wish;
      const order = { id: run.id, rule: this.ruleOf(run), inForce: run.inForce, redis: this.settings.redis, ...wish };
      outcome = await desk.call('run', order, { signal: attempt.halt.signal, onEvent });
      run.elapsedMs = Math.round(performance.now() - clockStart);
    } catch (error) {
      outcome = error as Error;
      if (!(error instanceof HttpError)) this.settings.onFault(error);
    }
    attempt.isOver = true;
    await desk.close();
    this.conclude(run, outcome, attempt.haltedAs);
  }

  private conclude(run: Run, outcome: Report | Error, haltedAs: RunStatus | undefined): void {
    run.progress = { ...run.progress, pagesPerSecond: 0, secondsLeft: null };
    if (outcome instanceof Error) {
      // What has been crawled must not be lost over a secret that has to be entered again.
      const status = haltedAs ?? (run.progress.pages > 0 ? 'interrupted' : 'failed');
      this.settle(run, status, [outcome.message]);
      return;
    }
    const { status, reasons, ...report } = outcome;
    const { read, failed, waiting } = report.pages;
    run.report = report;
    run.wish.fresh = false;
    Object.assign(run.progress, {
      pages: read + failed + report.downloads,
      failed,
      queued: waiting,
      records: report.records,
    });
    noteMoment(run);
    if (status !== 'stopped') this.settle(run, status, reasons);
    else this.settle(run, haltedAs ?? 'interrupted', haltedAs ? [] : reasons);
  }

  private settle(run: Run, status: RunStatus, reasons: string[] = []): void {
    Object.assign(run, { status, reasons });
    run.endedAt = isActive(run) ? undefined : new Date().toISOString();
    this.store.putRun(run);
    if (isActive(run)) return;
    const ofRule = this.list(run.rule);
    const lastGood = ofRule.find((one) => one.status === 'finished' && one.wish.limit === undefined);
    for (const old of ofRule.slice(this.settings.keep)) if (old !== lastGood) this.remove(old.id);
  }

  private removeFile(name: string): void {
    rmSync(join(this.folder.records, name), { force: true });
  }
}
