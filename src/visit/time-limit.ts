import { createContext, Script } from 'node:vm';

let sandbox: { context: { work?: () => void }; script: Script } | undefined;

/** Runs synchronous work, and gives false if it had to be stopped. Nothing else can interrupt a runaway regex. */
export function finishesWithin(timeoutMs: number, work: () => void): boolean {
  sandbox ??= { context: createContext({}), script: new Script('work()') };
  sandbox.context.work = work;
  try {
    sandbox.script.runInContext(sandbox.context, { timeout: timeoutMs, displayErrors: false });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return false;
    throw error;
  } finally {
    sandbox.context.work = undefined;
  }
}

interface Job {
  timeoutMs: number;
  run(): void;
  timeOut(): void;
}

/** After this long, finished jobs are handed on and the sockets get their turn. */
const TURN_MS = 8;

/** Runs work, and gives false if it was stopped for taking longer than this. */
export type TimeKeeper = (timeoutMs: number, work: () => void) => boolean;

/** Runs jobs in turns, each job within its time. The jobs of a turn share one limit, since setting it starts a thread. */
export class TimedQueue {
  private readonly jobs: Job[] = [];
  private isScheduled = false;

  constructor(private readonly keeper: TimeKeeper = finishesWithin) {}

  run<T>(timeoutMs: number, work: () => T, onTimeout: () => T): Promise<T> {
    return new Promise((resolve, reject) => {
      const run = () => {
        try {
          resolve(work());
        } catch (error) {
          reject(error);
        }
      };
      this.jobs.push({ timeoutMs, run, timeOut: () => resolve(onTimeout()) });
      this.schedule();
    });
  }

  /** Forgets the jobs that have not begun. Their promises never settle. */
  clear(): void {
    this.jobs.length = 0;
  }

  private schedule(): void {
    if (this.isScheduled || this.jobs.length === 0) return;
    this.isScheduled = true;
    setImmediate(() => {
      this.isScheduled = false;
      this.takeTurn();
      this.schedule();
    });
  }

  private takeTurn(): void {
    const { jobs } = this;
    const timeoutMs = jobs[0]?.timeoutMs;
    if (timeoutMs === undefined) return;
    const turnEnd = performance.now() + TURN_MS;
    let current: Job | undefined;
    const finished = this.keeper(timeoutMs + TURN_MS, () => {
      do {
        current = jobs.shift();
        current?.run();
      } while (jobs[0]?.timeoutMs === timeoutMs && performance.now() < turnEnd);
    });
    if (!finished) current?.timeOut();
  }
}
