import type { Node } from '../page/node.js';
import {
  bestOf,
  groupsOf,
  isCell,
  isHeading,
  lineOf,
  linkAt,
  meanOf,
  neighbour,
  sampleOf,
  shareOf,
  sumOf,
} from './elements.js';
import { featuresOf, isBuiltAlike, isHeadingRow } from './likeness.js';
import { kindOf, outlineOf, repeatsIn } from './repeats.js';
import { SIBLING_REACH } from './row-selector.js';
import type { Survey } from './survey.js';

export interface List {
  rows: Node[];
  /** The rows and the siblings that go with them. */
  extent: Node[];
  /** About the width of the text that a person would want from it. */
  score: number;
}

/** A link that is no longer than this could be in any menu. */
const MENU_WIDTH = 10;
const WORTH = {
  row: 1,
  longestHeadline: 60,
  part: 6,
  mostParts: 6,
  text: 0.15,
  mostText: 300,
  mark: 20,
  image: 10,
  linksBesideHeadline: 4,
};
/** So many candidates, by their rough score, get a close look. */
const FINALISTS = 40;

/** The siblings after a row that go with it, as a `dd` does with its `dt`. */
export function followersOf(row: Node, rows: Set<Node>): Node[] {
  const followers = [];
  let next = neighbour(row, 'next');
  for (; next && !rows.has(next) && followers.length < SIBLING_REACH; next = neighbour(next, 'next'))
    followers.push(next);
  return followers;
}

/** What sets a record apart from a menu's entry: a headline, further values, a date or a price. */
function worthOf(survey: Survey, row: Node, followers: Node[] = []): number {
  const own = survey.of(row);
  const all = [own, ...followers.map((node) => survey.of(node))];
  const parts = sumOf(all, (one) => one.parts) + Number(own.hasLink);
  const worth =
    WORTH.row +
    Math.min(Math.max(own.headline - MENU_WIDTH, 0), WORTH.longestHeadline) +
    WORTH.part * Math.min(Math.max(parts - 1, 0), WORTH.mostParts) +
    WORTH.text *
      Math.min(
        sumOf(all, (one) => one.text - one.linked),
        WORTH.mostText,
      );
  const marks =
    WORTH.mark *
      (Number(all.some((one) => one.hasDate)) + Number(all.some((one) => one.hasPrice)) + Number(own.hasHeading)) +
    WORTH.image * Number(own.hasImage && own.text + own.headline > 0);
  // A lone date or price is a field, and a lone sentence a paragraph.
  const isLone = parts < 2 && !own.hasLink;
  const isSentence = own.hasOwnText && own.prose > 2 * own.linked && row.name !== 'li';
  // What has many links and no chief one is a box with a list in it.
  const focus = Math.min(1, (WORTH.linksBesideHeadline * (own.headline + MENU_WIDTH)) / (own.linked || 1)) ** 2;
  // The row's own classes speak of the row, as in "post has-comments".
  return (isLone || isSentence ? worth / 5 : worth + marks) * focus * survey.of(row.parent).prominence;
}

/** Poor rows add less and less, or a menu of a hundred entries would beat any short list. */
const totalOf = (worth: number, count: number) => worth * (count - 1) ** Math.min(1, 0.5 + worth / 40);

/** Leaves out headings, pagers and advertisements: what lacks the things that nearly all the others have. */
function withoutOddOnes(survey: Survey, all: Node[]): Node[] {
  let rows = all.filter((row, at) => !((at === 0 || row.parent !== all[at - 1]?.parent) && isHeadingRow(row)));
  const linked = rows.filter((row) => survey.of(row).hasLink);
  const [model] = linked;
  if (model && linked.length >= 0.7 * rows.length && model.name !== 'tr')
    rows = rows.filter((row) => survey.of(row).hasLink || (survey.of(row).parts > 1 && isBuiltAlike(row, model)));
  if (rows[0]?.name === 'a' && shareOf(rows, (row) => survey.of(row).hasDate) >= 0.6)
    rows = rows.filter((row) => survey.of(row).hasDate || survey.of(row).parts > 0);
  if (rows[0]?.name === 'tr') {
    const cellsOf = (row: Node) => row.children.filter(isCell).length;
    const usual = bestOf(
      groupsOf(rows, (row) => [cellsOf(row)]),
      ([, group]) => group.length,
    )?.[0] as number;
    return rows.filter((row) => cellsOf(row) > usual / 2 && row.children.some(({ name }) => name === 'td'));
  }
  return rows;
}

/** From 0 to 1: how far the rows are built of the same things. */
function regularityOf(sample: Node[]): number {
  const features = sample.map(featuresOf);
  const holders = groupsOf(features, (own) => [...own]);
  const usual = [...holders].flatMap(([feature, group]) => (group.length > sample.length / 2 ? feature : []));
  return meanOf(features, (own) => {
    const shared = usual.filter((feature) => own.has(feature)).length;
    // A row that lacks what the others have is odder than one that has more.
    return (shared + 0.5) / (usual.length + 0.5 + Math.min(0.15 * (own.size - shared), 0.5 * usual.length + 1));
  });
}

