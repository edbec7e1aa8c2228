import { findBrowser } from '../fetch/browser/executable.js';
import { InvalidValue, UsageError } from '../rule/errors.js';
import { pathInFolder } from '../rule/files.js';
import type { Request } from '../visit/messages.js';
import { loadPlugin } from '../visit/plugins/load.js';
import { compileProgram } from '../visit/program.js';
import type { Runner, RunnerListener } from '../visit/runner.js';
import { ThreadRunner } from '../visit/threads.js';
import type { Brief } from './messages.js';
import { findShare } from './shares.js';

export interface Premises {
  /** Stands for the rule's folder in the paths of plugins. */
  plugins: string;
  /** Where the master's folder is mounted, if not at the same path. */
  shared: string;
  threads: number | undefined;
}

/** Readies this machine for a brief. Rejects with a `UsageError` that says what it lacks. */
export async function runnerFor(
  brief: Brief,
  line: string,
  premises: Premises,
  listener: RunnerListener,
): Promise<Runner> {
  const downloads = brief.downloads && findShare(brief.downloads, premises.shared, line);
  const copy = brief.copy && findShare(brief.copy, premises.shared, line);
  const [paths, plugins] = await ownPlugins(brief, premises.plugins);
  const program = compileProgram({ ...brief.rule, plugins: paths, folder: downloads?.dir ?? premises.shared }, plugins);
  if (program.plan.downloads && !downloads) throw new UsageError('the master has shared no folder for downloads');
  if (program.plan.renders) findBrowser();
  if (copy) {
    const [{ createCopier }, { Bulletin }] = await Promise.all([
      import('../mirror/copier.js'),
      import('../mirror/bulletin.js'),
    ]);
    program.copier = createCopier(program, {
      dir: copy.dir,
      places: brief.copy?.places ?? [],
      bulletin: new Bulletin().memory,
    });
  }
  // The worker's own thread must keep beating, whatever a page or a plugin does.
  const threads = new ThreadRunner(program, listener, {
    count: premises.threads,
    least: 1,
    isRepeat: brief.isRepeat,
    confinement: brief.confinement,
  });
  // A worker that wakes after losing its lease must not write to the file of the one that has it now.
  const withPlace = (request: Request) => {
    const partsDir = (request.purpose === 'download' ? downloads : request.forCopy && copy)?.parts;
    return partsDir === undefined && request.partsDir === undefined ? request : { ...request, partsDir };
  };
  return { submit: (requests) => threads.submit(requests.map(withPlace)), close: () => threads.close() };
}

async function ownPlugins({ plugins }: Brief, dir: string) {
  try {
    const paths = plugins.map(({ path }) => pathInFolder(dir, path));
    return [
      paths,
      await Promise.all(paths.map((path, index) => loadPlugin(path, plugins[index]?.hash ?? ''))),
    ] as const;
  } catch (error) {
    throw error instanceof InvalidValue ? new UsageError(`${error.message}; its plugins are in ${dir}`) : error;
  }
}
