import type { Page } from '../page/page.js';
import { isWebUrl, resolveUrl, withoutFragment } from '../page/url.js';

const MAX_CACHED_LINKS = 20_000;
/** By charset and folder, then by href. The pages of a site repeat one another's links. */
const cachedLinks = new Map<string, Map<string, string | null>>();
let cachedCount = 0;

/** The address to request, or null for `mailto:`, `javascript:` and what is no URL at all. */
export function resolveLink(href: string, page: Page): string | null {
  const resolve = () => {
    const url = resolveUrl(href, page.baseUrl, page.charset);
    return url !== null && (isWebUrl(url) || (url.startsWith('file:') && page.baseUrl.startsWith('file:')))
      ? withoutFragment(url)
      : null;
  };
  // These depend on the page's own name, not just on its folder.
  if (/^(?:https?:)?[\0- ]*(?:\?|$)/i.test(href.trimStart())) return resolve();
  const links = linksInFolder(page);
  let url = links.get(href);
  if (url === undefined) {
    url = resolve();
    links.set(href, url);
    cachedCount += 1 + (href.length >> 7);
  }
  return url;
}

const folderLinks = new WeakMap<Page, Map<string, string | null>>();

function linksInFolder(page: Page): Map<string, string | null> {
  let links = folderLinks.get(page);
  if (links !== undefined) return links;
  if (++cachedCount > MAX_CACHED_LINKS) {
    cachedLinks.clear();
    cachedCount = 0;
  }
  const path = page.baseUrl.replace(/[?#].*/, '');
  const folder = `${page.charset} ${path.slice(0, path.lastIndexOf('/'))}`;
  links = cachedLinks.get(folder) ?? new Map();
  cachedLinks.set(folder, links);
  folderLinks.set(page, links);
  return links;
}
