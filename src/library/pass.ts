import type { LookupFunction } from 'node:net';
import type { Master } from '../cluster/master.js';
import { Coordinator } from '../crawl/coordinator.js';
import type { Emitter } from '../crawl/events.js';
import { unmetExpectations } from '../crawl/expectations.js';
import { type Baseline, isTrial, type Pass } from '../crawl/history.js';
import { compileJob, type Job, requireSecrets, requireStart } from '../crawl/job.js';
import { type CopyReport, type PassReport, type Report, reportOn } from '../crawl/report.js';
import { choosePass, openHistory, type PassWish } from '../crawl/resume.js';
import { shapeOf, withVersionMark } from '../extract/shape.js';
import { findBrowser } from '../fetch/browser/executable.js';
import type { Mirror } from '../mirror/mirror.js';
import type { Output } from '../output/output.js';
import { UsageError } from '../rule/errors.js';
import type { Vars } from '../rule/schema.js';
import { mapStrings, SecretTokens } from '../rule/secrets.js';
import { isDiskError } from '../store/database.js';
import { reportStrayRejections } from '../visit/plugins/strays.js';
import { ThreadRunner } from '../visit/threads.js';
import { type Editor, offersTo } from './live.js';
import type { LoadedJob } from './load-job.js';
import { type OutputOptions, Publication, type Setting, targetsOf } from './publication.js';
import { holding, stateFolderOf, storedFolderOf } from './state.js';
import { Stopper } from './stopper.js';

export interface RunOptions extends OutputOptions {
  /** The folder that keeps the passes; `true` for `.windrow/<name>`. Without it, the state is temporary. */
  state?: string | true | undefined;
  /** Start a new pass even if an unfinished one could go on, and fetch every page whole. */
  fresh?: boolean | undefined;
  /** Fetch only what failed in the last pass, and what that leads to. */
  retry?: boolean | undefined;
  /** Store the pages, as the rule's `keepResponses` does. */
  keepResponses?: boolean | undefined;
  /** Read the stored pages, and fetch nothing. */
  offline?: boolean | undefined;
  vars?: Vars | undefined;
  /** The folder of the copy, in place of the rule's `mirror.dir`. */
  mirrorDir?: string | undefined;
  /** Stop after this many records. */
  limit?: number | undefined;
  /** Worker threads; 0 for none. By default they start once the job proves large. */
  threads?: number | undefined;
  /** The URL of a Redis server, whose workers then fetch the pages. */
  redis?: string | undefined;
  /** Let an edit to the rule's file or URL take effect as the pass runs. */
  watch?: boolean | undefined;
  /** Stops the pass, with the status `stopped`. */
  signal?: AbortSignal | undefined;
  /** The process runs nothing else, so a rejection that nobody handles is a plugin's, and is only reported. */
  ownsProcess?: boolean | undefined;
  /** A resolver in place of `dns.lookup`. A function cannot go to another thread, so the crawl stays on this one. */
  lookup?: LookupFunction | undefined;
}

/** For a front that shows more of a running pass than its events tell. */
export interface PassOptions extends RunOptions {
  /** Called after each commit, with what makes the report so far. */
  onCommit?: ((report: () => PassReport) => void) | undefined;
  editor?: Editor | undefined;
  /** Wait for a Redis server that is down at the start. */
  isPatient?: boolean | undefined;
}

