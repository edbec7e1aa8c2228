import { shortHash } from '../extract/paging.js';
import { UsageError } from '../rule/errors.js';
import type { StateFolder } from '../store/database.js';
import type { Store } from '../store/store.js';
import type { Emitter } from './events.js';
import { fingerprintOf, type Job } from './job.js';

interface PassFact {
  fingerprint: string;
  isOver: boolean;
  limit: number | undefined;
  /** Stored requests hold tokens that are made with it. */
  salt: string;
  /** A hash of the rule's own cookies. */
  cookies: string;
}

const CHANGED =
  'The starts, vars, scope, plugins or page types have changed since the unfinished pass, so a new pass starts.';

/** The store of the unfinished pass if that can go on, or else an empty one. */
export function openPass(
  job: Job,
  folder: StateFolder,
  { fresh, limit }: { fresh?: boolean | undefined; limit?: number | undefined },
  events: Emitter,
): Store {
  const fingerprint = fingerprintOf(job);
  const { salt } = job.plan.rule.secrets;
  const cookies = shortHash(JSON.stringify(job.cookies).replaceAll(salt, ''));
  if (!fresh) {
    const earlier = folder.open();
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
      // Someone who pastes in new cookies means them to count, not the ones that the site has set since.
      if (pass.cookies !== cookies) earlier.cookies.clear();
      earlier.setFact('pass', { ...pass, cookies });
      return earlier;
    }
    earlier.close();
    if (pass?.isOver === false) events.emit('notice', CHANGED);
  }
  folder.erase();
  const store = folder.open();
  store.setFact('pass', { fingerprint, isOver: false, limit, salt, cookies } satisfies PassFact);
  return store;
}

export function saltOf(store: Store): string {
  return (store.fact('pass') as PassFact).salt;
}

/** Comes after the outputs are closed: killed any earlier, the same command writes them again with no fetching. */
export function endPass(store: Store): void {
  store.setFact('pass', { ...store.fact<PassFact>('pass'), isOver: true });
  store.commit();
}
