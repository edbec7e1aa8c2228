import { existsSync } from 'node:fs';
import type { RecordShape } from '../extract/shape.js';
import type { Catalog } from '../store/catalog.js';
import type { StateFolder } from '../store/folder.js';
import { Ledger } from '../store/ledger.js';
import { ResponseStore } from '../store/responses.js';
import { Store } from '../store/store.js';
import type { Fingerprints } from './fingerprints.js';
import { type Changes, review } from './review.js';

/** `retry` fetches only what failed in the pass before; `offline` fetches nothing. */
export type PassKind = 'crawl' | 'retry' | 'offline';

/** `undelivered`: crawled, and as expected, but an output has yet to take it. `abandoned`: a new pass began before its end. */
export type PassStatus = 'unfinished' | 'undelivered' | 'finished' | 'unmet' | 'abandoned';

/** What the catalog says of a pass. Times are milliseconds since 1970. */
export interface PassInfo {
  number: number;
  kind: PassKind;
  status: PassStatus;
  /** Why it is not `finished`. */
  reasons: string[];
  startedAt: number;
  endedAt?: number;
  limit: number | undefined;
  /** The last good pass when it began, which it is compared with. */
  baseline: number | undefined;
  /** The pass whose answers it may use. */
  source: number | undefined;
  /** Whether a database or a webhook may have some of its records. */
  isSent?: boolean;
  /** Whether its scope or page types were edited as it ran, so that it has seen the whole site by neither. */
  isEdited?: boolean;
  /** The passes since the baseline that were sent, though none became the last good one. */
  strays: number[];
  fingerprints: Fingerprints;
  ruleVersion: string;
  shape: RecordShape;
  /** The fields whose changes do not count. */
  ignored: string[];
  totals?: { records: number; pages: number; failed: number; changes: Changes | undefined };
}

export interface Pass {
  info: PassInfo;
  store: Store;
}

export const isOpen = ({ status }: PassInfo) => status === 'unfinished' || status === 'undelivered';

/** A pass that `--limit` has cut short says nothing of the site, so no later one is compared with it. */
export const isTrial = ({ info: { limit }, store }: Pass) => limit !== undefined && store.records.count >= limit;

/** The passes in a state folder. Those that are opened stay so until `close`. */
export class History {
  readonly catalog: Catalog<PassInfo>;
  private readonly passes = new Map<number, Pass>();
  private readonly ledgers = new Map<number, Ledger>();
  private responses: ResponseStore | undefined;

  /** `isThorough`: look for damage in each file that is opened. */
  constructor(
    readonly folder: StateFolder,
    newSalt: string,
    private readonly isThorough: boolean,
  ) {
    this.catalog = folder.openCatalog(newSalt);
  }

  /** Stored requests hold tokens that are made with it. */
  get salt(): string {
    return this.catalog.facts.get('salt') as string;
  }

  get latest(): PassInfo | undefined {
    return this.catalog.latest(1)[0];
  }

  get lastGood(): PassInfo | undefined {
    return this.catalog.get(this.catalog.facts.get('lastGood'));
  }

  /** How far each target has come with a pass that not all of them have yet. */
  get deliveryProgress(): Record<string, number> {
    return this.catalog.facts.get('progress') ?? {};
  }

  noteProgress(progress: Record<string, number>): void {
    this.catalog.facts.set('progress', { ...this.deliveryProgress, ...progress });
  }

  open(number: number): Pass {
    let pass = this.passes.get(number);
    if (pass === undefined) {
      const info = this.catalog.get(number) as PassInfo;
      pass = { info, store: Store.open(this.folder.passDir(number), this.isThorough) };
      this.passes.set(number, pass);
    }
    return pass;
  }

  /** The folder is made before the catalog names it, so a pass that the catalog names is there. */
  begin(info: PassInfo): Pass {
    const { catalog, latest } = this;
    const pass = { info, store: Store.create(this.folder.passDir(info.number)) };
    this.passes.set(info.number, pass);
    catalog.atOnce(() => {
      if (latest && isOpen(latest)) catalog.put({ ...latest, status: 'abandoned' });
      catalog.put(info);
      catalog.forgetOld(info.number, neededBy(info));
    });
    this.keepOnly(neededBy(info));
    return pass;
  }

