import { Errands } from '../crawl/errands.js';
import type { Job } from '../crawl/job.js';
import { Outgoing } from '../crawl/outgoing.js';
import { reachOfCrawl } from '../crawl/reach.js';
import { hostOf } from '../page/url.js';

/** Lends the means to read pages with no crawl. */
export async function onErrand<T>(
  job: Job,
  url: string | undefined,
  work: (errands: Errands) => Promise<T>,
): Promise<T> {
  const errands = await openErrands(job, url);
  try {
    return await work(errands);
  } finally {
    await errands.close();
  }
}

/** `url` is what a person asked for, so it counts as a start. */
export async function openErrands(job: Job, url: string | undefined): Promise<Errands> {
  const outgoing = new Outgoing(job);
  if (url !== undefined) {
    for (const { count, at } of job.starts) for (const index of [0, count - 1]) job.scope.addStart(at(index).url);
    job.scope.addStart(url);
    outgoing.reach = await reachOfCrawl(new Set([hostOf(url)]), job);
  }
  return new Errands(job, outgoing, false);
}
