import { Writable } from 'node:stream';
import { run } from '../library/crawl.js';
import type { RunOptions } from '../library/pass.js';
import { type ProgressDisplay, showProgress } from './progress.js';
import { reportLines } from './report.js';
import { EXIT, printable, tell } from './terminal.js';

/** `output` may hold `-`, for standard output. Gives the exit code. */
export async function runCommand(
  rule: string,
  options: Omit<RunOptions, 'output'> & { output?: string[] },
): Promise<number> {
  let display: ProgressDisplay | undefined;
  const stdout = process.stdout.isTTY ? sharedScreen(() => display?.clear()) : process.stdout;
  const interrupt = new AbortController();
  const output = options.output?.map((target) => (target === '-' ? stdout : target));
  const crawl = run(rule, { ...options, output, fallbackOutput: stdout, signal: interrupt.signal, ownsProcess: true });
  display = await showProgress(crawl);

  // The state is safe at any moment, so a second signal may end the process on the spot.
  const onSignal = () => (interrupt.signal.aborted ? process.exit(EXIT.stopped) : interrupt.abort());
  process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
  const report = await crawl.finish().finally(display.clear);
  tell(...reportLines(report));
  // A write that its reader never takes would keep the process alive.
  if (report.status === 'stopped' && process.stdout.writableLength > 0) process.exit(EXIT.stopped);
  return EXIT[report.status];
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
