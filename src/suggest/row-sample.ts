import { imageAddress } from '../extract/images.js';
import { CssSelector } from '../page/css/selector.js';
import type { Node } from '../page/node.js';
import { hintsOf } from './class-names.js';
import {
  bestOf,
  elementsIn,
  groupsOf,
  isHeading,
  isLink,
  lineage,
  lineOf,
  meanOf,
  sampleOf,
  shareOf,
  sumOf,
  widthOf,
} from './elements.js';
import { featuresOf } from './likeness.js';
import { followersOf } from './main-list.js';
import { seatOf, selectorInRows } from './row-selector.js';
import { isShownAddress } from './shapes.js';

/** One thing in all the rows. */
export interface Column {
  element: Node;
  selector: string;
  found: Node[];
}

/** Fields are looked for in this many rows, since any one may lack some. */
const MODELS = 4;
export const LEAST_FILL = 0.3;
const SMALLEST_PICTURE = 33;
/** Links to what a row belongs to, and not to the row's own page. */
const SIDE_LINK = /\b(?:tags?|keywords?|authors?|byline|user(?:name)?|company|category|cat)\b/;

export const varietyOf = (values: unknown[]) => new Set(values).size / (values.length || 1);

/** A list's rows, seen through a few of them. */
export class RowSample {
  readonly sample: Node[];
  /** From the most usual row to one of the least. */
  readonly models: Node[];
  /** To each row's own page. */
  readonly link: Column | undefined;
  private readonly rowSet: Set<Node>;

  constructor(readonly rows: Node[]) {
    this.sample = sampleOf(rows);
    this.rowSet = new Set(rows);
    const features = new Map(this.sample.map((row) => [row, [...featuresOf(row)]]));
    const holders = groupsOf(this.sample, (row) => features.get(row) as string[]);
    const usualness = (row: Node) =>
      sumOf(
        features.get(row) as string[],
        (feature) => (holders.get(feature) as Node[]).length / this.sample.length - LEAST_FILL,
      );
    this.models = sampleOf(
      this.sample.toSorted((a, b) => usualness(b) - usualness(a)),
      MODELS,
    );
    this.link = this.findLink();
  }

  /** The row, and the siblings that belong to it. */
  spanOf(row: Node): Node[] {
    const hasFollowers = shareOf(this.sample, (one) => followersOf(one, this.rowSet).length > 0) > 0.6;
    return hasFollowers && row !== this.rows.at(-1) ? [row, ...followersOf(row, this.rowSet)] : [row];
  }

  /** The row, or the sibling of a row, that an element lies in. */
  topOf(element: Node): Node | undefined {
    return seatOf(element, this.rowSet)?.top;
  }

  columnAt(element: Node): Column {
    const selector = selectorInRows(element, this.rows) as string;
    const compiled = new CssSelector(selector);
    return { element, selector, found: this.sample.flatMap((row) => compiled.select(row, [], 1)) };
  }

  readonly fillOf = (values: unknown[]) => values.length / this.sample.length;

  /** The link that differs from row to row and looks most like a headline. */
  private findLink(): Column | undefined {
    const links = this.models
      .slice(0, 2)
      .flatMap((row) => this.spanOf(row).flatMap((top) => elementsIn(top, 300).filter(isLink).slice(0, 8)));
    const ownShareOf = ({ found }: Column) =>
      this.fillOf([...new Set(found.filter(isLink).map((link) => link.attribute('href')))]);
    const isHeadline = ({ element }: Column) =>
      [...lineage(element).slice(0, 3), ...elementsIn(element, 10)].some(
        (node) => isHeading(node) || /\b(?:title|tit|headline|subject)\b/.test(hintsOf(node)),
      );
    const isAside = (column: Column) =>
      !isHeadline(column) &&
      lineage(column.element, this.topOf(column.element))
        .slice(0, 2)
        .some((node) => SIDE_LINK.test(hintsOf(node)));
    const scoreOf = (column: Column) => {
      const { found } = column;
      const texts = found.map(lineOf);
      const isAddress = shareOf(texts, isShownAddress) > 0.5;
      const width = Math.min(meanOf(texts, widthOf), 50) * varietyOf(texts) * (isAddress ? 0.3 : 1);
      return ownShareOf(column) * (isAside(column) ? 5 : 10 + width + (isHeadline(column) ? 40 : 0));
    };
    const best = bestOf(
      links.map((link) => this.columnAt(link)),
      scoreOf,
    );
    return best && ownShareOf(best) >= (isAside(best) ? 1 : 0.5) ? best : undefined;
  }

  /** `areCards`: the rows offer things, so their pictures count even if all are the same stand-in. */
  findImage(areCards: boolean): Column | undefined {
    const isPicture = (node: Node) =>
      node.name === 'img' &&
      !/(?<![a-z])icon/.test(`${hintsOf(node)} ${imageAddress(node)}`) &&
      !(Number.parseInt(node.attribute('width') ?? '', 10) < SMALLEST_PICTURE);
    const images = this.models.flatMap((row) =>
      this.spanOf(row).flatMap((top) => elementsIn(top, 300).filter(isPicture).slice(0, 2)),
    );
    const worthOf = ({ found }: Column) => {
      const addresses = found.flatMap((image) => imageAddress(image) ?? []);
      const isIcon = new Set(addresses).size < 2 && !areCards;
      return isIcon || this.fillOf(addresses) < LEAST_FILL ? 0 : new Set(addresses).size;
    };
    const best = bestOf(
      images.map((image) => this.columnAt(image)),
      worthOf,
    );
    return best && worthOf(best) > 0 ? best : undefined;
  }
}
