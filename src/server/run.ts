import type { Progress } from '../crawl/events.js';
import type { PassReport } from '../crawl/report.js';
import type { Vars } from '../rule/schema.js';
import type { RecordsFile, RuleInForce, RunEvent } from './desks/running.js';

/** `paused` is a person's doing, and `interrupted` a ban's or an output's. Both can be resumed. */
export const RUN_STATUSES = [
  'queued',
  'running',
  'paused',
  'interrupted',
  'stopped',
  'finished',
  'unmet',
  'failed',
] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

export interface RunWish {
  limit?: number | undefined;
  fresh?: boolean | undefined;
  retry?: boolean | undefined;
  vars?: Vars | undefined;
}

export interface Run {
  id: number;
  rule: string;
  version: number;
  trigger: 'manual' | 'schedule';
  wish: RunWish;
  status: RunStatus;
  /** Why it is not `finished`. */
  reasons: string[];
  notices: string[];
  startedAt: string;
  endedAt?: string | undefined;
  /** Without its pauses. */
  elapsedMs: number;
  progress: Progress;
  /** How many pages had been read at some moments of `elapsedMs`. */
  timeline: [ms: number, pages: number][];
  report?: PassReport;
  file?: RecordsFile;
  /** Absent until its pass has begun. */
  inForce?: RuleInForce;
  /** The versions that it has gone by, under the `_rule_version` of their records. */
  versions: Record<string, number>;
}

const MOST = { notices: 50, moments: 120 };
const LEAST_GAP_MS = 200;

export const isActive = ({ status }: Run) => status === 'queued' || status === 'running';
export const isResumable = ({ status }: Run) => status === 'paused' || status === 'interrupted';

export function newRun(facts: Pick<Run, 'rule' | 'version' | 'trigger' | 'wish'>): Omit<Run, 'id'> {
  const progress = { pages: 0, failed: 0, records: 0, queued: 0, pagesPerSecond: 0, secondsLeft: null };
  const startedAt = new Date().toISOString();
  return {
    ...facts,
    status: 'queued',
    reasons: [],
    notices: [],
    versions: {},
    startedAt,
    elapsedMs: 0,
    progress,
    timeline: [[0, 0]],
  };
}

export function absorb(run: Run, event: RunEvent): void {
  if ('file' in event) run.file = event.file;
  else if ('inForce' in event) {
    const { version, hash } = event.inForce;
    Object.assign(run, { inForce: event.inForce, version, versions: { [hash]: version, ...run.versions } });
  } else if ('report' in event) run.report = event.report;
  else if ('notice' in event)
    run.notices = [...run.notices.filter((notice) => notice !== event.notice), event.notice].slice(-MOST.notices);
  else {
    run.progress = event.progress;
    if (run.elapsedMs - (run.timeline.at(-1)?.[0] ?? 0) >= Math.max(LEAST_GAP_MS, run.elapsedMs / MOST.moments))
      noteMoment(run);
  }
}

/** The older moments are thinned out, so a run of a week takes no more room than one of a minute. */
export function noteMoment(run: Run): void {
  if (run.timeline.length >= MOST.moments) run.timeline = run.timeline.filter((_moment, index) => index % 2 === 0);
  run.timeline.push([run.elapsedMs, run.progress.pages]);
}
