import { decodeHTML } from 'entities/decode';
import { CssSelector } from '../../page/css/selector.js';
import type { Json } from '../../page/json.js';
import type { Node } from '../../page/node.js';
import type { Page } from '../../page/page.js';
import { visibleText } from '../../page/text.js';
import { DateReader } from '../date.js';
import { type Item, isItem } from '../structured/item.js';
import { chooseTitle } from './title.js';

/** By the names of `<meta>` tags, best first. `ArticleTitle` and `PubDate` are the standard of China's government sites. */
const META_NAMES = {
  title: [/^articletitle$/, /^og:title$/, /^(?:twitter:|dc\.|dcterms?[.:])?title$/],
  date: [
    /publish|pub_?(?:date|time)|release_?date|issued/,
    /^(?:\w+[.:])*(?:date|time|ptime|create_?(?:at|time|date)|created)$/,
  ],
  author: [/^(?:(?:og:)?article:|og:|parsely-|sailthru\.)?author$/, /^(?:byl|dc\.creator|dcterms?[.:]creator)$/],
  site: [/^(?:og:site_name|sitename)$/],
};

const TIME = String.raw`(?:[\sT]*\d\d?[:：时]\d\d(?:[:：分]\d\d)?)?`;
const MONTH = String.raw`(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?`;
const DATE = String.raw`(?<!\d)(?:(?:19|20)\d\d ?[年./-] ?\d\d? ?[月./-] ?\d\d?(?: ?日)?${TIME}|(?:${MONTH} \d\d?|\d\d? ${MONTH}),? \d{4})`;
export const ANY_DATE = new RegExp(DATE);
const LABELLED_DATE = new RegExp(
  String.raw`(?:[发發][布佈表稿文](?:时间|時間|日期|于)|Published|Posted)(?: on)?[\s:：]*(${DATE})`,
);
const DATE_IN_URL = /[/_t-]((?:19|20)\d\d)[/-]?([01]\d)[/-]?([0-3]\d)(?!\d)/;
/** A name ends at a wide gap, a bracket or the next label. */
const LABELLED_AUTHOR =
  /(?:作者|撰稿人?|撰文|^文)(?: ?[:：]| ?[/／|丨]) ?((?:(?!来源|來源|[发發][布佈表]|时间|日期|编辑|責任|责任|责编|浏览|点击|阅读|字[号体]|\S{2,4}[:：])[\p{L}·、 ]){2,30})/mu;
/** How far below the headline its date and byline are looked for, in characters. */
const BYLINE_REACH = 300;

const ANCHORS = new CssSelector('a[href^="#"]');
const selectors = new Map<string, CssSelector>();
const dates = new DateReader({});
const squeezed = (text: string) => text.replace(/\s+/g, ' ').trim();

/** Without the ¶ or # by which a manual's heading links to itself. */
export function headingText(heading: Node): string {
  const text = squeezed(visibleText(heading));
  const marks = ANCHORS.select(heading).map((anchor) => squeezed(visibleText(anchor)));
  const mark = marks.find((one) => /^[^\p{L}\p{N}]{1,2}$/u.test(one));
  if (mark === undefined) return text;
  return (text.endsWith(mark) ? text.slice(0, -mark.length) : text.replace(mark, '')).trim();
}

/** The title, date and author of an article. What the page declares is trusted first, then what it shows by the headline. */
export class ArticleFacts {
  constructor(
    private readonly root: Node,
    private readonly items: Item[],
    private readonly page: Page,
  ) {}

  title(): string | null {
    const declared = [...this.stated('headline'), ...this.metas('title'), ...this.texts('title:not(svg *)')];
    return chooseTitle({
      declared,
      sites: this.metas('site'),
      // A logo links to the home page.
      mainHeadings: this.texts(
        'h1:not(:has(a[href="/"]), a[href="/"] *, [class*=logo i], [class*=logo i] *)',
        headingText,
      ),
      headings: this.texts('h1, h2, h3, [class*=title i], [id*=title i]', headingText),
    });
  }

