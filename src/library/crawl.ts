import { EventEmitter } from 'node:events';
import type { CrawlEvents } from '../crawl/events.js';
import type { Report } from '../crawl/report.js';
import { type Output, parseLines } from '../output/output.js';
import type { Json } from '../page/json.js';
import { UsageError } from '../rule/errors.js';
import type { CrawlRecord } from './extraction.js';
import { watching } from './live.js';
import { loadJob, notesOn, type RuleReference } from './load-job.js';
import { type RunOptions, runPass } from './pass.js';

/** A pass over a site. It starts when its records are iterated, or when `finish` is called. */
export class Crawl<Fields = Record<string, Json>> extends EventEmitter<CrawlEvents> {
  private report: Promise<Report> | undefined;
  private readonly abandoned = new AbortController();

  constructor(
    private readonly rule: RuleReference,
    private readonly options: RunOptions,
  ) {
    super();
  }

  /** Runs the pass to its end, or waits for the one that is being iterated. */
  finish(): Promise<Report> {
    this.report ??= this.start([]);
    return this.report;
  }

  /** The records, as they are committed. Leaving the loop stops the crawl; so does the signal, which then throws. */
  async *[Symbol.asyncIterator](): AsyncGenerator<CrawlRecord<Fields>, void> {
    if (this.report) throw new UsageError('a crawl can be iterated once, and only before finish() is called');
    const batches = new TransformStream<CrawlRecord<Fields>[], CrawlRecord<Fields>[]>();
    const writer = batches.writable.getWriter();
    const toLoop: Output = {
      name: 'the loop over the records',
      // A batch counts as output only when the loop has come back for more, which the empty one shows.
      // This fails only once the loop has been left, which stops the crawl.
      write: (lines) =>
        writer
          .write(parseLines(lines))
          .then(() => writer.write([]))
          .catch(() => Promise.reject(new Error('it has been left'))),
      close: async () => undefined,
    };
    const report = this.start([toLoop]);
    this.report = report;
    // The writer cannot be closed once the loop has left, and then need not be.
    const endLoop = () => writer.close().catch(() => {});
    report.then(endLoop, endLoop);

    const { signal } = this.options;
    try {
      for await (const batch of batches.readable) {
        for (const record of batch) {
          signal?.throwIfAborted();
          yield record;
        }
      }
    } finally {
      this.abandoned.abort();
      await report;
    }
    const { status, reasons } = await report;
    if (status !== 'stopped') return;
    signal?.throwIfAborted();
    throw new Error(`the crawl stopped early: ${reasons.join('; ')}`);
  }

  private async start(ownOutputs: Output[]): Promise<Report> {
    const { vars, signal, limit, threads } = this.options;
    if (limit !== undefined && !(Number.isInteger(limit) && limit >= 1))
      throw new UsageError('limit must be a whole number, 1 or more');
    if (threads !== undefined && !(Number.isInteger(threads) && threads >= 0 && threads <= 64))
      throw new UsageError('threads must be a whole number from 0 to 64');
    const job = await loadJob(this.rule, vars);
    for (const line of notesOn(job.source)) this.emit('notice', line);
    const signals = signal ? [signal, this.abandoned.signal] : [this.abandoned.signal];
    const { rule } = this;
    if (this.options.watch && typeof rule !== 'string') throw new UsageError('only a file or a URL can be watched');
    const editor = this.options.watch ? watching(rule as string, job.source, vars) : undefined;
    return runPass(job, { ...this.options, editor, signal: AbortSignal.any(signals) }, this, ownOutputs);
  }
}

/** Prepares a crawl. A bad rule makes the loop, or `finish`, reject with a `RuleError`. */
export function run<Fields = Record<string, Json>>(rule: RuleReference, options: RunOptions = {}): Crawl<Fields> {
  return new Crawl(rule, options);
}
