import type { Context, Fields } from './context.js';
import type { PageType } from './page-type.js';
import { shortHash } from './paging.js';
import type { Link } from './request-template.js';

/** What `continue` found on a page. */
export interface Continuation {
  links: Link[];
  /** Of the values that gather. A site may answer any page number past the end with the last page. */
  contentHash: string;
  /** So little content may well stand on two pages in earnest. */
  isSlight: boolean;
  isGuess: boolean;
  /** The most pages that a record may have, and whether the rule asked for that. */
  most: number;
  isLimited: boolean;
}

const SLIGHT_CHARACTERS = 100;

export function findContinuation(type: PageType, rows: Fields[], context: Context): Continuation | undefined {
  if (type.continue === undefined) return undefined;
  const { find, isGuess, most, limit } = type.continue;
  const found: Link[] = [];
  const given = context.position;
  const position = { ...given, page: context.furtherPage + 1 };
  Object.assign(context, { type: type.name, position, fields: rows[0] ?? {} });
  find(context.page, context, found);
  const lent = context.picked(
    type.asked.filter((name) => !type.own.some((column) => column.name === name && column.gather)),
  );
  Object.assign(context, { position: given, fields: {} });

  // A pager names one page twice, as "2" and as "Next".
  const links = new Map<string, Link>();
  for (const link of found) {
    const key = `${link.url} ${link.body}`;
    links.set(key, { ...(type.as !== undefined && { as: type.as }), lent, ...link, ...links.get(key) });
  }
  const gathering = type.own.filter(({ gather }) => gather).map(({ name }) => rows.map((fields) => fields[name]));
  const content = gathering.length > 0 ? JSON.stringify(gathering) : context.page.text;
  return {
    links: [...links.values()],
    contentHash: shortHash(content),
    isSlight: content.length < SLIGHT_CHARACTERS,
    isGuess,
    most,
    isLimited: limit !== undefined,
  };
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
