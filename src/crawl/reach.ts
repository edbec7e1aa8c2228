import { isIP } from 'node:net';
import { reachOfHost } from '../fetch/address-guard.js';
import type { Reach } from '../fetch/http.js';
import type { Job } from './job.js';

/** A crawl with more start hosts than this is taken for a public one without looking them all up. */
const MOST_HOSTS = 20;

/** Where a crawl may go beyond the hosts that it names: into a private network only if all of it starts in one. */
export async function reachOfCrawl(hosts: Set<string>, { lookup, plan }: Job): Promise<Reach> {
  if (hosts.size > MOST_HOSTS) return 'public';
  const names = Array.from(hosts, (host) => new URL(`http://${host}`).hostname);
  // Behind a proxy, what the local resolver says of a name may be a block page's address.
  if (plan.rule.http.proxy && names.some((name) => name !== 'localhost' && !isIP(name.replace(/^\[|\]$/g, ''))))
    return 'public';
  const reaches = await Promise.all(names.map((name) => reachOfHost(name, lookup)));
  return reaches.includes('public') ? 'public' : 'private';
}
