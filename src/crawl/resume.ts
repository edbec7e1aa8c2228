import { UsageError } from '../rule/errors.js';
import type { StateFolder } from '../store/database.js';
import { Store } from '../store/store.js';
import type { Emitter } from './events.js';
import { fingerprintOf, type Job } from './job.js';

interface PassFact {
  fingerprint: string;
  isOver: boolean;
  limit: number | undefined;
}

const CHANGED = 'The starts, vars, scope or page types have changed since the unfinished pass, so a new pass starts.';

/** The store of the unfinished pass if that can go on, or else an empty one. */
export function openPass(
  job: Job,
  folder: StateFolder,
  { fresh, limit }: { fresh?: boolean | undefined; limit?: number | undefined },
  events: Emitter,
): Store {
  const fingerprint = fingerprintOf(job);
  if (!fresh) {
    const earlier = new Store(folder.open());
    const pass = earlier.fact<PassFact>('pass');
    if (pass?.isOver === false && pass.fingerprint === fingerprint) {
      if (limit !== undefined && limit !== pass.limit) {
        earlier.close();
        throw new UsageError(
          `--limit would end the unfinished pass in ${folder.dir}: use another --state, or --fresh to discard it`,
        );
      }
      events.emit(
        'notice',
        `Resuming the unfinished pass in ${folder.dir}; its records so far are output again (--fresh starts over).`,
      );
      return earlier;
    }
    earlier.close();
    if (pass?.isOver === false) events.emit('notice', CHANGED);
  }
  folder.erase();
  const store = new Store(folder.open());
  store.setFact('pass', { fingerprint, isOver: false, limit } satisfies PassFact);
  return store;
}

/** Comes after the outputs are closed: killed any earlier, the same command writes them again with no fetching. */
export function endPass(store: Store): void {
  store.setFact('pass', { ...store.fact<PassFact>('pass'), isOver: true });
  store.commit();
}
