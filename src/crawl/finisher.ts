import type { Fields, Flaw } from '../extract/context.js';
import type { FileOrder } from '../extract/file-tokens.js';
import type { PageRecord } from '../extract/harvester.js';
import { unpackRows } from '../extract/packed-fields.js';
import type { PageType } from '../extract/page-type.js';
import { typeNamed } from '../extract/plan.js';
import type { PageError } from '../page/page-error.js';
import { mapStrings } from '../rule/secrets.js';
import type { Draft } from '../store/parts.js';
import type { Store } from '../store/store.js';
import type { Hooks } from '../visit/plugins/hooks.js';
import type { PluginResponse } from '../visit/plugins/types.js';
import { portableRecord } from '../visit/portable.js';
import { Assembly } from './assembly.js';
import { contentHash, digest } from './content.js';
import type { Doubts } from './doubts.js';
import type { Job } from './job.js';
import type { Recorder } from './recorder.js';
import { restarted } from './redirects.js';
import type { Control } from './session.js';
import { countFailure, countFlaw, type Tally } from './tally.js';

/** How many records may be with the plugins at once. */
const MOST_WITH_PLUGINS = 16;

/** Turns drafts that have all their parts into records. A draft leaves the store in the transaction that adds its record. */
export class Finisher {
  /** Ready drafts that wait for their turn with the plugins. */
  private readonly queue: number[] = [];
  private withPlugins = 0;
  private isLastCall = false;
  private readonly hooks: Hooks | undefined;

  constructor(
    private readonly job: Job,
    private readonly store: Store,
    private readonly recorder: Recorder,
    private readonly doubts: Doubts,
    private readonly tally: Tally,
    private readonly control: Control,
  ) {
    this.hooks = job.hooks?.has('processRecord') ? job.hooks : undefined;
  }

  get busyWith(): number {
    return this.queue.length + this.withPlugins;
  }

  finish(id: number, draft?: Draft): void {
    if (this.hooks === undefined) {
      this.assemble(id, draft);
      return;
    }
    this.store.parts.setWaits(id, 0);
    this.queue.push(id);
    this.feedPlugins();
  }

  /** Once no request is left: the drafts that were held back, or that a kill caught with the plugins. */
  finishTheRest(): void {
    if (this.isLastCall) return;
    this.isLastCall = true;
    for (const id of this.store.parts.readyDrafts()) this.finish(id);
  }

  private feedPlugins(): void {
    while (this.withPlugins < MOST_WITH_PLUGINS && this.queue.length > 0) this.assemble(this.queue.shift() as number);
  }

  private assemble(id: number, draft = this.store.parts.draft(id)): void {
    const { job, store, hooks } = this;
    const { self, row, request } = draft.origin;
    const requestOf = (file: FileOrder) =>
      store.requests.ownerOf(job.identity.requestKey({ url: file.url, purpose: 'download', file }));
    const assembly = new Assembly(job.plan, store.parts, requestOf);
    const made = assembly.record(draft, self === undefined ? undefined : store.requests.ownerOf(self));
    if (made === null) this.tally.blankRows++;
    const mayUpdate = assembly.lacksOnlyMissingPages;
    if (made === null) this.noteNoRecord(draft, false);
    if (made === null || 'cause' in made) this.settle(id, draft, made);
    // The first record with a key is kept, and a whole one may yet come.
    else if (assembly.isIncomplete && made.type.key && !this.isLastCall) store.parts.setWaits(id, 0);
    else if (hooks === undefined) this.settle(id, draft, { type: made.type, fields: made.fields, row }, mayUpdate);
    else {
      this.withPlugins++;
      const processed = hooks.processRecord({ ...made, row }, store.parts.responseOf<PluginResponse>(request));
      this.control.after(
        processed.catch((error: PageError) => error),
        (result) => this.receive(id, draft, result, mayUpdate),
      );
    }
  }

  private receive(id: number, draft: Draft, result: PageRecord | PageError | null, mayUpdate: boolean): void {
    const { hide } = this.job.vault;
    this.withPlugins--;
    if (result === null) this.tally.droppedByPlugins++;
    if (result instanceof Error)
      countFailure(this.tally, { cause: result.code, message: hide(result.message) }, draft.origin.url);
    const isRecord = result !== null && !(result instanceof Error);
    this.settle(id, draft, isRecord ? { ...result, fields: mapStrings(result.fields, hide) } : null, mayUpdate);
    this.feedPlugins();
  }

  private settle(id: number, draft: Draft, made: PageRecord | Flaw | null, mayUpdate = false): void {
    const record = made === null || 'cause' in made ? made : portableRecord(made);
    if (record !== null && 'cause' in record) {
      countFlaw(this.tally, record, this.urlFor(draft, record.field));
      this.noteNoRecord(draft, true);
    } else if (record !== null) {
      const alias = this.aliasOf(draft);
      const ignored = this.job.plan.rule.changes?.ignore ?? [];
      this.recorder.add(record, {
        page: draft.origin.page,
        alias,
        version: draft.origin.version,
        urlFor: (field) => this.urlFor(draft, field),
        // Rows that read alike, such as those that are only a link, differ in where they lead.
        rowHash: () => digest(contentHash(unpackRows(draft.body)[0] as Fields, ignored) + alias),
        isIncomplete: (made as PageRecord).fields._incomplete === true,
        mayUpdate,
      });
    }
    this.store.parts.removeDraft(id);
  }

  private isRow({ outline }: Draft): boolean {
    return this.recorder.isRowOfMany(outline.rows?.[0]?.type as string);
  }

  private aliasOf(draft: Draft): string | null {
    if (!this.isRow(draft)) return draft.origin.alias;
    const id = draft.outline.rows?.[0]?.merges.flat().find((request) => request > 0);
    return id === undefined ? null : this.job.identity.resourceKey(restarted(this.store.queries.byId(id).target));
  }

  private noteNoRecord(draft: Draft, isRejected: boolean): void {
    const page = this.isRow(draft) ? this.aliasOf(draft) : draft.origin.page;
    if (page !== null) this.doubts.noteNoRecord(page, draft.origin.request, isRejected);
  }

  /** The merged page that should have given a field, or else the record's own. */
  private urlFor({ outline, origin }: Draft, field: string): string {
    const { plan } = this.job;
    const [row] = outline.rows ?? [];
    const gives = (type: PageType) => type.columns.some(({ name }) => name === field);
    const index = typeNamed(plan, row?.type).merge.findLastIndex(({ as }) => gives(typeNamed(plan, as)));
    const id = row?.merges[index]?.find((request) => request > 0);
    return id === undefined ? origin.url : this.store.queries.byId(id).target.url;
  }
}
