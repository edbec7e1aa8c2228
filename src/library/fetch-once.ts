import type { Job } from '../crawl/job.js';
import { toRequest } from '../crawl/outgoing.js';
import { followRedirect } from '../crawl/redirects.js';
import type { Link } from '../extract/request-template.js';
import type { Failure } from '../fetch/failure.js';
import type { PageInput } from '../page/page.js';
import type { Target } from '../store/requests.js';
import { Visitor } from '../visit/visit.js';

/** Fetches one page that a person asked for by name: redirects are followed, with no queue, retries or robots.txt. */
export async function fetchOnce({ plan, scope, starts }: Job, link: Link): Promise<PageInput | Failure> {
  for (const { count, at } of starts) for (const index of [0, count - 1]) scope.addStart(at(index).url);
  scope.addStart(link.url);
  const visitor = new Visitor(plan);
  try {
    let target: Target | Failure = link;
    while (!('cause' in target)) {
      const result = await visitor.fetch(toRequest(0, target, null, plan, scope));
      if (!('kind' in result)) return result;
      if (result.kind === 'failed') return result.failure;
      if (result.kind !== 'redirect')
        return { cause: 'not a page', message: result.kind === 'skipped' ? result.contentType : '', isPassing: false };
      target = followRedirect(target, result.status, result.location, plan.rule.http.redirects);
    }
    return target;
  } finally {
    await visitor.close();
  }
}
