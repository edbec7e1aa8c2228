import type { RequestTable, StoredRequest, Target } from '../store/requests.js';
import type { Cookies } from './cookies.js';
import type { Frontier } from './frontier.js';
import type { Job } from './job.js';
import type { Verdict } from './judge.js';

/** What becomes of a request that was redirected. */
export type Turn =
  | { kind: 'goes on' }
  | { kind: 'repeat'; owner: number }
  | { kind: 'refused'; verdict: Exclude<Verdict, { key: string }> };

/** A redirected request stays one request, and claims each address on its way, so that no page is read twice. */
export class Redirector {
  constructor(
    private readonly job: Job,
    private readonly table: RequestTable,
    private readonly frontier: Frontier,
    private readonly cookies: Cookies,
  ) {}

  turn(request: StoredRequest, target: Target, status: number): Turn {
    const verdict = this.frontier.judgeRedirect(request, target);
    if (!('key' in verdict)) return { kind: 'refused', verdict };
    const { blocked, login } = this.job.plan;
    // Many requests may pass through one ban page, login page or cookie gate, and each must come out again.
    const mayBeGate =
      (blocked ?? login) !== undefined || (status !== 301 && status !== 308 && this.cookies.hasAnyFor(target.url));
    const owner = mayBeGate ? this.readerOf(verdict.key) : this.ownerAfterClaim(verdict.key, request.id);
    return owner === undefined || owner === request.id ? { kind: 'goes on' } : { kind: 'repeat', owner };
  }

  /** For a redirected request whose response is in: the other request that has this address, if there is one. */
  rivalOf({ id, target }: StoredRequest): number | undefined {
    if (target.hops === undefined) return undefined;
    const key = this.job.identity.requestKey(target);
    const owner = this.ownerAfterClaim(key, id);
    if (owner === id) return undefined;
    // One that was only passing through, or that failed, has not made this one needless.
    const place = this.table.placeOf(owner);
    if (place && this.job.identity.requestKey(place.target) === key) return owner;
    this.table.reclaim(key, id);
    return undefined;
  }

  private readerOf(key: string): number | undefined {
    const owner = this.table.ownerOf(key);
    const place = owner === undefined ? undefined : this.table.placeOf(owner);
    return place?.isRead && this.job.identity.requestKey(place.target) === key ? owner : undefined;
  }

  /** Two pages that redirect to each other must not each be dropped as a repeat of the other. */
  private ownerAfterClaim(key: string, id: number): number {
    if (this.table.claim(key, id)) return id;
    let owner = this.table.ownerOf(key) as number;
    for (let next = this.table.repeatOf(owner); next !== undefined; next = this.table.repeatOf(owner)) owner = next;
    return owner;
  }
}
