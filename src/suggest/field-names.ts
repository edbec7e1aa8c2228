import { headingOver } from '../extract/table-cells.js';
import { freeName } from '../import/draft.js';
import type { Node } from '../page/node.js';
import { meaningsOf, wordsOf } from './class-names.js';
import { labelBefore } from './compounds.js';
import {
  bestOf,
  childElements,
  isCell,
  isHeading,
  isLink,
  isStruck,
  lineage,
  lineOf,
  meanOf,
  neighbour,
  select,
  shareOf,
  widthOf,
} from './elements.js';
import { isHeadingRow, likeElements } from './likeness.js';
import { isShownAddress, shapeOf, unitOf } from './shapes.js';

const TITLE_CLASS = /\b(?:title|tit|headline|subject)$/;
/** By the words that sites use for them in classes. */
const CLASS_WORDS: [name: string, words: RegExp][] = [
  ['title', TITLE_CLASS],
  ['price', /\bprice\b/],
  ['author', /\b(?:authors?|byline|writer|\w*user ?(?:name)?|nickname)\b/],
  ['date', /\b(?:date|time|pubdate|pubtime|published)\b/],
  ['summary', /\b(?:summary|desc|description|abstract|excerpt|snippet|intro|digest|teaser|brief)\b/],
  ['tag', /\b(?:tags?|keywords?)\b/],
  ['category', /\b(?:category|cat|channel)\b/],
  ['score', /\bscore$/],
  ['company', /\b(?:company|employer)(?: name)?$/],
];
/** By the words that sites use in the addresses of their pages. */
const ADDRESS_WORDS: [name: string, words: RegExp][] = [
  ['author', /\b(?:u|uid|users?|members?|memberlist|authors?|profile|people)\b/],
  ['category', /\b(?:category|categories|typeid)\b/],
  ['tag', /\btag(?:s|ged)?\b/],
];
const LABELS: [name: string, label: RegExp][] = [
  ['title', /^(?:(?:文章|新闻|公告|信息)?标题|標題|headline)$/],
  ['date', /^(?:(?:[发發][布佈表])?(?:日期|时间|時間)|date published)$/],
  ['author', /^(?:作者|发布人)$/],
  ['price', /^(?:价格|價格|售价)$/],
  ['source', /^(?:来源|來源)$/],
];
/** They say what a thing looks like or where it lies, and not what it is. */
const IDLE_WORDS =
  /^(?:[a-z]{1,2}|.*\d.*|icons?|item|list|box|con|cont|info|main|col|cell|wrap(?:per)?|muted|base|inner|links?|btn|span|div|txt|num|pic)$/;
const TITLE_WIDTH = 12;
const LONGEST_NAME = 30;
const SHORTEST_SUMMARY = 20;
const SUMMARY_WIDTH = 70;

/** A name for a field from a page's own words: a column's heading, a label or a key. */
export function nameFromLabel(label: string): string | undefined {
  // Without the mark of a footnote.
  const words = wordsOf(label.replace(/(?<=.)\[\w{1,2}\]/g, ''));
  const name = LABELS.find(([, pattern]) => pattern.test(words))?.[0] ?? words.replaceAll(' ', '_');
  return /\p{L}/u.test(name) && name.length <= 30 ? name : undefined;
}

export const isMarkedAsTitle = (element: Node) => meaningsOf(element).some((words) => TITLE_CLASS.test(words));

export const unusedName = (name: string, taken: Iterable<string>) => freeName(name, taken, '_');

/** The label that all the texts begin with, as in `Author: Ann`. */
export function sharedLabel(texts: string[]): string | undefined {
  const label = /^\p{L}[\p{L} ]{0,19}(?:：\s*|\s?:\s+)(?=\S)/u.exec(texts[0] ?? '')?.[0];
  return label && texts.every((text) => text.startsWith(label.trim())) ? label.trim() : undefined;
}

