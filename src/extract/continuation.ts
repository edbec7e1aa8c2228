import type { Context, Fields } from './context.js';
import type { PageType } from './page-type.js';
import { shortHash } from './paging.js';
import type { Link } from './request-template.js';

/** What `continue` found on a page. */
export interface Continuation {
  links: Link[];
  /** Of the values that gather. A site may answer any page number past the end with the last page. */
  contentHash: string;
  isGuess: boolean;
  /** The most pages that a record may have, and whether the rule asked for that. */
  most: number;
  isLimited: boolean;
}

export function findContinuation(type: PageType, rows: Fields[], context: Context): Continuation | undefined {
  if (type.continue === undefined) return undefined;
  const { find, isGuess, most, limit } = type.continue;
  const found: Link[] = [];
  const given = context.position;
  const position = { ...given, page: context.furtherPage + 1 };
  Object.assign(context, { type: type.name, position, fields: rows[0] ?? {} });
  find(context.page, context, found);
  Object.assign(context, { position: given, fields: {} });

  // A pager names one page twice, as "2" and as "Next".
  const links = new Map<string, Link>();
  for (const link of found) {
    const key = `${link.url} ${link.body}`;
    links.set(key, { ...(type.as !== undefined && { as: type.as }), ...link, ...links.get(key) });
  }
  const gathering = type.own.filter(({ gather }) => gather).map(({ name }) => rows.map((fields) => fields[name]));
  const content = gathering.length > 0 ? JSON.stringify(gathering) : context.page.text;
  return { links: [...links.values()], contentHash: shortHash(content), isGuess, most, isLimited: limit !== undefined };
}

/** Whether a URL is one of these further pages, or differs from one only in its page number. */
export function furtherPageTest({ links }: Continuation, nextPage: number): (url: string) => boolean {
  const urls = new Set(links.map(({ url }) => url));
  const shapes = links.flatMap(({ url, pageNumber = nextPage }) => {
    const [, before, after] = new RegExp(`^(.*\\D)${pageNumber}(\\D*)$`).exec(url) ?? [];
    return before === undefined ? [] : [[before, after as string] as const];
  });
  const hasShape = (url: string, [before, after]: readonly [string, string]) =>
    url.startsWith(before) &&
    url.endsWith(after) &&
    /^\d{1,3}$/.test(url.slice(before.length, url.length - after.length));
  return (url) => urls.has(url) || shapes.slice(0, 2).some((shape) => hasShape(url, shape));
}
