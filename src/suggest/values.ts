import type { Node } from '../page/node.js';
import { ownText } from '../page/text.js';
import { Kind } from '../page/tree.js';
import { classesOf, hintsOf } from './class-names.js';
import { childElements, isCell, isHeading, lineOf, squeezed } from './elements.js';
import { dateIn, isSplitDate, unitOf } from './shapes.js';
import { isHidden, isUnseen, type Survey } from './survey.js';

/** A place that holds one value. `isOwnText` if that is only the text between its children. */
export interface Spot {
  element: Node;
  isOwnText: boolean;
}

const EMPHASIS = /^(?:em|b|strong|i|u|font|mark|sup|sub|br|wbr|code|small|span)$/;
const HIGHLIGHT = /\b(?:hl|high\w*|key\w*|mark|match|hit|search\w*|em)\b/;
const MOST_SPOTS = 60;

export const ownLineOf = (element: Node) => squeezed(ownText(element));

/** Whether an element's text reads as one value, whatever markup is in it. */
export function isOneValue(survey: Survey, element: Node): boolean {
  const { hasOwnText, prose, text, linked } = survey.of(element);
  const filled = childElements(element).filter((child) => survey.of(child).text > 0);
  if (filled.length === 0) return hasOwnText;
  if (text <= 12 && isSplitDate(lineOf(element))) return true;
  // A number and what it counts.
  if (
    text <= 20 &&
    filled.length === 2 &&
    !survey.of(element).hasLink &&
    /^\p{Ll}/u.test(unitOf(lineOf(element)) ?? '')
  )
    return true;
  // In `<a><span class=tag>News</span>Headline</a>` the span is a value of its own, unless it marks a searched word.
  const standsApart = (child: Node) =>
    classesOf(child).length > 0 &&
    !HIGHLIGHT.test(hintsOf(child)) &&
    element.children.filter((node) => node.kind === Kind.Text && lineOf(node) !== '').length < 2;
  const isEmphasis = (child: Node) =>
    EMPHASIS.test(child.name) && !survey.of(child).hasLink && !survey.of(child).hasDate && !standsApart(child);
  if (element.name === 'a' || isHeading(element))
    return filled.every(isEmphasis) && (hasOwnText || filled.every((child) => classesOf(child).length === 0));
  const paragraphs =
    filled.length > 1 &&
    filled.every((child) => child.name === 'p' && classesOf(child).length === 0 && survey.of(child).prose > 0);
  if (
    paragraphs ||
    (hasOwnText &&
      prose > 0.6 * text &&
      prose > 2 * linked &&
      filled.every((child) => child.name === 'a' || EMPHASIS.test(child.name)))
  )
    return true;
  return (hasOwnText || isCell(element)) && filled.every((child) => isEmphasis(child) && classesOf(child).length === 0);
}

/** The values in an element, in the order in which they are read. */
export function spotsIn(survey: Survey, top: Node): Spot[] {
  const spots: Spot[] = [];
  const waiting = [top];
  for (let element = waiting.pop(); element && spots.length < MOST_SPOTS; element = waiting.pop()) {
    if (isUnseen(element) || (element !== top && isHidden(element)) || survey.of(element).text === 0) continue;
    if (isOneValue(survey, element)) {
      spots.push({ element, isOwnText: false });
      continue;
    }
    if (survey.of(element).hasOwnText) spots.push({ element, isOwnText: true });
    waiting.push(...childElements(element).slice(0, MOST_SPOTS).reverse());
  }
  return spots;
}

/** The step that cuts a date out of a longer line, if every text has one that is written as the first is. */
export function dateCut(texts: string[]): { regex: string } | undefined {
  const date = dateIn(texts[0] ?? '');
  if (date === undefined) return undefined;
  const regex = date.replace(/\d{4}|\d+|[A-Z][a-z]+|\s+|[.]/g, (piece) =>
    /^\d{4}$/.test(piece)
      ? '\\d{4}'
      : /\d/.test(piece)
        ? '\\d+'
        : piece === '.'
          ? '\\.'
          : /\s/.test(piece)
            ? '\\s*'
            : '[A-Z][a-z]+',
  );
  const pattern = new RegExp(regex);
  return texts.every((text) => pattern.test(text)) ? { regex } : undefined;
}
