import { CssSelector } from '../page/css/selector.js';
import type { Node } from '../page/node.js';
import { Kind } from '../page/tree.js';
import { hintsOf } from './class-names.js';
import {
  captionOf,
  elementsIn,
  isCell,
  isHeading,
  lineage,
  lineOf,
  meanOf,
  sampleOf,
  shareOf,
  widthOf,
} from './elements.js';
import { isMarkedAsTitle, nameOfText, unusedName } from './field-names.js';
import { likeElements } from './likeness.js';
import { pickField } from './pointing.js';
import { chainOf, conversionOf, imageSteps, labelledParts, textSteps } from './readings.js';
import { type Column, LEAST_FILL, type RowSample, varietyOf } from './row-sample.js';
import { selectorInRows } from './row-selector.js';
import { shapeOf } from './shapes.js';
import type { Survey } from './survey.js';
import { dateCut, ownLineOf, type Spot, spotsIn } from './values.js';

const MOST_FIELDS = { table: 40, other: 12 };

function dateSteps(texts: string[]) {
  const cut = dateCut(texts);
  return cut && [cut, ...conversionOf(texts.map((text) => new RegExp(cut.regex).exec(text)?.[0] as string))];
}

/** Finds the fields of a list's rows. */
export class RowFields {
  private readonly fields = new Map<string, unknown>();
  /** The elements whose text some field has, or that are not worth one. */
  private readonly covered = new Set<Node>();
  private readonly knownValues = new Set<string>();

  constructor(
    private readonly survey: Survey,
    private readonly list: RowSample,
  ) {}

  all(): Record<string, unknown> {
    this.addTitle();
    if (this.list.link) this.fields.set('link', chainOf(this.list.link.selector, ['url']));
    const most = MOST_FIELDS[this.list.rows[0]?.name === 'tr' ? 'table' : 'other'];
    for (const model of this.list.models)
      for (const top of this.list.spanOf(model))
        for (const spot of spotsIn(this.survey, top)) if (this.fields.size < most) this.consider(spot, top);
    this.addTextAfter();
    const image = this.list.findImage(this.fields.has('price'));
    if (image) this.add('image', chainOf(image.selector, imageSteps(image.found)));
    return Object.fromEntries(this.fields);
  }

  /** The link's text; or in a card that is all link, or has none, what is marked as its title or else comes first. */
  private addTitle(): void {
    const {
      survey,
      list: { link },
    } = this;
    const inLink = link ? spotsIn(survey, link.element) : [];
    const marked = (top: Node) => {
      const inside = elementsIn(top, 100).filter((node) => survey.of(node).text > 0);
      const named = inside.filter((node) => isMarkedAsTitle(node) && spotsIn(survey, node).length === 1);
      return [...named, ...inside.filter(isHeading)].map((element) => ({ element, isOwnText: false }));
    };
    const candidates = [
      ...(link && inLink.length === 1 && !survey.of(link.element).hasHeading
        ? [{ element: link.element, isOwnText: false }]
        : []),
      ...(link ? marked(link.element) : []),
      ...inLink.filter(({ isOwnText }) => isOwnText),
      ...inLink.filter(({ element }) => survey.of(element).text > 8),
      ...marked(this.list.models[0] as Node),
      ...inLink,
    ];
    for (const { element, isOwnText } of candidates.slice(0, 8)) {
      const column = this.list.columnAt(element);
      const texts = column.found.map(isOwnText ? ownLineOf : lineOf).filter(Boolean);
      const wholeTexts = column.found.map((node) => `${lineOf(node)} ${node.attribute('title')}`);
      const areWords = shareOf(texts, (text) => shapeOf(text) === 'words') > 0.5;
      if (!areWords || this.list.fillOf(texts) <= 0.5 || varietyOf(wholeTexts) <= 0.4) continue;
      if (isOwnText) this.addOwnText(column, 'title');
      else this.addText(column, 'title');
      return;
    }
    const caption = link && inLink.length === 0 ? captionOf(link.element) : undefined;
    if (caption)
      this.add('title', chainOf(this.list.columnAt(caption.element).selector, [{ attr: caption.attribute }]));
  }

  private cover(found: Node[]): void {
    for (const element of found) for (const inner of elementsIn(element, 200)) this.covered.add(inner);
  }

  private add(name: string, field: unknown): void {
    const isSecondTitle = name === 'title' && this.fields.has(name);
    this.fields.set(
      unusedName(isSecondTitle ? 'text' : name, [...this.fields.keys(), ...(this.list.link ? ['link'] : [])]),
      field,
    );
  }

