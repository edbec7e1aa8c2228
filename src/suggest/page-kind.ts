// Whether a page is about its best list, or about one thing that has a list beside it.
import type { Node } from '../page/node.js';
import { sampleOf, shareOf, sumOf } from './elements.js';
import { isBuiltAlike, isLabelledValue } from './likeness.js';
import type { List } from './main-list.js';
import { findNext } from './next-link.js';
import type { SinglePage } from './single-page.js';
import type { Survey } from './survey.js';

const LEAST_SCORE = { inBody: 1.2, inMargin: 30 };
/** More running text than this is no summary or introduction. */
const LONG_TEXT = 600;
/** A notice that has a headline and a date counts for this much, however little it says. */
const SHORTEST_NOTICE = 20;
/** What a product's own price and headline weigh against a list of others. */
const PRODUCT_WEIGHT = 1000;
const LONG_TABLE = 20;

const isInMargin = (survey: Survey, rows: Node[]) => survey.of(rows[0]?.parent).prominence < 1;

/** As opposed to a few links in a corner. */
export const isNoteworthy = (survey: Survey, { rows, score }: List) =>
  score >= LEAST_SCORE[isInMargin(survey, rows) ? 'inMargin' : 'inBody'];

/** Whether each row stands for something of its own: it has a date or a price, or leads to a page. */
export function areEntries(survey: Survey, rows: Node[]): boolean {
  const isEntry = (row: Node) => {
    const { hasDate, hasPrice, hasLink, hasLinkedHeading, prose } = survey.of(row);
    return hasDate || hasPrice || hasLinkedHeading || (hasLink && prose < LONG_TEXT);
  };
  return shareOf(sampleOf(rows), isEntry) > 0.7;
}

/** The sections of a text have a plain heading each, and little else in common. */
function areSections(survey: Survey, rows: Node[]): boolean {
  const isPlain = (row: Node) => {
    const { hasHeading, hasLinkedHeading, hasDate, hasPrice, hasImage } = survey.of(row);
    return hasHeading && !(hasLinkedHeading || hasDate || hasPrice || hasImage);
  };
  const lengths = rows.map((row) => survey.of(row).text);
  const areAlike = rows.every((row) => isBuiltAlike(row, rows[0] as Node));
  return shareOf(rows, isPlain) > 0.7 && !areAlike && Math.max(...lengths) > 3 * Math.min(...lengths);
}

/** As opposed to the paragraphs or sections of one text, or the properties of one thing. */
export function holdsRecords(survey: Survey, rows: Node[]): boolean {
  const sample = sampleOf(rows);
  const proses = sample.map((row) => survey.of(row).prose);
  const [longest, all] = [Math.max(...proses), sumOf(proses, Number)];
  const isSentence = (row: Node) => {
    const { hasOwnText, prose, linked, hasDate } = survey.of(row);
    return hasOwnText && prose > 2 * linked && row.name !== 'li' && !hasDate;
  };
  if (shareOf(sample, isLabelledValue) > 0.8 || shareOf(sample, isSentence) > 0.5) return false;
  if (areSections(survey, sample)) return false;
  if (longest > LONG_TEXT && longest > 0.8 * all) return false;
  return areEntries(survey, rows) || (rows.length > 2 && all < LONG_TEXT * sample.length);
}

/** A long table says much in few words. Below a dated headline, it is a notice's attachment. */
function isTableOfData(survey: Survey, rows: Node[], single: SinglePage): boolean {
  const [first] = rows as [Node];
  if (first.name !== 'tr' || rows.length < LONG_TABLE || single.isDated || single.isProduct) return false;
  return !isInMargin(survey, rows) && 2 * sumOf(rows, (row) => survey.of(row).text) > single.prose;
}

/** Articles and products have lists beside them, and lists have introductions. */
export function outweighs(survey: Survey, { rows, score }: List, single: SinglePage): boolean {
  if (isTableOfData(survey, rows, single)) return true;
  const isPaged = !isInMargin(survey, rows) && findNext(survey.root, rows).isAtEnd;
  const arePriced = shareOf(sampleOf(rows), (row) => survey.of(row).hasPrice) > 0.7;
  const signsOfArticle = (single.saysArticle ? 3 : 1) * (single.isDated ? 3 : 1);
  const mayBeIntroduction = signsOfArticle === 1 && single.prose < LONG_TEXT;
  // Rows that are no entries were not left out of the page's text, so they weigh on both sides.
  const ownProse = areEntries(survey, rows) ? 0 : sumOf(rows, (row) => survey.of(row).prose);
  const prose = signsOfArticle > 1 ? Math.max(single.prose, SHORTEST_NOTICE) : Math.max(0, single.prose - ownProse);
  const against = prose * (mayBeIntroduction ? 0.5 : 1.5 * signsOfArticle) + (single.isProduct ? PRODUCT_WEIGHT : 0);
  return score * (isPaged ? 4 : 1) * (arePriced && !single.isProduct ? 3 : 1) > against;
}
