import type { Continuation } from '../extract/continuation.js';
import type { PageType } from '../extract/page-type.js';
import type { RequestTable, StoredRequest } from '../store/requests.js';
import type { Identity } from './identity.js';

/** Whether a URL is another with a page number put in or raised: 7_2.html after 7.html, or ?p=2 after ?p=1. */
function isLaterPage(url: string, first: string): boolean {
  const [own, others] = [url, first].map((text) => text.split(/(\d+)/)) as [string[], string[]];
  const numbersOf = (pieces: string[]) => pieces.filter((_, index) => index % 2 === 1);
  const left = numbersOf(others);
  const added = numbersOf(own).filter((number) => !left.includes(number) || !left.splice(left.indexOf(number), 1));
  return (
    added.length === 1 && /^(?:[2-9]|[1-9]\d\d?)$/.test(added[0] as string) && left.every((number) => number === '1')
  );
}

/**
 * Whether a page that a link led to only continues another page's record. Lists and sitemaps name such pages too.
 * Where the rule asked for it by type, its address must say so as well, since a last page's "next" may be another article.
 */
export function isFurtherPage(
  { target, from }: StoredRequest,
  type: PageType,
  continuation: Continuation | undefined,
  identity: Identity,
  table: RequestTable,
): boolean {
  if (type.continue === undefined || from === null) return false;
  const pageOne = continuation?.links.find(({ pageNumber }) => pageNumber === 1);
  if (
    pageOne &&
    isLaterPage(target.url, pageOne.url) &&
    table.ownerOf(identity.requestKey({ url: pageOne.url, as: target.as }))
  )
    return true;
  const twin = table.ownerOf(identity.requestKey({ ...target, as: type.as, purpose: 'continue' }));
  if (twin === undefined || target.as === undefined) return twin !== undefined;
  const firstPage = table.placeOf(twin)?.target.trail?.firstPage;
  return firstPage !== undefined && isLaterPage(identity.resourceKey(target), firstPage);
}
