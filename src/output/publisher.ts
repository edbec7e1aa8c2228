import type { RecordShape } from '../extract/shape.js';
import { fileErrorCause } from '../rule/errors.js';
import type { Output } from './output.js';

/** The records that may go out while the crawl runs. */
export interface Source {
  readonly committed: number;
  /** Some lines from `cursor` on, and the cursor after them. */
  read(cursor: number): [lines: Buffer, next: number];
}

interface Feed {
  /** Set when the output must begin again. */
  shape?: RecordShape | undefined;
  output: Output;
  cursor: number;
  /** Its place in what follows the log. */
  rest: Iterator<Buffer> | undefined;
  isDone: boolean;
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
  /** Set once the crawl is over. */
  private rest: (() => Iterable<Buffer>) | undefined;
  private isClosed = false;
  private addedFields: string[] | undefined;
  private graceTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly log: Source | undefined,
    outputs: Output[],
    private readonly onFailure: (message: string) => void,
    stopped: AbortSignal,
  ) {
    const startGrace = () => {
      if (!this.isClosed) this.graceTimer = setInterval(() => this.giveUp(), GRACE_MS);
    };
    if (stopped.aborted) startGrace();
    else stopped.addEventListener('abort', startGrace, { once: true });
    this.feeds = outputs.map((output) => ({
      output,
      cursor: 0,
      rest: undefined,
      isDone: false,
      running: undefined,
      hasFailed: false,
    }));
  }

  get outputs(): Output[] {
    return this.feeds.map(({ output }) => output);
  }

  reshape(shape: RecordShape): void {
    for (const feed of this.feeds) if (feed.output.reopen) feed.shape = shape;
  }

  /** The log will not grow. `rest` gives the lines that follow it. */
  announceEnd(addedFields: string[], rest: () => Iterable<Buffer>): void {
    this.rest = rest;
    this.addedFields = addedFields;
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
      // Once one has failed, the others leave their earlier files alone too.
      const mayPublish = publish && this.feeds.every(({ hasFailed }) => !hasFailed);
      files.push(await feed.output.close(mayPublish).catch((error) => this.fail(feed, error)));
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

  private isBehind({ output, cursor, isDone, hasFailed, shape }: Feed): boolean {
    if (hasFailed || isDone) return false;
    return (
      this.rest !== undefined || shape !== undefined || (!output.awaitFields && cursor < (this.log?.committed ?? 0))
    );
  }

  private nextLines(feed: Feed): Buffer | undefined {
    if (this.log && feed.cursor < this.log.committed) {
      const [lines, next] = this.log.read(feed.cursor);
      feed.cursor = next;
      return lines;
    }
    feed.rest ??= this.rest?.()[Symbol.iterator]();
    return feed.rest?.next().value;
  }

  private async feed(feed: Feed): Promise<void> {
    // The caller must have stored this promise before it can be cleared below.
    await undefined;
    try {
      while (this.isBehind(feed)) {
        if (feed.shape) {
          await this.reopen(feed, feed.shape);
          continue;
        }
        const lines = this.nextLines(feed);
        feed.isDone = lines === undefined;
        if (lines === undefined) break;
        await new Promise<void>((resolve, reject) => {
          feed.abandon = resolve;
          feed.output.write(lines).then(resolve, reject);
        });
      }
    } catch (error) {
      this.fail(feed, error);
    }
    feed.running = undefined;
  }

  private async reopen(feed: Feed, shape: RecordShape): Promise<void> {
    feed.shape = undefined;
    feed.output = (await feed.output.reopen?.(shape)) as Output;
    feed.cursor = 0;
    if (this.addedFields) feed.output.awaitFields?.(this.addedFields);
  }

  private fail(feed: Feed, error: unknown): undefined {
    feed.hasFailed = true;
    const cause =
      (error as NodeJS.ErrnoException).code === 'EPIPE' ? 'its reader has closed it' : fileErrorCause(error);
    this.onFailure(`cannot write ${feed.output.name}: ${cause}`);
  }
}