  update({ info }: Pass, changes: Partial<PassInfo>): void {
    this.catalog.put(Object.assign(info, changes));
  }

  /** Comes after the outputs have the pass: killed any earlier, the same command writes them again with no fetching. */
  finish(pass: Pass, changes: Partial<PassInfo>): void {
    const isGood = !isTrial(pass);
    this.catalog.atOnce(() => {
      this.update(pass, { ...changes, status: 'finished', reasons: [] });
      this.catalog.facts.set('progress', {});
      if (isGood) this.catalog.facts.set('lastGood', pass.info.number);
      if (isGood && pass.info.kind !== 'offline') this.catalog.facts.set('lastFetched', pass.info.number);
    });
    if (!isGood) return;
    if (pass.info.kind !== 'offline') this.responses?.prune();
    this.keepOnly([pass.info.number]);
  }

  /** Undefined if it has not been made. */
  ledgerSoFar({ info, store }: Pass): Ledger | undefined {
    // One that had a pass to compare with cannot be made again once that has been removed.
    const mustExist = (info.baseline !== undefined || info.strays.length > 0) && info.number === this.lastGood?.number;
    if (!this.ledgers.has(info.number) && (mustExist || Ledger.exists(store)))
      this.ledgers.set(info.number, Ledger.open(store, this.isThorough));
    return this.ledgers.get(info.number);
  }

  /** A first pass that goes only to files has no need of one, so it is made when it is asked for. */
  async ledgerOf(pass: Pass, signal: AbortSignal): Promise<Ledger> {
    let ledger = this.ledgerSoFar(pass);
    if (ledger === undefined) {
      const baseline = await this.baselineOf(pass, signal);
      const strays = isTrial(pass)
        ? []
        : pass.info.strays.flatMap((number) => this.ledgerSoFar(this.open(number)) ?? []);
      ledger = await Ledger.create(pass.store, (empty) =>
        review(pass, empty, { baseline, strays }, isTrial(pass), signal),
      );
      this.ledgers.set(pass.info.number, ledger);
    }
    return ledger;
  }

  async baselineOf({ info }: Pass, signal: AbortSignal): Promise<Baseline | undefined> {
    const pass = info.baseline === undefined ? undefined : this.open(info.baseline);
    return pass && { ...pass, ledger: await this.ledgerOf(pass, signal) };
  }

  /** Whether the response store is no older than the last good pass. */
  get hasResponses(): boolean {
    return (
      existsSync(this.folder.responsesPath) && (this.catalog.facts.get<number>('lastKept') ?? 0) >= this.lastFetched
    );
  }

  /** The last good pass that was not offline. */
  private get lastFetched(): number {
    return this.catalog.facts.get('lastFetched') ?? 0;
  }

  openResponses({ info: { number, kind } }: Pass): ResponseStore {
    if (kind !== 'offline') this.catalog.facts.set('lastKept', number);
    this.responses = new ResponseStore(this.folder.responsesPath, number, this.lastFetched);
    return this.responses;
  }

  close(): void {
    for (const number of this.passes.keys()) this.closePass(number);
    this.responses?.close();
    this.catalog.close();
  }

  private keepOnly(needed: number[]): void {
    for (const number of this.passes.keys()) if (!needed.includes(number)) this.closePass(number);
    this.folder.removePassesBut(needed);
  }

  private closePass(number: number): void {
    for (const opened of [this.ledgers.get(number), this.passes.get(number)?.store]) opened?.close();
    this.ledgers.delete(number);
    this.passes.delete(number);
  }
}

export interface Baseline extends Pass {
  ledger: Ledger;
}

function neededBy({ number, baseline, source, strays }: PassInfo): number[] {
  return [number, baseline, source, ...strays].filter((needed) => needed !== undefined);
}
