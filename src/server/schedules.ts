import { Cron } from 'croner';
import { UsageError } from '../rule/errors.js';
import type { WorkbenchStore } from '../store/workbench.js';
import { isActive, type Run } from './run.js';
import type { Runs } from './runs.js';

export interface Schedule {
  cron: string;
  /** An IANA name. */
  zone: string;
  /** Null once the pattern has no more times. */
  nextAt: string | null;
  /** The last time that it was due and started nothing, if it has started nothing since. */
  skipped?: { at: string; reason: string };
}

/** The clock is read, not counted on: a machine may sleep, or have its time set. */
const TICK_MS = 250;

function nextAfter({ cron, zone }: Pick<Schedule, 'cron' | 'zone'>, now: Date): string | null {
  return new Cron(cron, { timezone: zone }).nextRun(now)?.toISOString() ?? null;
}

/** The next time is stored, so the times that pass while the server is down give one run when it is back. */
export class Schedules {
  private readonly all: Map<string, Schedule>;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly store: WorkbenchStore<Run, Schedule>,
    private readonly runs: Runs,
    private readonly onFault: (error: unknown) => void,
  ) {
    this.all = new Map(store.schedules());
  }

  open(): void {
    this.timer = setInterval(() => this.tick(), TICK_MS);
  }

  of(rule: string): Schedule | undefined {
    return this.all.get(rule);
  }

  set(rule: string, cron: string, zone = new Intl.DateTimeFormat().resolvedOptions().timeZone): Schedule {
    const attempt = <T>(work: () => T, complain: (cause: string) => string) => {
      try {
        return work();
      } catch (error) {
        throw new UsageError(complain((error as Error).message.replace(/^CronPattern: /, '')));
      }
    };
    attempt(
      () => new Intl.DateTimeFormat('en', { timeZone: zone }),
      () => `"${zone}" is not a time zone, such as Asia/Shanghai`,
    );
    const nextAt = attempt(
      () => nextAfter({ cron, zone }, new Date()),
      (cause) => `"${cron}" is not a cron pattern, such as "0 3 * * *": ${cause}`,
    );
    if (nextAt === null) throw new UsageError(`"${cron}" never comes`);
    return this.put(rule, { cron, zone, nextAt });
  }

  remove(rule: string): void {
    this.store.removeSchedule(rule);
    this.all.delete(rule);
  }

  close(): void {
    clearInterval(this.timer);
  }

  private put(rule: string, schedule: Schedule): Schedule {
    this.all.set(rule, schedule);
    this.store.putSchedule(rule, schedule);
    return schedule;
  }

  private tick(): void {
    const now = new Date();
    for (const [rule, { cron, zone, nextAt }] of this.all) {
      if (nextAt === null || Date.parse(nextAt) > now.getTime()) continue;
      try {
        const reason = this.fire(rule);
        const skipped = reason === undefined ? {} : { skipped: { at: nextAt, reason } };
        this.put(rule, { cron, zone, nextAt: nextAfter({ cron, zone }, now), ...skipped });
      } catch (error) {
        this.onFault(error);
      }
    }
  }

  /** Gives the reason if it starts nothing. */
  private fire(rule: string): string | undefined {
    const [last] = this.runs.list(rule);
    if (last && (isActive(last) || last.status === 'paused')) return `run ${last.id} was still ${last.status}`;
    try {
      if (last?.status === 'interrupted') this.runs.resume(last.id);
      else this.runs.start(rule, {}, 'schedule');
      return undefined;
    } catch (error) {
      return (error as Error).message;
    }
  }
}
