import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Target } from '../store/requests.js';
import type { KeptResponse, ResponseStore } from '../store/responses.js';
import { type StoredVisit, signatureOf } from '../store/visits.js';
import { notStored } from '../visit/kept-page.js';
import type { Answer, Outcome, Request } from '../visit/messages.js';
import type { Copy } from './copy.js';
import type { Pass } from './history.js';
import type { Job } from './job.js';
import { restarted } from './redirects.js';

export type Earlier = Pick<StoredVisit, 'answer'>;

/** What a pass takes from earlier ones in place of fetching: after a 304, in a retry, and offline. */
export class Recall {
  readonly isOffline: boolean;

  /** `responses`: the response store, if the pass writes to it or, being offline, reads from it. */
  constructor(
    private readonly job: Job,
    private readonly pass: Pass,
    private readonly source: Pass | undefined,
    private readonly responses: ResponseStore | undefined,
    private readonly copy: Copy | undefined,
  ) {
    this.isOffline = pass.info.kind === 'offline';
  }

  get sendsValidators(): boolean {
    const {
      kind,
      fingerprints: { asking },
    } = this.pass.info;
    return kind === 'crawl' && asking !== '' && this.source?.info.fingerprints.asking === asking;
  }

  /** What stands in for the host's answer, if the host need not be asked. */
  insteadOf(target: Target): KeptResponse | Answer | undefined {
    if (this.isOffline) {
      const kept = this.responses?.get(this.keyOf(target));
      if (kept === undefined) return notStored('the response store does not have it');
      return kept.kind !== 'file' || this.isOnDisk(kept) ? kept : notStored('its file is no longer there');
    }
    if (this.pass.info.kind !== 'retry') return undefined;
    const answer = this.visitOf(target)?.answer();
    if (answer === undefined || (answer.kind === 'file' && !this.isOnDisk(answer))) return undefined;
    if (answer.isCopied && !this.copy?.has(target)) return undefined;
    this.responses?.touch(this.keyOf(target));
    return answer;
  }

  /** Makes the request conditional if it can be, and then gives the answer that a 304 would confirm. */
  prepare(request: Request, target: Target, isStart: boolean): Earlier | undefined {
    const { copy } = this;
    const confirm = () => this.confirmable(request, target);
    return copy ? copy.prepare(request, target, isStart, confirm) : confirm();
  }

  private confirmable(request: Request, target: Target): Earlier | undefined {
    const { responses } = this;
    if (responses) request.keeps = true;
    const visit = this.sendsValidators ? this.visitOf(target) : undefined;
    if (visit?.validators === undefined || responses?.has(this.keyOf(target), visit.validators) === false)
      return undefined;
    if (target.file && !this.isOnDisk(visit.answer() as Answer & { kind: 'file' })) return undefined;
    request.validators = visit.validators;
    return visit;
  }

  /** Puts a response into the response store, unless it shows only passing trouble. */
  keep(target: Target, outcome: Outcome | { kind: 'forbidden' }): void {
    const { responses } = this;
    if (responses === undefined || this.isOffline || outcome.kind === 'blocked' || outcome.kind === 'expired') return;
    const key = this.keyOf(target);
    const { id: _id, cookies: _cookies, copy: _copy, kept, validators, ...ending } = outcome as Outcome;
    const isPassing = outcome.kind === 'failed' && outcome.failure.status !== 404 && outcome.failure.status !== 410;
    if (kept) responses.put(key, kept, validators);
    else if (isPassing || outcome.kind === 'unchanged') responses.touch(key);
    else responses.put(key, ending as KeptResponse, validators);
  }

  /** Comes before the pass's own commit, so that no page is done and yet not stored or copied. */
  commit(): void {
    this.responses?.commit();
    this.copy?.commit();
  }

  private visitOf(target: Target): StoredVisit | undefined {
    if (this.source === undefined) return undefined;
    const { queries, visits } = this.source.store;
    const signature = signatureOf(target);
    for (const asked of target.asked ? [target, restarted(target)] : [target]) {
      const request = queries.byKey(this.job.identity.requestKey(asked));
      // One that failed is asked again from its first address, since a redirect may hold only for a while.
      if (request === undefined || request.fate === 'failed' || request.fate === 'missing') continue;
      const visit = visits.chain(request.visit).find((one) => one.signature === signature);
      if (visit) return visit;
    }
    return undefined;
  }

  /** A page is the same whatever type reads it, which may be just what was corrected. */
  private keyOf(target: Target): string {
    const { identity } = this.job;
    if (target.file || target.purpose === 'asset' || target.purpose === 'copy') return identity.requestKey(target);
    return identity.resourceKey(target) + (target.purpose === 'sitemap' ? ' for sitemap' : '');
  }

  private isOnDisk({ path, bytes }: { path: string | null; bytes: number }): boolean {
    return path === null || statSync(join(this.job.plan.rule.folder, path), { throwIfNoEntry: false })?.size === bytes;
  }
}
