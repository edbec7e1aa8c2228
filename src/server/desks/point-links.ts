import { oneOrMany } from '../../import/draft.js';
import { endsOfStarts } from '../../library/extractor.js';
import { hostOf, isWebUrl, resolveUrl, withoutFragment } from '../../page/url.js';
import { UsageError } from '../../rule/errors.js';
import { linkAt } from '../../suggest/elements.js';
import { unusedName } from '../../suggest/field-names.js';
import { pickLink, pickNext } from '../../suggest/pointing.js';
import type { Outcome } from './edits.js';

import { type Pointer, pathOf } from './pointer.js';

export function goThrough(at: Pointer, place: number): Outcome {
  const node = at.elementAt(place);
  const href = linkAt(node)?.attribute('href');
  const url = href === undefined ? null : resolveUrl(href, at.page.baseUrl, at.page.charset);
  if (url === null || !isWebUrl(url)) throw new UsageError('that is not a link to a page');
  const known = at.reading.links.find(
    (link) => link.as !== undefined && link.kind !== 'next' && withoutFragment(link.url) === withoutFragment(url),
  );
  if (known) return { summary: `Opened a page of ${known.as}`, open: { url, as: known.as } };

  const rows = at.rows();
  const get = pickLink(node, rows);
  if (get === undefined) throw new UsageError('that link is outside the rows');
  const as = unusedName('detail', [at.job.plan.top.name, ...at.job.plan.types.keys()]);
  const key = rows || at.isMerged() ? 'merge' : 'follow';
  if (key === 'follow') admit(at, hostOf(url));
  const earlier = at.text.get(...at.path, key);
  at.text.set([...at.path, key], earlier === undefined ? { get, as } : [...[earlier].flat(), { get, as }]);
  at.text.set(['pages', as], {});
  const effect = key === 'merge' ? 'join this record' : 'make a record for each such link';
  return { summary: `The fields that you pick on ${as} ${effect}`, open: { url, as } };
}

export function setNext(at: Pointer, place: number): Outcome {
  const next = pickNext(at.elementAt(place));
  if (next === undefined) throw new UsageError('that is not a link; click the one that leads to the next page');
  at.text.set([...at.path, 'next'], next);
  return { summary: 'Set the link to the next page' };
}

/** The pages that merged this type now lead to it, and their fields go along into each of its records. */
export function followInstead(at: Pointer): void {
  for (const owner of at.owners()) {
    const path = pathOf(owner);
    const linksAt = (key: string) => [at.text.get(...path, key) ?? []].flat() as { as?: string }[];
    const [merges, carry] = [linksAt('merge'), owner.own.map(({ name }) => name)];
    const moved = merges
      .filter(({ as }) => as === at.type.as)
      .map((link) => ({ ...link, ...(carry.length > 0 && { carry }) }));
    if (moved.length === 0) continue;
    at.text.set([...path, 'merge'], oneOrMany(merges.filter(({ as }) => as !== at.type.as)));
    at.text.set([...path, 'follow'], oneOrMany([...linksAt('follow'), ...moved]));
    if (moved.length === merges.length) at.text.set([...path, 'table'], false);
  }
}

/** A followed link must be in scope, and a host that is named gets the rule's secrets. */
function admit(at: Pointer, host: string): void {
  const { plan, scope } = at.job;
  for (const start of endsOfStarts(at.job)) scope.addStart(start);
  if (scope.covers(host) || scope.admits(host) || host === hostOf(at.page.url)) return;
  const {
    http,
    secrets,
    scope: { hosts = [] },
  } = plan.rule;
  if (secrets.names.length > 0 || http.headers || http.cookies)
    throw new UsageError(
      `${host} is another host. Add it to scope.hosts if it may have this rule's headers and cookies`,
    );
  at.text.set(['scope', 'hosts'], [...new Set([...hosts, hostOf(at.page.url), host])]);
}