/** Runs one pass, from taking the state folder to publishing the outputs. */
export async function runPass(
  loaded: LoadedJob,
  options: PassOptions,
  events: Emitter,
  ownOutputs: Output[],
): Promise<Report> {
  const { state, vars, lookup } = options;
  const wish = wishOf(loaded, options);
  const named = wish.kind === 'crawl' ? state && stateFolderOf(loaded, state) : storedFolderOf(loaded, state);
  const targets = targetsOf(loaded, options, named || undefined);
  return holding(named || undefined, async (folder) => {
    const history = openHistory(loaded, folder, wish, events);
    let publication: Publication | undefined;
    let mirror: Mirror | undefined;
    let run: PassRun | undefined;
    let master: Master | undefined;
    try {
      if (options.redis !== undefined && wish.kind !== 'offline')
        master = await (await import('../cluster/master.js')).Master.connect(
          options.redis,
          folder.dir,
          (message) => events.emit('notice', message),
          options.isPatient,
        );
      if (loaded.plan.rule.mirror)
        mirror = (await import('../mirror/mirror.js')).Mirror.open(loaded, options.mirrorDir, wish.fresh);
      const begin = choosePass(loaded, history, { ...wish, isIntact: mirror?.isIntact }, events);
      const { secrets } = loaded.plan.rule;
      const { salt } = history;
      const { show, isEmpty } = new SecretTokens({ ...secrets, salt });
      const shown: Emitter = isEmpty
        ? events
        : { emit: (name, ...payload) => events.emit(name, ...mapStrings(payload, show)) };
      const setting = {
        history,
        job: loaded,
        mayRepeat: false,
        isChangesOnly: options.changes === true,
        stopper: new Stopper(options.signal),
        events: shown,
      };
      publication = await Publication.open(targets, ownOutputs, shapeOf(loaded.plan, loaded.hooks), setting);
      const pass = begin();
      if (options.watch) history.update(pass, { shape: withVersionMark(pass.info.shape) });
      publication.reshape(pass);
      const job =
        salt === secrets.salt
          ? loaded
          : compileJob(loaded.source, loaded.plugins, vars, { salt, pass: pass.info.number });
      run = new PassRun({ ...job, lookup }, pass, publication, mirror, master, setting, {
        ...options,
        onCommit: (report) => options.onCommit?.(() => mapStrings(report(), show)),
        keepResponses: wish.usesResponses || (wish.kind === 'retry' && history.hasResponses),
      });
      return mapStrings(await run.toItsEnd(), show);
    } finally {
      await master?.close();
      await publication?.close(false);
      mirror?.close(run?.isSound === true);
      history.close();
    }
  });
}

function wishOf(
  job: Job,
  { retry, offline, fresh = false, limit, keepResponses, redis, lookup }: RunOptions,
): PassWish {
  if (job.starts.length === 0)
    throw job.source.error([{ path: [], message: 'a crawl needs "start": the URL to begin at' }]);
  if (retry && (offline || fresh)) throw new UsageError('a retry can be neither offline nor fresh');
  if (!offline) requireSecrets(job);
  requireStart(job);
  if (redis !== undefined && lookup) throw new UsageError('a lookup function cannot go to the workers');
  if (!offline && redis === undefined && job.plan.renders) findBrowser();
  const usesResponses = Boolean(offline || keepResponses || job.plan.rule.keepResponses);
  return { kind: retry ? 'retry' : offline ? 'offline' : 'crawl', fresh, limit, usesResponses };
}

/** Crawl, compare, judge, publish. Stopped at any point, it can begin again and come to the same end. */
class PassRun {
  /** Whether it has ended with no change half made. */
  isSound = false;
  private unmet: string[] = [];
  private copy: CopyReport | undefined;
  private report: PassReport;

  constructor(
    private readonly job: Job,
    private readonly pass: Pass,
    private readonly publication: Publication,
    private readonly mirror: Mirror | undefined,
    private readonly master: Master | undefined,
    private readonly setting: Setting,
    private readonly options: PassOptions,
  ) {
    this.report = reportOn(pass, undefined);
  }

