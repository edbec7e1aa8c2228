import { unescape as percentDecode } from 'node:querystring';
import { pathStartOf, withoutQuery } from '../page/url.js';
import type { Target } from '../store/requests.js';

/** How often a piece may stand in a URL that keeps gaining one. Numbers and names repeat in earnest: `id=1&id=2`. */
const MOST_COPIES = { word: 3, numberOrName: 12, ending: 8 };
const MOST_SEGMENTS = 30;
/** Pages in a row that give no record and lead on only to their like, as the months of an empty calendar do. */
const MOST_BARREN = 1_000;
/** Pages of one size and with one link, each a folder below the last: relative links on a page that answers for any path. */
const MOST_TWINS = 3;

/** Each path segment, parameter and parameter name, with its count. A URL inside a parameter counts too. */
function piecesOf(url: string): Map<string, number> {
  let text = url.slice(pathStartOf(url));
  if (text.includes('%')) text = percentDecode(text.replace(/%(?:25)+/g, '%'));
  const counts = new Map<string, number>();
  const count = (piece: string) => counts.set(piece, (counts.get(piece) ?? 0) + 1);
  for (const piece of text.split(/[/?&;]/)) {
    if (piece !== '') count(piece);
    if (/=./.test(piece)) count(`${piece.slice(0, piece.indexOf('='))}=…`);
  }
  return counts;
}

const limitFor = (piece: string) => (/^\d+$|=…$/.test(piece) ? MOST_COPIES.numberOrName : MOST_COPIES.word);
const segmentsIn = (url: string) => withoutQuery(url).split('/').length - 3;
const shapeOf = (url: string) => url.replace(/\d+/g, 'N');

/** What the guard needs to know of a page that was read. */
export interface Sighting {
  /** It gave no records, though the rule has fields. */
  isBarren: boolean;
  bytes: number;
}

/**
 * Knows the links of a page that lead on without end. It goes by growth from page to link,
 * so an address that is merely odd, such as /00/00/00/00/a.html, is let through.
 */
export class TrapGuard {
  private readonly folder: string;
  private crowded: [string, number][] | undefined;

  constructor(
    private readonly from: Target,
    private readonly sighting: Sighting,
  ) {
    this.folder = from.url.slice(0, withoutQuery(from.url).lastIndexOf('/') + 1);
  }

  /** For each of the page's new links: the link as it is to be queued, or the pattern if it is a trap. */
  screen(links: Target[]): (Target | string)[] {
    const { from, sighting } = this;
    const shape = sighting.isBarren ? shapeOf(from.url) : undefined;
    const leadsNowhere = shape !== undefined && links.every(({ url }) => shapeOf(url) === shape);
    const barren = (from.trail?.barren ?? 0) + 1;
    const below = (url: string) =>
      url.startsWith(this.folder) && withoutQuery(url).includes('/', this.folder.length)
        ? url.slice(this.folder.length)
        : undefined;
    const firstBelow = links.find(({ url }) => below(url));
    const likeness = `${sighting.bytes} ${firstBelow && below(firstBelow.url)}`;
    const twins = (from.trail?.likeness === likeness ? (from.trail.twins ?? 0) : 0) + 1;
    return links.map((link) => {
      const growth = link.url.startsWith(this.folder) ? this.growthIn(link.url) : undefined;
      if (growth !== undefined) return growth;
      if (leadsNowhere)
        return barren < MOST_BARREN
          ? { ...link, trail: { barren } }
          : `${barren} pages in a row like ${shape} gave no record`;
      const rest = firstBelow && below(link.url);
      if (rest === undefined) return link;
      if (twins < MOST_TWINS) return { ...link, trail: { likeness, twins } };
      return `the URL keeps gaining "${rest.split('/')[0]}"`;
    });
  }

  private growthIn(url: string): string | undefined {
    const from = this.from.url;
    this.crowded ??= [...piecesOf(from)].filter(
      ([piece, count]) => count >= MOST_COPIES.word && count >= limitFor(piece),
    );
    const pieces = this.crowded.length > 0 ? piecesOf(url) : undefined;
    const grown = pieces && this.crowded.find(([piece, count]) => (pieces.get(piece) ?? 0) > count)?.[0];
    if (grown !== undefined) return `the URL keeps gaining "${grown}"`;
    if (url.length <= from.length) return undefined;
    const ending = url.startsWith(from) ? url.slice(from.length) : '';
    if (ending && from.endsWith(ending.repeat(MOST_COPIES.ending))) return `the URL keeps gaining "${ending}"`;
    const isDeep = from.length > 2 * MOST_SEGMENTS && segmentsIn(from) >= MOST_SEGMENTS;
    return isDeep && segmentsIn(url) > segmentsIn(from) ? 'the path keeps growing deeper' : undefined;
  }
}
