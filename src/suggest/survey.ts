import type { Node } from '../page/node.js';
import { Kind } from '../page/tree.js';
import { hintsOf } from './class-names.js';
import { bestOf, captionOf, isElement, isHeading, lineage, neighbour, squeezed, widthOf } from './elements.js';
import { dateIn, shapeOf } from './shapes.js';

/** What an element holds. Amounts of text are widths. */
export class Contents {
  text = 0;
  linked = 0;
  /** The text of its longest link. */
  headline = 0;
  /** The text in sentences, outside links. */
  prose = 0;
  /** Its separate values outside links: cells, labels, paragraphs. */
  parts = 0;
  hasOwnText = false;
  hasLink = false;
  hasHeading = false;
  hasLinkedHeading = false;
  hasImage = false;
  hasDate = false;
  hasPrice = false;
  /** 1 in the body of the page; less in its menus and margins, and where it is hidden. */
  prominence = 1;
}

const UNSEEN = /^(?:head|script|style|noscript|template|svg|select|textarea|iframe|button)$/;
const MARGIN_TAGS = /^(?:nav|aside|footer)$/;
const MARGIN_ROLES = /navigation|complementary|contentinfo|banner|menu|dialog/;
const MARGIN_WORDS =
  /\b(?:\w*(?:nav|navbar|navigation|menu|footer|sidebar)|foot|header|a?side|(?:bread)?crumbs?|related|recommend\w*|comments?|references|footnotes?|popular|trending|ads?|share|dropdown|modal|popup|cookie|friend\w*|pagination|pager|filters?|facets?)\b/;
/** The main column may be named for the sidebar beside it. */
const SIDE_BY_SIDE = /\b(?:has|with|no) side|\bside\b.*\b(?:content|main)\b/;
const PROMINENCE = { margin: 0.2, hidden: 0.3, besideMain: 0.5 };
/** A wrapper with most of the page in it is no margin, even if it is called `with-sidebar`. */
const LARGEST_MARGIN = 0.6;
const SENTENCE_WIDTH = 50;
const NOTHING = new Contents();

export const isUnseen = (element: Node) => UNSEEN.test(element.name);
export const isDeclaredMargin = (element: Node) =>
  MARGIN_TAGS.test(element.name) || MARGIN_ROLES.test(element.attribute('role') ?? '');
export const isHidden = (element: Node) =>
  element.hasAttribute('hidden') ||
  /display\s*:\s*none|visibility\s*:\s*hidden/i.test(element.attribute('style') ?? '');

/** Measures every element of a page, in two passes. */
export class Survey {
  /** In document order, without those that show no text. */
  readonly elements: Node[] = [];
  private readonly contents = new Map<Node, Contents>();

  constructor(readonly root: Node) {
    for (let node = root.first; node !== null; ) {
      const isSeen = isElement(node) && !isUnseen(node);
      if (isSeen) this.elements.push(node);
      node = isSeen ? node.following(root) : node.afterSubtree();
    }
    for (const element of this.elements.toReversed()) this.contents.set(element, this.measure(element));
    const whole = this.of(this.elements[0]);
    const main = bestOf(
      this.elements.filter((node) => node.name === 'main' && this.of(node).text > 0),
      (node) => this.of(node).text,
    );
    const aroundMain = new Set(main ? lineage(main).slice(1) : []);
    for (const element of this.elements) {
      const own = this.of(element);
      if (own.text === 0 && !own.hasImage) continue;
      // Menus can be most of a page's text, but not most of what is outside links as well.
      const isMost = own.text > LARGEST_MARGIN * whole.text && own.parts >= LARGEST_MARGIN * whole.parts;
      const isBesideMain = element !== main && !aroundMain.has(element) && aroundMain.has(element.parent as Node);
      const prominence = isBesideMain ? PROMINENCE.besideMain : 1;
      own.prominence = Math.min(this.of(element.parent).prominence, prominence, prominenceOf(element, isMost));
    }
  }

  of(node: Node | null | undefined): Contents {
    return (node && this.contents.get(node)) ?? NOTHING;
  }

  private measure(element: Node): Contents {
    const sum = new Contents();
    let ownWidth = 0;
    for (let child = element.first; child !== null; child = child.next) {
      if (child.kind === Kind.Text) {
        const text = squeezed(child.data);
        if (!/[\p{L}\p{N}]/u.test(text)) continue;
        if (
          text.length < 40 &&
          child.previous?.name === 'a' &&
          isOneOfLines(child.previous) &&
          dateIn(text) !== undefined
        ) {
          // In `<a>Title</a> 2026-03-05<br>`, the date belongs to the link, and is no running text.
          this.of(child.previous).hasDate = sum.hasDate = true;
          sum.text += widthOf(text);
          sum.parts++;
          continue;
        }
        ownWidth += widthOf(text);
        if (text.length > 60 || !/\d/.test(text)) continue;
        const shape = shapeOf(text);
        sum.hasDate ||= shape === 'date' || (text.length < 40 && dateIn(text) !== undefined);
        sum.hasPrice ||= shape === 'price';
      } else if (child.kind === Kind.Element) add(sum, this.of(child));
    }
    sum.text += ownWidth;
    sum.hasOwnText = ownWidth > 0;
    if (ownWidth >= SENTENCE_WIDTH) {
      // Whatever stands inside a sentence is part of it.
      sum.prose = Math.max(sum.prose + ownWidth, sum.text - sum.linked);
      sum.parts = 1;
    } else if (ownWidth > 0) sum.parts++;
    sum.hasImage ||= element.name === 'img';
    sum.hasDate ||= element.name === 'time';
    sum.hasHeading ||= isHeading(element) && sum.text > 0;
    if (element.name === 'a' && (element.hasAttribute('href') || element.hasAttribute('onclick'))) {
      // A table of contents leads nowhere new.
      sum.hasLink = !/^#[^!/]/.test(element.attribute('href') ?? '');
      sum.linked = sum.text;
      sum.headline = sum.hasLink ? sum.text || widthOf(captionOf(element)?.text ?? '') : 0;
      sum.prose = 0;
      // A link around a whole card still has the card's parts.
      sum.parts = Math.max(0, sum.parts - 1);
    }
    sum.hasLinkedHeading ||= sum.hasHeading && sum.headline > sum.text / 2;
    return sum;
  }
}

const isOneOfLines = (link: Node) => link.parent?.name === 'pre' || neighbour(link, 'next')?.name === 'br';

function add(sum: Contents, part: Contents): void {
  sum.text += part.text;
  sum.linked += part.linked;
  sum.prose += part.prose;
  sum.parts += part.parts;
  sum.headline = Math.max(sum.headline, part.headline);
  sum.hasLink ||= part.hasLink;
  sum.hasHeading ||= part.hasHeading;
  sum.hasLinkedHeading ||= part.hasLinkedHeading;
  sum.hasImage ||= part.hasImage;
  sum.hasDate ||= part.hasDate;
  sum.hasPrice ||= part.hasPrice;
}

function prominenceOf(element: Node, isMost: boolean): number {
  if (isDeclaredMargin(element)) return PROMINENCE.margin;
  if (isMost) return 1;
  const hints = element.hasAttribute('class') || element.hasAttribute('id') ? hintsOf(element) : '';
  if (element.name === 'header' || (MARGIN_WORDS.test(hints) && !SIDE_BY_SIDE.test(hints))) return PROMINENCE.margin;
  return isHidden(element) ? PROMINENCE.hidden : 1;
}
