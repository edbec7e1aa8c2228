import { rmSync } from 'node:fs';
import { StateFolder } from '../store/folder.js';
import { WorkbenchStore } from '../store/workbench.js';
import type { Cluster, ClusterStatus } from './cluster.js';
import type { DataFolder } from './data-folder.js';
import { Desk } from './desk.js';
import { Metrics } from './metrics.js';
import { Rules } from './rules.js';
import type { Run } from './run.js';
import { Runs, type RunsSettings } from './runs.js';
import { type Schedule, Schedules } from './schedules.js';

export interface ServiceSettings extends Omit<RunsSettings, 'dir'> {
  hasBuiltinEngines: boolean;
}

const WATCH_EVERY_MS = 300;

/** All that the API works with. It holds the data folder for this process alone. */
export class Services {
  readonly rules: Rules;
  readonly runs: Runs;
  readonly schedules: Schedules;
  readonly metrics = new Metrics();
  readonly editing: Desk<'editing'>;
  readonly reading: Desk<'reading'>;
  readonly searching: Desk<'searching'>;
  private readonly extracting: Desk<'extracting'>;
  private readonly lock: StateFolder;
  private watch: NodeJS.Timeout | undefined;
  private noted = -1;
  private readonly store: WorkbenchStore<Run, Schedule>;
  /** What the extracting desk's thread has been told of the rules. */
  private taught: { thread: object; revision: number; done: Promise<void> } | undefined;

  constructor(
    readonly folder: DataFolder,
    readonly settings: ServiceSettings,
    private readonly cluster: Cluster | undefined,
  ) {
    this.lock = new StateFolder(folder.dir);
    this.lock.lock(`another server is using ${folder.dir}; give this one its own --data`);
    try {
      rmSync(folder.exports, { recursive: true, force: true });
      folder.create();
      this.store = new WorkbenchStore(folder.database);
    } catch (error) {
      this.lock.release();
      throw error;
    }
    const forDesks = { dir: folder.dir, mayReachPrivate: settings.mayReachPrivate };
    this.rules = new Rules(folder, this.store);
    this.runs = new Runs(folder, this.store, this.rules, { ...settings, ...forDesks });
    this.schedules = new Schedules(this.store, this.runs, settings.onFault);
    this.editing = new Desk('editing', forDesks);
    this.reading = new Desk('reading', forDesks);
    this.searching = new Desk('searching', forDesks);
    this.extracting = new Desk('extracting', forDesks);
  }

  open(): void {
    this.runs.open();
    this.schedules.open();
    this.editing.open();
    this.watch = setInterval(() => {
      try {
        this.noteRules();
      } catch (error) {
        this.settings.onFault(error);
      }
    }, WATCH_EVERY_MS);
    this.noteRules();
  }

  get clusterStatus(): ClusterStatus {
    return this.cluster?.status ?? { isConnected: false, workers: [] };
  }

  /** Passes any change to the rules on to running crawls, and to the programs that follow them. */
  noteRules(): void {
    this.rules.look();
    if (this.noted === this.rules.revision) return;
    this.noted = this.rules.revision;
    this.runs.offerEdits();
    this.cluster?.announceRules();
  }

  /** The desk, once it has the rules as they are now. */
  async extractor(): Promise<Desk<'extracting'>> {
    const { rules, extracting } = this;
    const [saved, thread] = [rules.list(), extracting.open()];
    if (this.taught?.thread !== thread || this.taught.revision !== rules.revision) {
      const sent = saved.map(({ name, text }) => rules.sent(name, text));
      const done = Promise.allSettled([this.taught?.done]).then(() => extracting.call('learn', sent));
      this.taught = { thread, revision: rules.revision, done };
      done.catch(() => {
        this.taught = undefined;
      });
    }
    await this.taught.done;
    return extracting;
  }

  async close(): Promise<void> {
    this.schedules.close();
    clearInterval(this.watch);
    this.cluster?.close();
    await Promise.all(
      [this.runs, this.editing, this.reading, this.searching, this.extracting].map((one) => one.close()),
    );
    this.store.close();
    this.lock.release();
  }
}
