// Edits to the rule of a running pass.
import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Coordinator } from '../crawl/coordinator.js';
import type { History, Pass } from '../crawl/history.js';
import { compileJob, type Job } from '../crawl/job.js';
import { infoAfter, objectionTo } from '../crawl/live-edit.js';
import { isWebUrl } from '../page/url.js';
import { UsageError } from '../rule/errors.js';
import type { RuleSource } from '../rule/load.js';
import type { Vars } from '../rule/schema.js';
import { jobFrom, readRule, sourceAt } from './load-job.js';
import type { Publication } from './publication.js';

/** Gives true if the pass now runs by the rule that `load` gives. A refusal is told as a notice. */
export type Offer = (load: () => Promise<RuleSource>) => Promise<boolean>;

/** Makes offers until the signal ends the crawl. Nothing is fetched before its promise is settled. */
export type Editor = (offer: Offer, ended: AbortSignal) => Promise<unknown> | undefined;

interface Running {
  job: Job;
  vars: Vars | undefined;
  pass: Pass;
  history: History;
  coordinator: Coordinator;
  publication: Publication;
}

const RETRY_MS = 1_000;
const LOOK_EVERY_MS = { file: 100, url: 700 };

export function offersTo({ job, vars, pass, history, coordinator, publication }: Running): Offer {
  let lastRefusal = '';
  const take = async (load: () => Promise<RuleSource>) => {
    const source = await load();
    if (source.version === job.version) return true;
    const { secrets, pass: number } = job.plan.rule;
    const edited = compileJob(source, (await jobFrom(source, vars)).plugins, vars, {
      salt: secrets.salt,
      pass: number,
    });
    const objection = objectionTo(edited, job, pass.info);
    if (objection !== undefined) throw new UsageError(`${objection}; the next pass will`);
    const info = infoAfter(edited, job, pass.info);
    return coordinator.edit(edited, () => {
      history.update(pass, info);
      publication.reshape(pass);
      coordinator.notify(`The edit has taken effect: the rule is now version ${source.version}.`);
    });
  };
  let turn: Promise<unknown> = Promise.resolve();
  return (load) => {
    const result = turn
      .then(() => take(load))
      .then(
        (isTaken) => {
          lastRefusal = '';
          return isTaken;
        },
        ({ message }: Error) => {
          if (message !== lastRefusal)
            coordinator.notify(`The edit is refused, and the rule runs as it was: ${message}`);
          lastRefusal = message;
          return false;
        },
      );
    turn = result;
    return result;
  };
}

/** Offers the rule whenever its file or one of its bases has changed. `first` is the rule as it was read. */
export function watching(place: string, first: RuleSource, vars: Vars | undefined): Editor {
  let { paths } = first;
  const load = async () => {
    const source = await sourceAt(place, (await readRule(place)).text, vars);
    paths = source.origin ? [place] : source.paths;
    return source;
  };
  const stampOf = (path: string) => {
    const { ino, size, ctimeMs } = statSync(path, { throwIfNoEntry: false }) ?? {};
    return `${ino} ${size} ${ctimeMs}`;
  };
  const watch = async (offer: Offer, signal: AbortSignal) => {
    let [seen, offered, retryAt] = ['', '', 0];
    for (;;) {
      await sleep(LOOK_EVERY_MS[isWebUrl(place) ? 'url' : 'file'], undefined, { signal });
      const now = isWebUrl(place) ? undefined : paths.map(stampOf).join();
      // Half of a file that is being written may be a valid rule, so it must first stand still.
      if (now === undefined || (now === seen && (now !== offered || performance.now() > retryAt))) {
        offered = seen;
        // What it lacks may be a file that is not yet among its paths.
        retryAt = (await offer(load)) ? Number.POSITIVE_INFINITY : performance.now() + RETRY_MS;
      }
      seen = now ?? '';
    }
  };
  return (offer, ended) => void watch(offer, ended).catch(() => {});
}