  date(): string | null {
    for (const written of this.writtenDates()) {
      const reading = written ? dates.read(written, this.page.fetchedAt) : undefined;
      if (reading && 'value' in reading && !reading.value.startsWith('000')) return reading.value;
    }
    return null;
  }

  author(): string | null {
    for (const written of this.writtenAuthors()) {
      const name = squeezed(written?.split(ANY_DATE)[0] ?? '').replace(/^(?:(?:written )?by\b|作者)[\s:：]*/i, '');
      if (name !== '' && name.length <= 100 && !/^(?:https?:)?\/\//.test(name)) return name;
    }
    return null;
  }

  private *writtenDates(): Generator<string | undefined> {
    yield* this.stated('datePublished');
    // Without a year, it is an age or a time of day.
    yield* this.metas('date').filter((text) => /\d{4}/.test(text));
    const datetimes = (pattern: string) =>
      this.select(pattern).map((node) => node.attribute('datetime') ?? node.attribute('content') ?? visibleText(node));
    yield* datetimes('[itemprop~=datePublished], time[pubdate], time.published');
    const text = visibleText(this.root);
    const byline = this.belowTitle(text);
    yield LABELLED_DATE.exec(byline)?.[1];
    yield ANY_DATE.exec(byline)?.[0];
    yield LABELLED_DATE.exec(text)?.[1];
    yield datetimes('article time')[0];
    if (this.root.parent === null) yield DATE_IN_URL.exec(this.page.url)?.slice(1).join('-');
  }

  private *writtenAuthors(): Generator<string | undefined> {
    yield [...new Set(this.stated('author'))].join(', ');
    // On Chinese sites the meta tag usually names the site, and the text the writer.
    const text = visibleText(this.root);
    yield LABELLED_AUTHOR.exec(this.belowTitle(text))?.[1];
    yield LABELLED_AUTHOR.exec(text)?.[1];
    yield* this.metas('author');
    for (const pattern of ['[rel~=author], [itemprop~=author]', '.author-name, .author, #js_name', '.byline'])
      yield this.texts(pattern)[0];
  }

  /** The start of the text after the headline, which a trail of links may repeat further up. */
  private belowTitle(text: string): string {
    const title = this.title();
    if (title === null) return '';
    const lines = text.split('\n').map(squeezed);
    const exact = lines.indexOf(title);
    const at = exact === -1 ? lines.findIndex((line) => line.includes(title)) : exact;
    return at === -1
      ? ''
      : lines
          .slice(at + 1)
          .join('\n')
          .slice(0, BYLINE_REACH);
  }

  /** A property of the first article in the structured data that has it. */
  private stated(property: string): string[] {
    const names = (value: Json | undefined): string[] => {
      if (Array.isArray(value)) return value.flatMap(names);
      if (isItem(value)) return names(value.name);
      return typeof value === 'string' && value.trim() !== '' ? [squeezed(decodeHTML(value))] : [];
    };
    const articles = this.items.filter((item) => /Article|Posting|Report/.test(JSON.stringify(item['@type'] ?? '')));
    return articles.map((item) => names(item[property])).find((found) => found.length > 0) ?? [];
  }

  private metas(kind: keyof typeof META_NAMES): string[] {
    const metas = this.select('meta[content]');
    const nameOf = (meta: Node) => (meta.attribute('property') ?? meta.attribute('name') ?? '').trim().toLowerCase();
    return META_NAMES[kind]
      .flatMap((pattern) => metas.filter((meta) => pattern.test(nameOf(meta))))
      .flatMap((meta) => squeezed(meta.attribute('content') as string) || []);
  }

  private texts(pattern: string, read: (node: Node) => string = visibleText): string[] {
    return this.select(pattern).flatMap((node) => squeezed(read(node)) || []);
  }

  private select(pattern: string): Node[] {
    const selector = selectors.get(pattern) ?? new CssSelector(pattern);
    selectors.set(pattern, selector);
    return selector.select(this.root);
  }
}
