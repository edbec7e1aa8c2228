import { ArticleFacts, headingText } from '../extract/article/facts.js';
import { itemsOfType, readStructured } from '../extract/structured/structured.js';
import type { Node } from '../page/node.js';
import type { Page } from '../page/page.js';
import { classesOf, hintsOf } from './class-names.js';
import { labelBefore } from './compounds.js';
import { bestOf, childElements, isHeading, lineage, lineOf, select, sumOf, widthOf } from './elements.js';
import { unusedName } from './field-names.js';
import { selectorOfOne } from './page-selector.js';
import { pickField } from './pointing.js';
import { chainOf, conversionOf, readDate } from './readings.js';
import { dateIn, shapeOf } from './shapes.js';
import type { Survey } from './survey.js';
import { dateCut, isOneValue } from './values.js';

/** A date or a price belongs to the headline if it is among so many elements after it. */
const HEADLINE_REACH = 60;
/** The body is the innermost element with this share of the page's sentences. */
const BODY_SHARE = 0.75;
const SHORTEST_BODY = 30;
const MOST_FIELDS = 30;

/** A page that is about one thing: an article, or a product or the like. */
export class SinglePage {
  private readonly facts: ArticleFacts;
  private readonly headline: Node | undefined;
  /** What follows the headline. */
  private readonly nearby: Node[];
  private readonly proseIn = new Map<Node, number>();
  private readonly declared: string;
  readonly body: Node | undefined;

  /** Nothing in `rows` counts as the page's own. */
  constructor(
    page: Page,
    private readonly survey: Survey,
    rows: Node[],
  ) {
    const { root } = survey;
    const { items } = readStructured(root, (href) => href);
    this.facts = new ArticleFacts(root, items, page);
    const types = items.map((item) => JSON.stringify([item['@type'], item.type]));
    this.declared = itemsOfType(items, ['Product']).length > 1 ? '' : types.join();
    const inRows = new Set(rows);
    const own = survey.elements.filter(
      (element) => !((inRows.has(element) || inRows.has(element.parent as Node)) && inRows.add(element)),
    );
    this.headline = this.findHeadline(own);
    const at = this.headline ? own.indexOf(this.headline) : own.length;
    this.nearby = own.slice(at + 1, at + HEADLINE_REACH).filter((element) => survey.of(element).text > 0);
    for (const element of own.toReversed()) {
      const { prose, prominence } = survey.of(element);
      const children = childElements(element);
      const direct = Math.max(0, prose - sumOf(children, (child) => survey.of(child).prose));
      const inner = sumOf(children, (child) => this.proseIn.get(child) ?? 0);
      if (prose > 0) this.proseIn.set(element, direct * prominence ** 2 + inner);
    }
    this.body = this.findBody();
  }

  /** The width of its running text. */
  get prose(): number {
    return (this.body && this.proseIn.get(this.body)) ?? 0;
  }

  get saysArticle(): boolean {
    return (
      /Article|Posting|"article"/.test(this.declared) ||
      select('meta[name=ArticleTitle i]', this.survey.root, 1).length > 0
    );
  }

  get isProduct(): boolean {
    return this.headline !== undefined && (/"product"/i.test(this.declared) || this.price() !== undefined);
  }

  get isDated(): boolean {
    return this.nearby.some((element) => this.isShort(element) && this.survey.of(element).hasDate);
  }

  /** A notice may have no whole sentence, but only a few lines in a block below its headline. */
  shortBody(): Node | undefined {
    const unlinked = (element: Node) => this.survey.of(element).text - this.survey.of(element).linked;
    const blocks = this.nearby.filter((element) => {
      const { parts, prominence, linked } = this.survey.of(element);
      return parts > 1 && prominence === 1 && unlinked(element) > Math.max(linked, SHORTEST_BODY);
    });
    return this.headline && isHeading(this.headline) ? bestOf(blocks, unlinked) : undefined;
  }

  articleFields(): Record<string, unknown> {
    const { headline, facts } = this;
    const body = this.body ?? this.shortBody();
    const author = facts.author();
    const byline = author === null ? undefined : this.nearby.findLast((element) => lineOf(element) === author);
    const { text, linked } = this.survey.of(body);
    // Where the text shares its element with much else, or that has no name, Readability does better than a selector.
    const isClean =
      body &&
      body.name !== 'body' &&
      linked < 0.3 * text &&
      !(headline && lineage(headline).includes(body) && this.prose < 0.7 * text);
    const holdsMost = this.survey.of(body).prose >= 0.3 * this.survey.of(this.survey.elements[0]).prose;
    const selector = isClean && holdsMost ? selectorOfOne(body) : undefined;
    return {
      title:
        headline && lineOf(headline) === facts.title()
          ? selectorOfOne(headline)
          : facts.title() === null
            ? undefined
            : [{ article: 'title' }],
      date: this.dateField(),
      author: byline ? selectorOfOne(byline) : author === null ? undefined : [{ article: 'author' }],
      body: selector && !selector.includes(':nth-') ? selector : ['article', 'text'],
    };
  }

