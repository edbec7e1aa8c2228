import type { ClusterStatus } from './cluster.js';
import { RUN_STATUSES, type Run } from './run.js';

type Sample = [labels: Record<string, string>, value: number];

/** In Prometheus's text format.  */
export class Metrics {
  pagesExtracted = 0;
  private readonly replies = new Map<number, number>();

  countReply(status: number): void {
    this.replies.set(status, (this.replies.get(status) ?? 0) + 1);
  }

  /** `runs` are newest first. */
  render(runs: Run[], { redis, isConnected, workers }: ClusterStatus): string {
    const byWorker = (key: 'pages' | 'pagesPerSecond' | 'inFlight' | 'capacity') =>
      workers.map((worker): Sample => [{ worker: worker.name, id: worker.id }, Number(worker[key])]);
    const latestOf = (some: Run[]) => [...new Map(some.toReversed().map((run) => [run.rule, run])).values()];
    const byRule = (value: (run: Run) => number, some = runs) =>
      latestOf(some).map((run): Sample => [{ rule: run.rule }, value(run)]);
    const finished = runs.filter(({ status }) => status === 'finished');
    return [
      family(
        'windrow_http_requests_total',
        'Replies, by status.',
        Array.from(this.replies, ([code, count]) => [{ code: String(code) }, count]),
      ),
      family('windrow_extracted_pages_total', 'Pages read by /api/extract.', [[{}, this.pagesExtracted]]),
      family(
        'windrow_runs',
        'Kept runs, by status.',
        RUN_STATUSES.map((status) => [{ status }, runs.filter((run) => run.status === status).length]),
      ),
      family(
        'windrow_run_pages',
        "Pages of each rule's latest run.",
        byRule(({ progress }) => progress.pages),
      ),
      family(
        'windrow_run_failed_pages',
        'Of those, the ones that failed for good.',
        byRule(({ progress }) => progress.failed),
      ),
      family(
        'windrow_run_records',
        "Records of each rule's latest run.",
        byRule(({ progress }) => progress.records),
      ),
      family(
        'windrow_run_queued_requests',
        'Requests that are queued or in flight.',
        byRule(({ progress }) => progress.queued),
      ),
      family(
        'windrow_run_pages_per_second',
        'Over the last ten seconds.',
        byRule(({ progress }) => progress.pagesPerSecond),
      ),
      family(
        'windrow_last_success_timestamp_seconds',
        "The end of each rule's last finished run.",
        byRule(({ endedAt = '' }) => Date.parse(endedAt) / 1000, finished),
      ),
      ...(redis === undefined
        ? []
        : [
            family('windrow_redis_up', 'Whether Redis answers.', [[{}, Number(isConnected)]]),
            family('windrow_workers', 'Workers that have been heard lately.', [[{}, workers.length]]),
            family('windrow_worker_pages_total', 'Requests that each has ended.', byWorker('pages')),
            family('windrow_worker_pages_per_second', 'Over the last ten seconds.', byWorker('pagesPerSecond')),
            family('windrow_worker_requests_in_flight', 'Over all its jobs.', byWorker('inFlight')),
            family('windrow_worker_capacity', 'The requests that it takes at a time.', byWorker('capacity')),
          ]),
      family('process_resident_memory_bytes', 'Resident memory.', [[{}, process.memoryUsage.rss()]]),
    ].join('');
  }
}

function family(name: string, help: string, samples: Sample[]): string {
  const lines = samples.map(([labels, value]) => {
    const pairs = Object.entries(labels).map(
      ([label, text]) => `${label}=${JSON.stringify(text.replace(/\p{Cc}/gu, ' '))}`,
    );
    return `${name}${pairs.length > 0 ? `{${pairs.join(',')}}` : ''} ${value}\n`;
  });
  return `# HELP ${name} ${help}\n# TYPE ${name} ${name.endsWith('_total') ? 'counter' : 'gauge'}\n${lines.join('')}`;
}