/** Below a cell that spans rows, the place of a heading no longer tells its column. */
const isWholeHeadingRow = (row: Node) =>
  isHeadingRow(row) &&
  !neighbour(row, 'previous')?.children.some((cell) => isCell(cell) && Number(cell.attribute('rowspan')) > 1);

/** `comments`, if most texts are like `3 comments`. */
function countedThing(texts: string[]): string | undefined {
  const longest = bestOf(texts.filter(unitOf), (text) => text.replace(/\P{L}/gu, '').length);
  const unit = longest && unitOf(longest);
  if (!unit || unit.length < 3 || shareOf(texts, (text) => unitOf(text) === unit) <= 0.6) return undefined;
  return nameFromLabel(longest.slice(longest.lastIndexOf(unit)));
}

function statedName(line: Node[], texts: string[], isInRow: boolean): string | undefined {
  const cell = isInRow ? line.find(isCell) : undefined;
  const label =
    (cell && headingOver(cell, isWholeHeadingRow)) ??
    line.map(labelBefore).find((one) => one && !(isInRow && one.name === 'dt' && !line[1]));
  const property = line.map((node) => node.attribute('itemprop')).find(Boolean);
  const written = [
    property === 'name' && isHeading(line[0] as Node) ? 'title' : property,
    label && lineOf(label),
    sharedLabel(texts),
  ];
  return written.map((text) => text && nameFromLabel(text)).find(Boolean) || undefined;
}

/** What to call the text of an element. `texts` are its values in the rows, and `row` the one that it lies in. */
export function nameOfText(element: Node, texts: string[], row: Node | undefined, taken: string[]): string {
  const whole = lineOf(element);
  const like = likeElements(element, row);
  // The elements around it speak for it as far as they hold nothing else but a unit, or only more of its kind.
  const isJustIt = (node: Node) =>
    lineOf(node).length <= whole.length + 1 ||
    (node === element.parent && element.name === 'a' && like.length > 1 && like.length === childElements(node).length);
  const line = lineage(element, element === row ? row.parent : row)
    .slice(0, 4)
    .filter((node) => node === element || isJustIt(node));
  const stated = statedName(line, texts, row !== undefined);
  if (stated) return stated;

  const isMostly = (shape: string) => shareOf(texts, (text) => shapeOf(text) === shape) > 0.6;
  if (isMostly('price')) return isStruck(element) ? 'old_price' : 'price';
  if (isMostly('date') || element.name === 'time') return 'date';
  const width = meanOf(texts, widthOf);
  const fits = (name: string) =>
    ({
      title: row === undefined || !taken.includes('title'),
      date: /\d/.test(whole),
      summary: width >= SHORTEST_SUMMARY,
    })[name] ?? true;
  const classes = line.flatMap(meaningsOf);
  const [known] = classes.flatMap((words) =>
    CLASS_WORDS.filter(([name, pattern]) => pattern.test(words) && fits(name)),
  );
  if (known) return known[0];
  if (line.some(isHeading) && fits('title')) return 'title';
  const address = line.find(isLink)?.attribute('href') ?? '';
  const [linked] = ADDRESS_WORDS.find(([, pattern]) => pattern.test(address)) ?? [];
  if (linked && width < LONGEST_NAME && !isMostly('number') && !fits('title')) return linked;
  if (shareOf(texts, isShownAddress) > 0.6) return 'address';
  if (shareOf(texts, (text) => /^[[【]\D{1,12}[\]】]$/.test(text)) > 0.6) return 'category';
  const isOnlyLink = row !== undefined && select('a[href]', row, 2).length === 1 && !isMostly('number');
  if (line.some((node) => node.name === 'a') && (width >= TITLE_WIDTH || isOnlyLink) && fits('title')) return 'title';
  const isTelling = (word: string) => !IDLE_WORDS.test(word) && !TITLE_CLASS.test(word) && fits(word);
  const word = classes.map((words) => words.split(' ').findLast(isTelling)).find(Boolean);
  const plain = width >= SUMMARY_WIDTH ? 'summary' : isMostly('number') ? 'number' : 'text';
  return countedThing(texts) ?? word ?? plain;
}