  /** The headline, the values that have labels, and those beside the headline that have classes. */
  recordFields(): Record<string, unknown> {
    const { headline, survey } = this;
    const fields = new Map<string, unknown>();
    const used = new Set<Node>();
    const add = (element: Node | undefined, wanted?: string) => {
      if (!element || fields.size >= MOST_FIELDS || lineage(element).some((node) => used.has(node))) return;
      const { name, field } = pickField(element, undefined);
      used.add(element);
      fields.set(unusedName(wanted ?? name, fields.keys()), field);
    };
    add(headline, 'title');
    add(this.price(), 'price');
    for (const element of this.labelled()) add(element);
    const around = new Set(lineage(headline ?? survey.root).slice(1, 2));
    for (const element of this.nearby) {
      const isBeside = lineage(element).some((node) => around.has(node)) && survey.of(element).prominence === 1;
      const isNamed = classesOf(element).length > 0 || element.name === 'time' || element.hasAttribute('itemprop');
      if (isBeside && isNamed && this.isShort(element) && isOneValue(survey, element) && !survey.of(element).hasLink)
        add(element);
    }
    const longest = bestOf(this.proseIn.keys(), (element) =>
      survey.of(element).hasOwnText ? (this.proseIn.get(element) as number) : 0,
    );
    const isApart = this.body && this.isBelowHeadline(this.body) && this.prose > 0.8 * survey.of(this.body).text;
    add(isApart ? this.body : longest, 'description');
    const title = headline ? lineOf(headline) : undefined;
    add(
      survey.elements.find(
        (node) => node.name === 'img' && (node.attribute('alt') === title || node.attribute('itemprop') === 'image'),
      ),
      'image',
    );
    return Object.fromEntries(fields);
  }

  labelled(): Node[] {
    const { survey } = this;
    const isValue = (element: Node) => {
      const { text, prominence } = survey.of(element);
      return text > 0 && text < 300 && prominence === 1 && element.name !== 'th' && labelBefore(element) !== undefined;
    };
    return survey.elements.filter((element) => this.isBelowHeadline(element) && isValue(element)).slice(0, MOST_FIELDS);
  }

  private isBelowHeadline = (element: Node) => element.order > (this.headline?.order ?? 0);
  private isShort = (element: Node) => this.survey.of(element).text < 120;

  private price(): Node | undefined {
    const isPrice = (element: Node) =>
      this.survey.of(element).text < 30 &&
      this.survey.of(element).prominence === 1 &&
      shapeOf(lineOf(element)) === 'price' &&
      !(this.survey.of(element.parent).hasOwnText && this.survey.of(element.parent).prose > 0);
    return this.nearby.find(isPrice);
  }

  private findHeadline(elements: Node[]): Node | undefined {
    const title = this.facts.title();
    const width = widthOf(title ?? '');
    const shown = elements.filter((element) => {
      const { text } = this.survey.of(element);
      return text > width * 0.6 && text <= width && headingText(element) === title;
    });
    const rank = (node: Node) =>
      (node.name === 'h1'
        ? 4
        : isHeading(node)
          ? 3
          : /\btit/.test(hintsOf(node))
            ? 2
            : Number(this.survey.of(node).hasOwnText)) +
      this.survey.of(node).prominence / 2;
    const isMain = (node: Node) =>
      node.name === 'h1' &&
      this.survey.of(node).prominence === 1 &&
      this.survey.of(node).text > this.survey.of(node).linked;
    const best = bestOf(shown, rank);
    // A title that stands only in the margin is the site's name.
    return best && (isHeading(best) || this.survey.of(best).prominence === 1) ? best : (elements.find(isMain) ?? best);
  }

  private findBody(): Node | undefined {
    let body = this.survey.elements[0];
    if (!body || !this.proseIn.get(body)) return undefined;
    for (;;) {
      const child: Node | undefined = bestOf(childElements(body), (one) => this.proseIn.get(one) ?? 0);
      const holdsMost = child && (this.proseIn.get(child) ?? 0) >= BODY_SHARE * (this.proseIn.get(body) as number);
      if (!child || !holdsMost || /^(?:p|pre|blockquote|ul|ol|li)$/.test(child.name)) return body;
      body = child;
    }
  }

  /** By a selector, if the date that the page declares is also shown by the headline. */
  private dateField(): unknown {
    const stated = this.facts.date();
    const agrees = (written: string | undefined) => readDate(written ?? '')?.startsWith(stated?.slice(0, 10) ?? '');
    const time = this.nearby.find((node) => node.name === 'time' && agrees(node.attribute('datetime')));
    if (time) return chainOf(selectorOfOne(time), ['date']);
    const shown = this.nearby.find(
      (node) => this.survey.of(node).hasOwnText && this.isShort(node) && agrees(dateIn(lineOf(node))),
    );
    if (shown === undefined) return stated === null ? undefined : [{ article: 'date' }];
    const text = lineOf(shown);
    const whole = conversionOf([text]);
    return chainOf(
      selectorOfOne(shown),
      whole.length > 0 ? whole : ['text', dateCut([text]) as { regex: string }, 'date'],
    );
  }
}
