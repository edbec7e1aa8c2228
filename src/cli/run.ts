import { Writable } from 'node:stream';
import { setFlagsFromString } from 'node:v8';
import type { Report } from '../crawl/report.js';
import { type Crawl, run } from '../library/crawl.js';
import { type ExportOptions, exportPass } from '../library/export.js';
import type { RunOptions } from '../library/pass.js';
import { type ProgressDisplay, showProgress } from './progress.js';
import { type Command, exportLines, reportLines } from './report.js';
import { EXIT, paint, printable, tell, untilSignalled } from './terminal.js';

/** `output` may hold `-`, for standard output. */
type FromCommandLine<Options> = Omit<Options, 'output'> & { output?: string[] };

/** Gives the exit code. */
export function runCommand(rule: string, options: FromCommandLine<RunOptions>): Promise<number> {
  return watchCrawl((surroundings) => run(rule, { ...options, ...surroundings }), options.output, 'run');
}

/** Shows a crawl's progress and its report, and gives the exit code. */
export async function watchCrawl(
  prepare: (surroundings: Pick<RunOptions, 'output' | 'fallbackOutput' | 'signal' | 'ownsProcess'>) => Crawl,
  targets: string[] | undefined,
  command: Command,
): Promise<number> {
  let display: ProgressDisplay | undefined;
  const crawl = prepare({ ...surroundings(targets, () => display?.clear()), ownsProcess: true });
  display = await showProgress(crawl, command === 'run');
  const report = await crawl.finish().finally(display.clear);
  tell(...reportLines(report, command));
  return exitCodeOf(report);
}

export async function exportCommand(rule: string, options: FromCommandLine<ExportOptions>): Promise<number> {
  const onNotice = (message: string) => tell(paint(null, message));
  const report = await exportPass(rule, { ...options, ...surroundings(options.output), onNotice });
  tell(...exportLines(report));
  return exitCodeOf(report);
}

/** By default each thread's heap grows to four times what it holds before it is collected. */
export function keepHeapsSmall(): void {
  setFlagsFromString('--heap-growing-percent=100');
}

function surroundings(targets: string[] | undefined, clearProgress = () => {}) {
  keepHeapsSmall();
  const stdout = process.stdout.isTTY ? sharedScreen(clearProgress) : process.stdout;
  const interrupt = new AbortController();
  void untilSignalled().then(() => interrupt.abort());
  const output = targets?.map((target) => (target === '-' ? stdout : target));
  return { output, fallbackOutput: stdout, signal: interrupt.signal };
}

function exitCodeOf({ status }: Report): number {
  // A write that its reader never takes would keep the process alive.
  if (status === 'stopped' && process.stdout.writableLength > 0) process.exit(EXIT.stopped);
  return EXIT[status];
}

/** Standard output, where it shares a screen with the progress line. */
function sharedScreen(clearProgress: () => void): Writable {
  return new Writable({
    write(chunk: Buffer, _encoding, done) {
      clearProgress();
      process.stdout.write(printable(chunk.toString()), done);
    },
  });
}