/** Whether the rows come in pairs, as when each title has its details in a row below. */
function alternates(rows: Node[]): boolean {
  const outlines = rows.slice(0, 20).map(outlineOf);
  const isInStep = (outline: string, at: number) => outline === outlines[at] && outline !== outlines[at + 1];
  return rows.length >= 6 && meanOf(outlines.slice(2).map(isInStep), Number) > 0.7;
}

/** A whole item like the one beside it, as opposed to one value of a table's row. */
function isCellOfGrid(cell: Node): boolean {
  const beside = neighbour(cell, 'previous') ?? neighbour(cell, 'next');
  const isLike = (other: Node) => lineOf(other) === '' || isBuiltAlike(cell, other);
  return featuresOf(cell).size > 1 && (beside === undefined || isLike(beside));
}

function judge(survey: Survey, candidates: Node[]): List {
  const rows = withoutOddOnes(survey, candidates);
  const [first] = rows;
  if (first === undefined || rows.length < 2) return { rows, extent: rows, score: 0 };
  const sample = sampleOf(rows);
  const rowSet = new Set(rows);
  const followers = (row: Node) =>
    followersOf(row, rowSet).filter(
      (node) => survey.of(node).text > 0 && !(node.name === row.name && outlineOf(node) === outlineOf(row)),
    );
  const leads = first.name === 'dt' || isHeading(first) || survey.of(first).headline > MENU_WIDTH;
  const isFollowed = leads && shareOf(sample, (row) => followers(row).length > 0) > 0.8;
  const worths = sample.map((row) => worthOf(survey, row, isFollowed ? followers(row) : []));
  // The median keeps one rich row from speaking for a poor list.
  const usualWorth = Math.min(
    meanOf(worths, Number),
    1.5 * (worths.toSorted((a, b) => a - b)[worths.length >> 1] as number),
  );
  const variety = new Set(sample.map((row) => lineOf(row) || linkAt(row)?.attribute('href'))).size / sample.length;
  const isColumns = isCell(first) && shareOf(sample, isCellOfGrid) < 0.8;
  // The regions of a page each have a name of their own.
  const areRegions = new Set(sample.map((row) => kindOf(row).replace(/\d+/g, ''))).size > 0.7 * sample.length;
  const areDefinitions =
    first.name === 'dd' && shareOf(sample, (row) => neighbour(row, 'previous')?.name === 'dt') > 0.7;
  const doubt = (isColumns || areRegions || areDefinitions ? 0.1 : 1) * (alternates(rows) ? 0.3 : 1);
  const score = totalOf(usualWorth, rows.length) * regularityOf(sample) * variety * doubt;
  return { rows, extent: isFollowed ? rows.flatMap((row) => [row, ...followers(row)]) : rows, score };
}

/** The parts of a list that are as good as its best: a menu may be built like the list beside it. */
function likeParts(survey: Survey, parts: Node[][]): Node[] {
  const worths = new Map(parts.map((part) => [part, meanOf(part, (row) => worthOf(survey, row))]));
  const best = bestOf(parts, (part) => (worths.get(part) as number) * part.length) as Node[];
  const hasDates = (part: Node[]) => shareOf(part, (row) => survey.of(row).hasDate) > 0.5;
  const [least, isDated] = [0.4 * (worths.get(best) as number), hasDates(best)];
  return parts.filter((part) => (worths.get(part) as number) >= least && hasDates(part) === isDated).flat();
}

/** Rows that are all built the same score best, but one that has a badge or lacks a picture is a row too. */
function completes(survey: Survey, whole: List, part: List): boolean {
  if (whole.rows.length <= part.rows.length || whole.score < 0.5 * part.score) return false;
  const known = new Set(part.rows);
  const more = whole.rows.filter((row) => !known.has(row));
  const parents = new Set(part.rows.map(({ parent }) => parent));
  const [model] = part.rows as [Node];
  const belongs = (row: Node) => kindOf(row) === kindOf(model) && survey.of(row).hasLink;
  return (
    more.length === whole.rows.length - known.size &&
    more.every(belongs) &&
    more.some(({ parent }) => parents.has(parent))
  );
}

/** The lists that `isWanted` accepts. The first is likeliest to be what the page is about. */
export function findLists(survey: Survey, isWanted: (rows: Node[]) => boolean = () => true): List[] {
  const roughly = (rows: Node[]) =>
    totalOf(
      meanOf(rows, (row) => worthOf(survey, row)),
      rows.length + 1,
    );
  const candidates: Omit<List, 'extent'>[] = [];
  for (const parts of repeatsIn(survey)) {
    const whole = parts.length > 1 ? [likeParts(survey, parts)] : [];
    const single = bestOf(
      parts.filter((part) => part.length > 1 && isWanted(part)),
      roughly,
    );
    for (const rows of [...whole.filter(isWanted), ...(single ? [single] : [])])
      candidates.push({ rows, score: roughly(rows) });
  }
  const finalists = candidates.sort((a, b) => b.score - a.score).slice(0, FINALISTS);
  const judged = finalists
    .map(({ rows }) => judge(survey, rows))
    .filter(({ rows, score }) => score > 0 && isWanted(rows));
  const [best, ...others] = judged.sort((a, b) => b.score - a.score);
  if (best === undefined) return [];
  const whole = others.find((list) => completes(survey, list, best));
  return whole
    ? [{ ...whole, score: best.score }, best, ...others.filter((list) => list !== whole)]
    : [best, ...others];
}
