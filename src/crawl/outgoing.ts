import type { Plan } from '../extract/plan.js';
import { hostOf, originOf, pathStartOf } from '../page/url.js';
import type { Target } from '../store/requests.js';
import type { Request } from '../visit/messages.js';
import type { Scope } from './scope.js';

/** Headers that hold nothing private, and so may go to any host. */
const HARMLESS = /^(?:accept(?:-\w+)?|content-type|user-agent|cache-control|x-requested-with)$/;

/** The request as it is sent. A rule's headers go only to the hosts that it names, not wherever a redirect leads. */
export function toRequest(id: number, target: Target, from: string | null, plan: Plan, scope: Scope): Request {
  const { list: _list, isPagedByHeaders: _isPagedByHeaders, hops: _hops, headers: own, ...rest } = target;
  const headers: Record<string, string> = {};
  const referer = refererFor(target.url, from, plan.rule.http.referer);
  if (referer !== undefined) headers.referer = referer;
  for (const [name, value] of Object.entries({ ...plan.headers, ...own })) {
    if (HARMLESS.test(name) || scope.names(hostOf(target.url))) headers[name] = value;
  }
  return { id, ...rest, headers };
}

/** As browsers do: the whole address within a site, only its origin to others, and nothing from HTTPS to HTTP. */
function refererFor(url: string, from: string | null, setting: boolean | string): string | undefined {
  if (typeof setting === 'string') return setting;
  if (!setting || from === null || (from.startsWith('https:') && url.startsWith('http:'))) return undefined;
  const origin = originOf(from);
  return origin === originOf(url) ? origin + from.slice(pathStartOf(from)) : `${origin}/`;
}
