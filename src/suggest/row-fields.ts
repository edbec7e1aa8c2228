import { imageAddress } from '../extract/images.js';
import { CssSelector } from '../page/css/selector.js';
import type { Node } from '../page/node.js';
import { Kind } from '../page/tree.js';
import { hintsOf } from './class-names.js';
import {
  bestOf,
  elementsIn,
  groupsOf,
  isCell,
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
import { nameOfText, unusedName } from './field-names.js';
import { featuresOf, likeElements } from './likeness.js';
import { followersOf } from './main-list.js';
import { pickField } from './pointing.js';
import { chainOf, conversionOf, imageSteps, textSteps } from './readings.js';
import { selectorInRows } from './row-selector.js';
import { isShownAddress, shapeOf } from './shapes.js';
import type { Survey } from './survey.js';
import { dateCut, ownLineOf, type Spot, spotsIn } from './values.js';

/** One thing in all the rows. */
interface Column {
  element: Node;
  selector: string;
  found: Node[];
}

/** Fields are looked for in this many rows, since any one may lack some. */
const MODELS = 4;
const LEAST_FILL = 0.3;
const MOST_FIELDS = { table: 40, other: 12 };
const SMALLEST_PICTURE = 33;

const varietyOf = (values: unknown[]) => new Set(values).size / (values.length || 1);

/** Finds the fields of a list's rows. */
export class RowFields {
  private readonly fields = new Map<string, unknown>();
  private readonly sample: Node[];
  private readonly models: Node[];
  private readonly rowSet: Set<Node>;
  /** The elements whose text some field has, or that are not worth one. */
  private readonly covered = new Set<Node>();
  private readonly knownValues = new Set<string>();
  readonly link: Column | undefined;

  constructor(
    private readonly survey: Survey,
    private readonly rows: Node[],
  ) {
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

  all(): Record<string, unknown> {
    this.addTitle();
    if (this.link) this.fields.set('link', chainOf(this.link.selector, ['url']));
    const most = MOST_FIELDS[this.rows[0]?.name === 'tr' ? 'table' : 'other'];
    for (const model of this.models)
      for (const top of this.spanOf(model))
        for (const spot of spotsIn(this.survey, top)) if (this.fields.size < most) this.consider(spot, top);
    this.addTextAfter();
    this.addImage();
    return Object.fromEntries(this.fields);
  }

  /** The row, and the siblings that belong to it. */
  private spanOf(row: Node): Node[] {
    const hasFollowers = shareOf(this.sample, (one) => followersOf(one, this.rowSet).length > 0) > 0.6;
    return hasFollowers && row !== this.rows.at(-1) ? [row, ...followersOf(row, this.rowSet)] : [row];
  }

  private columnAt(element: Node): Column {
    const selector = selectorInRows(element, this.rows) as string;
    const compiled = new CssSelector(selector);
    return { element, selector, found: this.sample.flatMap((row) => compiled.select(row, [], 1)) };
  }

  private fillOf = (values: unknown[]) => values.length / this.sample.length;

  /** The link that differs from row to row and looks most like a headline. */
  private findLink(): Column | undefined {
    const links = this.models
      .slice(0, 2)
      .flatMap((row) => this.spanOf(row).flatMap((top) => elementsIn(top, 300).filter(isLink).slice(0, 8)));
    const scoreOf = ({ element, found }: Column) => {
      const hrefs = found.filter(isLink).map((link) => link.attribute('href'));
      const isHeadline = [...lineage(element).slice(0, 3), ...elementsIn(element, 10)].some(
        (node) => isHeading(node) || /\b(?:title|tit|headline|subject)\b/.test(hintsOf(node)),
      );
      const texts = found.map(lineOf);
      const isAddress = shareOf(texts, isShownAddress) > 0.5;
      const width = Math.min(meanOf(texts, widthOf), 50) * varietyOf(texts) * (isAddress ? 0.3 : 1);
      return this.fillOf([...new Set(hrefs)]) * (10 + width + (isHeadline ? 40 : 0));
    };
    const best = bestOf(
      links.map((link) => this.columnAt(link)),
      scoreOf,
    );
    return best && this.fillOf([...new Set(best.found.map((link) => link.attribute('href')))]) >= LEAST_FILL
      ? best
      : undefined;
  }

  /** The link's text; or in a card that is all link, or has none, what is marked as its title or else comes first. */
  private addTitle(): void {
    const { link, survey } = this;
    const inLink = link ? spotsIn(survey, link.element) : [];
    const marked = (top: Node) => {
      const inside = elementsIn(top, 100).filter((node) => survey.of(node).text > 0);
      const named = inside.filter(
        (node) => /\b(?:title|tit|headline)$/.test(hintsOf(node)) && spotsIn(survey, node).length === 1,
      );
      return [...named, ...inside.filter(isHeading)].map((element) => ({ element, isOwnText: false }));
    };
    const candidates = [
      ...(link && inLink.length === 1 && !survey.of(link.element).hasHeading
        ? [{ element: link.element, isOwnText: false }]
        : []),
      ...(link ? marked(link.element) : []),
      ...inLink.filter(({ isOwnText }) => isOwnText),
      ...inLink.filter(({ element }) => survey.of(element).text > 8),
      ...marked(this.models[0] as Node),
      ...inLink,
    ];
    for (const { element, isOwnText } of candidates.slice(0, 8)) {
      const column = this.columnAt(element);
      const texts = column.found.map(isOwnText ? ownLineOf : lineOf).filter(Boolean);
      const areWords = shareOf(texts, (text) => shapeOf(text) === 'words') > 0.5;
      if (!areWords || this.fillOf(texts) <= 0.5 || varietyOf(texts) <= 0.4) continue;
      if (isOwnText) this.addOwnText(column, 'title');
      else this.addText(column, 'title');
      return;
    }
  }

  private cover(found: Node[]): void {
    for (const element of found) for (const inner of elementsIn(element, 200)) this.covered.add(inner);
  }

  private add(name: string, field: unknown): void {
    const isSecondTitle = name === 'title' && this.fields.has(name);
    this.fields.set(
      unusedName(isSecondTitle ? 'text' : name, [...this.fields.keys(), ...(this.link ? ['link'] : [])]),
      field,
    );
  }

  private addText({ selector, found }: Column, name: string): void {
    const everywhere = new CssSelector(selector);
    const steps = textSteps(sampleOf(this.rows, 200).flatMap((row) => everywhere.select(row, [], 1)));
    this.add(name, chainOf(selector, steps));
    this.cover(found);
    this.knownValues.add(found.map(lineOf).join('\n'));
  }

  private addOwnText({ selector, found }: Column, name: string): void {
    this.add(name, chainOf(selector, ['ownText', ...textSteps(found, ownLineOf)]));
    for (const element of found) this.covered.add(element);
  }

  private consider({ element, isOwnText }: Spot, top: Node): void {
    if (this.covered.has(element) || (!isOwnText && this.addGroup(element, top))) return;
    const column = this.columnAt(element);
    const { selector, found } = column;
    const texts = found.map(isOwnText ? ownLineOf : lineOf).filter((text) => shapeOf(text) !== 'blank');
    const name = nameOfText(element, texts, top);
    // What every row says is a label or a button, unless a table has a column for it.
    const isConstant = new Set(texts).size === 1 && texts.length > 1 && !/^(?:date|price)$/.test(name);
    const isWorthless =
      this.fillOf(texts) < LEAST_FILL ||
      (isConstant && !(isCell(element) && !isOwnText)) ||
      this.knownValues.has(texts.join('\n')) ||
      shareOf(found, (node) => this.covered.has(node)) > 0.5;
    if (!isWorthless) {
      const cut = /^(?:title|summary)$/.test(name) || meanOf(texts, widthOf) > 80 ? undefined : this.dateWithin(texts);
      if (cut) this.add('date', chainOf(selector, [isOwnText ? 'ownText' : 'text', ...cut]));
      else if (isOwnText) this.addOwnText(column, name);
      else this.addText(column, name);
    }
    for (const node of [element, ...(isWorthless ? [] : found)]) this.covered.add(node);
  }

  /** The steps to a date that shares its line with other words, if the rows have no other. */
  private dateWithin(texts: string[]) {
    if (this.fields.has('date') || shareOf(texts, (text) => shapeOf(text) === 'date') > 0.5) return undefined;
    const cut = dateCut(texts);
    return cut && [cut, ...conversionOf(texts.map((text) => new RegExp(cut.regex).exec(text)?.[0] as string))];
  }

  /** Tags and the like: a run of like elements whose length differs from row to row. */
  private addGroup(element: Node, top: Node): boolean {
    const group = likeElements(element, top);
    if (group.length < 2 || (lineage(element, top).slice(0, 2).some(isCell) && element.name !== 'a')) return false;
    if (
      group.some(
        (node) => this.covered.has(node) || shapeOf(lineOf(node)) !== 'words' || this.survey.of(node).text > 40,
      )
    )
      return false;
    const compiled = new CssSelector(selectorInRows(element, this.rows, group) as string);
    const found = this.sample.map((row) => compiled.select(row)).filter((nodes) => nodes.length > 0);
    const { name, field } = pickField(element, this.rows, { all: true });
    const isTags = lineage(element, top).some((node) => /\b(?:tags?|keywords)\b/.test(hintsOf(node)));
    if (new Set(found.map(({ length }) => length)).size < 2 && !isTags) return false;
    this.cover([...group, ...found.flat()]);
    if (this.fillOf(found) >= LEAST_FILL && varietyOf(found.map((nodes) => nodes.map(lineOf).join())) > 0.3)
      this.add(name, field);
    return true;
  }

  /** In `<a>Title</a> 2026-03-05<br>`, the date is in no element of its own. */
  private addTextAfter(): void {
    const texts = this.sample.flatMap(({ next }) =>
      next?.kind === Kind.Text && shapeOf(lineOf(next)) !== 'blank' ? lineOf(next) : [],
    );
    if (this.fillOf(texts) < 0.8 || varietyOf(texts) < 0.1) return;
    const name = shareOf(texts, (text) => shapeOf(text) === 'date') > 0.6 ? 'date' : 'text';
    this.add(name, ['./following-sibling::node()[1]', ...conversionOf(texts)]);
  }

  private addImage(): void {
    const isPicture = (node: Node) =>
      node.name === 'img' &&
      !/icon/.test(hintsOf(node)) &&
      !(Number.parseInt(node.attribute('width') ?? '', 10) < SMALLEST_PICTURE);
    const images = this.models.flatMap((row) =>
      this.spanOf(row).flatMap((top) => elementsIn(top, 300).filter(isPicture).slice(0, 2)),
    );
    const worthOf = ({ found }: Column) => {
      const addresses = found.flatMap((image) => imageAddress(image) ?? []);
      // The same picture in every row is an icon, unless the rows are cards that wait for their own.
      const isIcon = new Set(addresses).size < 2 && !this.fields.has('price');
      return isIcon || this.fillOf(addresses) < LEAST_FILL ? 0 : new Set(addresses).size;
    };
    const best = bestOf(
      images.map((image) => this.columnAt(image)),
      worthOf,
    );
    if (best && worthOf(best) > 0) this.add('image', chainOf(best.selector, imageSteps(best.found)));
  }
}
