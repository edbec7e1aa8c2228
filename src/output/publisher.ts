import { fileErrorCause } from '../rule/errors.js';
import type { RecordTable } from '../store/records.js';
import type { Output } from './output.js';

interface Feed {
  output: Output;
  cursor: number;
  running: Promise<void> | undefined;
  hasFailed: boolean;
  /** Stops waiting for the write under way. */
  abandon?: () => void;
}

/** Once the crawl is stopped, how long the outputs have to take what is left. */
const GRACE_MS = 1_000;

/** Feeds committed records to each output at its own pace. The store is the buffer, so a slow output costs no memory. */
export class Publisher {
  private readonly feeds: Feed[];
  private isOver = false;
  private isClosed = false;
  private graceTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly records: RecordTable,
    outputs: Output[],
    private readonly onFailure: (message: string) => void,
    stopped: AbortSignal,
  ) {
    const startGrace = () => {
      if (!this.isClosed) this.graceTimer = setInterval(() => this.giveUp(), GRACE_MS);
    };
    if (stopped.aborted) startGrace();
    else stopped.addEventListener('abort', startGrace, { once: true });
    this.feeds = outputs.map((output) => ({ output, cursor: 0, running: undefined, hasFailed: false }));
  }

  /** No more records will come. */
  announceEnd(addedFields: string[]): void {
    this.isOver = true;
    for (const { output } of this.feeds) output.awaitFields?.(addedFields);
  }

  /** Waits for the outputs, and says whether they all have every committed record. */
  async catchUp(): Promise<boolean> {
    for (const feed of this.feeds) if (this.isBehind(feed)) feed.running ??= this.feed(feed);
    await Promise.all(this.feeds.map(({ running }) => running));
    return this.feeds.every(({ hasFailed }) => !hasFailed);
  }

  /** Gives the files that hold the records. */
  async close(publish: boolean): Promise<string[]> {
    const files = [];
    for (const feed of this.feeds) {
      await feed.running;
      files.push(await feed.output.close(publish).catch((error) => this.fail(feed, error)));
    }
    this.isClosed = true;
    clearInterval(this.graceTimer);
    return files.filter((file) => file !== undefined);
  }

  private giveUp(): void {
    for (const feed of this.feeds.filter(({ running }) => running)) {
      feed.hasFailed = true;
      feed.abandon?.();
    }
  }

  private isBehind({ output, cursor, hasFailed }: Feed): boolean {
    return !hasFailed && (this.isOver || !output.awaitFields) && cursor < this.records.log.committed;
  }

  private async feed(feed: Feed): Promise<void> {
    // The caller must have stored this promise before it can be cleared below.
    await undefined;
    try {
      while (this.isBehind(feed)) {
        const lines = this.records.linesFrom(feed.cursor);
        await new Promise<void>((resolve, reject) => {
          feed.abandon = resolve;
          feed.output.write(lines).then(resolve, reject);
        });
        feed.cursor += lines.length;
      }
    } catch (error) {
      this.fail(feed, error);
    }
    feed.running = undefined;
  }

  private fail(feed: Feed, error: unknown): undefined {
    feed.hasFailed = true;
    const cause =
      (error as NodeJS.ErrnoException).code === 'EPIPE' ? 'its reader has closed it' : fileErrorCause(error);
    this.onFailure(`cannot write ${feed.output.name}: ${cause}`);
  }
}
