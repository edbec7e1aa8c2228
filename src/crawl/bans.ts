import type { Emitter } from './events.js';
import type { Host } from './host.js';
import type { Job } from './job.js';

/** Leaves a host alone after a ban, and gives it up for this run after too many in a row. Its queue is kept. */
export class Bans {
  private readonly shelved = new Map<Host, string>();

  constructor(
    private readonly job: Job,
    private readonly events: Emitter,
  ) {}

  /** The requests that wait for hosts that were given up. */
  get heldBack(): number {
    let count = 0;
    for (const host of this.shelved.keys()) count += host.waiting;
    return count;
  }

  get reasons(): string[] {
    return [...this.shelved.values()];
  }

  note(host: Host, url: string, sentAt: number, now: number): void {
    const { limit, pause } = this.job.plan.rule.http.blocked ?? { limit: Number.POSITIVE_INFINITY, pause: 0 };
    // The requests that were on their way when a ban came meet the same ban.
    if (sentAt < host.bans.at) return;
    host.bans.at = now;
    host.isShelved = ++host.bans.count >= limit;
    if (host.isShelved) {
      const times = limit === 1 ? 'once' : `${limit} times in a row`;
      this.shelved.set(host, `${host.name} blocked the crawl ${times} (http.blocked), last at ${url}`);
      return;
    }
    host.pauseUntil(now + pause);
    this.events.emit('notice', `${host.name} has blocked the crawl; it is left alone for ${pause / 1000}s.`);
  }

  noteWelcome(host: Host, sentAt: number): void {
    if (sentAt > host.bans.at) host.bans.count = 0;
  }
}