  async toItsEnd(): Promise<Report> {
    const { publication, pass } = this;
    const { stopper, history } = this.setting;
    const startedAt = performance.now();
    try {
      const baseline = await history.baselineOf(pass, stopper.signal);
      if (await this.crawl(baseline)) await this.conclude(baseline);
      else {
        stopper.stopIfNotYet();
        await publication.withhold(pass);
      }
      if (stopper.hasStopped) history.update(pass, { reasons: stopper.reasons });
      this.isSound = true;
    } catch (error) {
      if (isDiskError(error))
        stopper.stop(`cannot save the ${this.mirror ? 'copy or its ' : ''}state: ${(error as Error).message}`);
      else if (stopper.isCause(error)) stopper.stopIfNotYet();
      else throw error;
      await publication.close(false);
    }
    const { files, delivered, warnings } = publication;
    return {
      status: stopper.hasStopped ? 'stopped' : this.unmet.length > 0 ? 'unmet' : 'finished',
      reasons: stopper.hasStopped ? stopper.reasons : this.unmet,
      ...this.report,
      ...{ files, delivered, warnings },
      ...(this.copy && { copy: this.copy }),
      elapsedMs: Math.round(performance.now() - startedAt),
    };
  }

  private async crawl(baseline: Baseline | undefined): Promise<boolean> {
    const { job, pass, publication, options } = this;
    const { history, stopper, events } = this.setting;
    const source = pass.info.source === undefined ? undefined : history.open(pass.info.source);
    const { copy, copier } = this.mirror?.begin(job, pass, pass.info.kind === 'retry' ? source : undefined) ?? {};
    const ended = new AbortController();
    const coordinator: Coordinator = new Coordinator(job, pass, {
      baseline,
      source,
      copy,
      responses: options.keepResponses ? history.openResponses(pass) : undefined,
      signal: stopper.signal,
      events,
      createRunner: (listener, isRepeat) =>
        this.master?.runnerFor({ ...job, copier }, listener, isRepeat) ??
        new ThreadRunner({ ...job, copier }, listener, { count: job.lookup ? 0 : options.threads, isRepeat }),
      onLive: () =>
        options.editor?.(offersTo({ job, vars: options.vars, pass, history, coordinator, publication }), ended.signal),
      onStop: stopper.stop,
      onCommit: () => {
        publication.follow(pass);
        options.onCommit?.(() => reportOn(pass, undefined));
      },
    });
    const endWatch = options.ownsProcess ? reportStrayRejections((message) => coordinator.notify(message)) : undefined;
    try {
      return await coordinator.run();
    } catch (error) {
      pass.store.dropUncommitted();
      throw error;
    } finally {
      endWatch?.();
      ended.abort();
      // The workers need not wait for the outputs.

      await this.master?.close();
      this.report = reportOn(pass, undefined);
    }
  }

  private async conclude(baseline: Baseline | undefined): Promise<void> {
    const { job, pass, publication } = this;
    const { history, stopper } = this.setting;
    await pass.store.seal();
    const needsLedger =
      publication.needsLedger || ((baseline !== undefined || pass.info.strays.length > 0) && !isTrial(pass));
    const ledger = needsLedger ? await history.ledgerOf(pass, stopper.signal) : undefined;
    this.report = reportOn(pass, ledger);
    const before = baseline && { ...baseline, report: reportOn(baseline, baseline.ledger) };
    this.unmet = unmetExpectations(job.plan.rule.expect, { ...pass, report: this.report }, before);

    if (pass.info.kind !== 'offline') this.copy = await this.mirror?.conclude(this.unmet, stopper.signal);

    await (this.unmet.length > 0 ? publication.withhold(pass) : publication.publish(pass, ledger));
    const ending = { endedAt: Date.now(), totals: totalsOf(this.report) };
    if (this.unmet.length > 0 && !stopper.hasStopped)
      history.update(pass, { ...ending, status: 'unmet', reasons: this.unmet });
    else if (!stopper.hasStopped) history.finish(pass, ending);
    else if (this.unmet.length === 0) history.update(pass, { ...ending, status: 'undelivered' });
  }
}

function totalsOf({ records, pages, changes }: PassReport) {
  return { records, pages: pages.read, failed: pages.failed, changes };
}