  private addText({ selector, found }: Column, name: string): void {
    const everywhere = new CssSelector(selector);
    const steps = textSteps(sampleOf(this.list.rows, 200).flatMap((row) => everywhere.select(row, [], 1)));
    this.add(name, chainOf(selector, steps));
    this.cover(found);
    this.knownValues.add(found.map(lineOf).join('\n'));
  }

  private addOwnText({ selector, found }: Column, name: string): void {
    this.add(name, chainOf(selector, ['ownText', ...textSteps(found, ownLineOf)]));
    for (const element of found) this.covered.add(element);
  }

  private consider({ element, isOwnText }: Spot, top: Node): void {
    if (this.covered.has(element)) return;
    const column = this.list.columnAt(element);
    const { selector, found } = column;
    // This row may have one tag where others have several.
    const grouped = [element, ...found].find((node) => likeElements(node, this.list.topOf(node)).length > 1);
    if (!isOwnText && grouped && this.addGroup(grouped, this.list.topOf(grouped) ?? top)) return;
    const texts = found.map(isOwnText ? ownLineOf : lineOf).filter((text) => shapeOf(text) !== 'blank');
    const name = nameOfText(element, texts, top, [...this.fields.keys()]);
    // What every row says is a label or a button, unless a table has a column for it.
    const isValue = /date|price/.test(shapeOf(texts[0] ?? '')) || (element.name === 'time' && !isOwnText);
    const isConstant = new Set(texts).size === 1 && texts.length > 1 && !isValue;
    const isWorthless =
      this.list.fillOf(texts) < LEAST_FILL ||
      (isConstant && !(isCell(element) && !isOwnText)) ||
      this.knownValues.has(texts.join('\n')) ||
      shareOf(found, (node) => this.covered.has(node)) > 0.5;
    if (!isWorthless) {
      const cut = /^(?:title|summary)$/.test(name) || meanOf(texts, widthOf) > 80 ? undefined : this.dateWithin(texts);
      const parts = labelledParts(texts);
      if (parts.length > 0)
        for (const part of parts)
          this.add(part.name, chainOf(selector, [isOwnText ? 'ownText' : 'text', ...part.steps]));
      else if (cut) this.add('date', chainOf(selector, [isOwnText ? 'ownText' : 'text', ...cut]));
      else if (isOwnText) this.addOwnText(column, name);
      else this.addText(column, name);
    }
    for (const node of [element, ...(isWorthless ? [] : found)]) this.covered.add(node);
  }

  /** The steps to a date that shares its line with other words, if the rows have no other. */
  private dateWithin(texts: string[]) {
    if (this.fields.has('date') || shareOf(texts, (text) => shapeOf(text) === 'date') > 0.5) return undefined;
    return dateSteps(texts);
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
    const compiled = new CssSelector(selectorInRows(element, this.list.rows, group) as string);
    const found = this.list.sample.map((row) => compiled.select(row)).filter((nodes) => nodes.length > 0);
    const { name, field } = pickField(element, this.list.rows, { all: true, taken: [...this.fields.keys()] });
    const isTags = lineage(element, top).some((node) => /\b(?:tags?|keywords)\b/.test(hintsOf(node)));
    if (new Set(found.map(({ length }) => length)).size < 2 && !isTags) return false;
    this.cover([...group, ...found.flat()]);
    if (this.list.fillOf(found) >= LEAST_FILL && varietyOf(found.map((nodes) => nodes.map(lineOf).join())) > 0.3)
      this.add(name, field);
    return true;
  }

  /** In `<a>Title</a> 2026-03-05<br>`, the date is in no element of its own. */
  private addTextAfter(): void {
    const texts = this.list.sample.flatMap(({ next }) =>
      next?.kind === Kind.Text && shapeOf(lineOf(next)) !== 'blank' ? lineOf(next) : [],
    );
    if (this.list.fillOf(texts) < 0.8 || varietyOf(texts) < 0.1) return;
    const after = './following-sibling::node()[1]';
    const areDates = shareOf(texts, (text) => shapeOf(text) === 'date') > 0.6;
    const conversion = conversionOf(texts);
    const cut = conversion.length > 0 || this.fields.has('date') ? undefined : dateSteps(texts);
    if (cut) this.add('date', [after, 'text', ...cut]);
    else this.add(areDates ? 'date' : 'text', [after, ...conversion]);
  }
}
