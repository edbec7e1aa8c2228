import { fileErrorCause } from '../rule/errors.js';
import type { RecordTable } from '../store/records.js';
import type { Output } from './output.js';

interface Feed {
  output: Output;
  cursor: number;
  running: Promise<void> | undefined;
  hasFailed: boolean;
}

/** Feeds committed records to each output at its own pace. The store is the buffer, so a slow output costs no memory. */
export class Publisher {
  private readonly feeds: Feed[];

  constructor(
    private readonly records: RecordTable,
    outputs: Output[],
    private readonly onFailure: (message: string) => void,
  ) {
    this.feeds = outputs.map((output) => ({ output, cursor: 0, running: undefined, hasFailed: false }));
  }

  /** Resolves when every output has all committed records, or has failed. */
  async catchUp(): Promise<void> {
    for (const feed of this.feeds) if (this.isBehind(feed)) feed.running ??= this.feed(feed);
    await Promise.all(this.feeds.map(({ running }) => running));
  }

  /** Gives the files that hold the records. */
  async close(publish: boolean): Promise<string[]> {
    const files = [];
    for (const feed of this.feeds) {
      await feed.running;
      files.push(await feed.output.close(publish).catch((error) => this.fail(feed, error)));
    }
    return files.filter((file) => file !== undefined);
  }

  private isBehind({ cursor, hasFailed }: Feed): boolean {
    return !hasFailed && cursor < this.records.committed;
  }

  private async feed(feed: Feed): Promise<void> {
    // The caller must have stored this promise before it can be cleared below.
    await undefined;
    try {
      while (this.isBehind(feed)) {
        const batch = this.records.after(feed.cursor);
        await feed.output.write(batch.lines);
        feed.cursor += batch.count;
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
