import { unescape as percentDecode } from 'node:querystring';
import { pathStartOf } from '../page/url.js';
import type { Target } from '../store/requests.js';

/** How often a piece may stand in a URL that keeps gaining one. A name comes oftener in earnest, as in `id=1&id=2`. */
const MOST = { piece: 3, name: 12, segments: 30, endings: 8 };
/** Pages in a row that give no record and lead on only to their like, as the months of an empty calendar do. */
const MOST_BARREN = 1_000;

/** Each path segment, parameter and parameter name, with its count. A URL inside a parameter counts too. */
function piecesOf(url: string): Map<string, number> {
  let text = url.slice(pathStartOf(url));
  if (text.includes('%')) text = percentDecode(text.replace(/%(?:25)+/g, '%'));
  const counts = new Map<string, number>();
  const count = (piece: string) => counts.set(piece, (counts.get(piece) ?? 0) + 1);
  for (const [piece] of text.matchAll(/[^/?&;]+/g)) {
    count(piece);
    if (/=./.test(piece)) count(`${piece.slice(0, piece.indexOf('='))}=…`);
  }
  return counts;
}

const limitFor = (piece: string) => (piece.endsWith('=…') ? MOST.name : MOST.piece);
const segmentsIn = (url: string) => (url.split('?')[0] as string).split('/').length - 3;

/** The URL with its numbers taken out. */
const shapeOf = (url: string) => url.replace(/\d+/g, 'N');

/**
 * Knows links that are a longer address for the page that they are on. It goes by growth from page to link,
 * so an address that is merely odd, such as /00/00/00/00/a.html, is let through.
 */
export class TrapGuard {
  private crowded: [string, number][] | undefined;
  private shape: string | undefined;

  /** `isBarren`: the page gave no records, though the rule has fields. */
  constructor(
    private readonly from: Target,
    private readonly isBarren: boolean,
  ) {}

  /** The link as it is to be queued, or the pattern if it is a trap. */
  screen(link: Target): Target | string {
    const growth = this.growthIn(link.url);
    if (growth !== undefined || !this.isBarren) return growth ?? link;
    this.shape ??= shapeOf(this.from.url);
    if (shapeOf(link.url) !== this.shape) return link;
    const barren = (this.from.trail?.barren ?? 0) + 1;
    return barren < MOST_BARREN
      ? { ...link, trail: { barren } }
      : `${barren} pages in a row like ${this.shape} gave no record`;
  }

  private growthIn(url: string): string | undefined {
    const from = this.from.url;
    this.crowded ??= [...piecesOf(from)].filter(([piece, count]) => count >= limitFor(piece));
    const { crowded } = this;
    const pieces = crowded.length > 0 ? piecesOf(url) : undefined;
    const grown = pieces && crowded.find(([piece, count]) => (pieces.get(piece) ?? 0) > count)?.[0];
    if (grown !== undefined) return `the URL keeps gaining "${grown}"`;
    if (from.length > 2 * MOST.segments && segmentsIn(from) >= MOST.segments && segmentsIn(url) > segmentsIn(from))
      return 'the path keeps growing deeper';
    const ending = url.length > from.length && url.startsWith(from) ? url.slice(from.length) : '';
    return ending && from.endsWith(ending.repeat(MOST.endings)) ? `the URL keeps gaining "${ending}"` : undefined;
  }
}
