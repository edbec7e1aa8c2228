import { headingOver } from '../extract/table-cells.js';
import { freeName } from '../import/draft.js';
import type { Node } from '../page/node.js';
import { classesOf, isAboutLooks, wordsOf } from './class-names.js';
import { labelBefore } from './compounds.js';
import { isCell, isHeading, lineage, lineOf, meanOf, shareOf, widthOf } from './elements.js';
import { isHeadingRow } from './likeness.js';
import { isShownAddress, shapeOf } from './shapes.js';

/** By the words that sites use for them in classes. */
const CLASS_WORDS: [name: string, words: RegExp][] = [
  ['price', /\bprice\b/],
  ['author', /\b(?:author|byline|writer|user ?name|nickname|user)\b/],
  ['date', /\b(?:date|time|pubdate|pubtime|published)\b/],
  ['summary', /\b(?:summary|desc|description|abstract|excerpt|snippet|intro|digest|teaser|brief)\b/],
  ['title', /\b(?:title|tit|headline|subject)$/],
  ['tag', /\b(?:tags?|keywords?)\b/],
  ['category', /\b(?:category|cat|channel)\b/],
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
  /^(?:[a-z]{1,2}|.*\d.*|icons?|item|list|box|con|cont|info|main|col|cell|wrap|inner|link|btn|span|div|txt)$/;
const TITLE_WIDTH = 12;
const SUMMARY_WIDTH = 70;

/** A name for a field from a page's own words: a column's heading, a label or a key. */
export function nameFromLabel(label: string): string | undefined {
  const words = wordsOf(label);
  const name = LABELS.find(([, pattern]) => pattern.test(words))?.[0] ?? words.replaceAll(' ', '_');
  return /\p{L}/u.test(name) && name.length <= 30 ? name : undefined;
}

export const unusedName = (name: string, taken: Iterable<string>) => freeName(name, taken, '_');

/** The label that all the texts begin with, as in `Author: Ann`. */
export function sharedLabel(texts: string[]): string | undefined {
  const label = /^\p{L}[\p{L} ]{0,19}(?:：\s*|\s?:\s+)(?=\S)/u.exec(texts[0] ?? '')?.[0];
  return label && texts.every((text) => text.startsWith(label.trim())) ? label.trim() : undefined;
}

function statedName(line: Node[], texts: string[], isInRow: boolean): string | undefined {
  const cell = isInRow ? line.find(isCell) : undefined;
  const label =
    (cell && headingOver(cell, isHeadingRow)) ??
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
export function nameOfText(element: Node, texts: string[], row: Node | undefined): string {
  const whole = lineOf(element);
  // The elements around it speak for it as far as they hold nothing else.
  const line = lineage(element, element === row ? row.parent : row)
    .slice(0, 4)
    .filter((node) => node === element || lineOf(node) === whole);
  const stated = statedName(line, texts, row !== undefined);
  if (stated) return stated;

  const isMostly = (shape: string) => shareOf(texts, (text) => shapeOf(text) === shape) > 0.6;
  if (isMostly('price')) return 'price';
  if (isMostly('date') || element.name === 'time') return 'date';
  const classes = line
    .flatMap(classesOf)
    .filter((name) => !isAboutLooks(name))
    .map(wordsOf);
  const known = classes.map((words) => CLASS_WORDS.find(([, pattern]) => pattern.test(words))?.[0]).find(Boolean);
  if (known && !(known === 'date' && !/\d/.test(whole))) return known;
  if (line.some(isHeading)) return 'title';
  const width = meanOf(texts, widthOf);
  if (shareOf(texts, isShownAddress) > 0.6) return 'address';
  if (shareOf(texts, (text) => /^[[【].{1,12}[\]】]$/.test(text)) > 0.6) return 'category';
  if (line.some((node) => node.name === 'a') && width >= TITLE_WIDTH) return 'title';
  const word = classes.map((words) => words.split(' ').findLast((one) => !IDLE_WORDS.test(one))).find(Boolean);
  return word ?? (width >= SUMMARY_WIDTH ? 'summary' : isMostly('number') ? 'number' : 'text');
}
