import { DateReader } from '../extract/date.js';
import { imageAddress } from '../extract/images.js';
import { decimalMarkOf, readNumber } from '../extract/number.js';
import { cssStep, type Steps } from '../import/draft.js';
import type { Node } from '../page/node.js';
import { escapeRegex } from '../rule/regex.js';
import { childElements, lineOf, shareOf, squeezed } from './elements.js';
import { nameFromLabel, sharedLabel } from './field-names.js';
import { SPLIT_DATES, shapeOf, unitOf } from './shapes.js';

const dates = new DateReader({});

/** A selector alone where that is enough. */
export const chainOf = (selector: string, steps: Steps) =>
  steps.length > 0 ? [cssStep(selector), ...steps] : selector;

export function readDate(text: string): string | undefined {
  const reading = dates.read(text, Date.now());
  return 'value' in reading ? reading.value : undefined;
}

export const isReadableDate = (text: string) => readDate(text) !== undefined;

function isReadableNumber(text: string, language = ''): boolean {
  // A leading zero marks a code, as do more digits than anything is counted in.
  return !/^0\d|\d{11}/.test(text) && 'value' in readNumber(text, { pageMark: () => decimalMarkOf(language) });
}

/** `date` or `number`, if every text clearly is one. */
export function conversionOf(texts: string[], language?: string): Steps {
  if (texts.length === 0) return [];
  const split = SPLIT_DATES.find(({ pattern }) => texts.every((text) => pattern.test(text)));
  if (split) return ['text', { replace: split.replace }, 'date'];
  if (texts.every((text) => shapeOf(text) === 'date' && isReadableDate(text))) return ['date'];
  // "14 reviews" is a count if all the others are of reviews too.
  const units = new Set(texts.map(unitOf));
  const areCounts = texts.length > 2 && units.size === 1 && !units.has(undefined);
  const areNumbers = areCounts || texts.every((text) => /price|number/.test(shapeOf(text)));
  // As numbers, versions 3.1 and 3.10 would be the same.
  const decimals = new Set(texts.map((text) => /^\d+\.(\d+)$/.exec(text)?.[1]?.length));
  const areVersions = decimals.size > 1 && texts.some((text) => /^\d+\.\d+0$/.test(text));
  return areNumbers && !areVersions && texts.every((text) => isReadableNumber(text, language)) ? ['number'] : [];
}

/** Lists often cut a title short, and keep the whole of it in the `title` attribute. */
function fullTitleSteps(elements: Node[]): Steps {
  const titleOf = (element: Node) => squeezed(element.attribute('title') ?? '');
  const isCut = (element: Node) => {
    const start = lineOf(element).replace(/\s*(?:\.{2,}|…+)$/, '');
    return start !== '' && titleOf(element).length > start.length && titleOf(element).startsWith(start);
  };
  const agrees = (element: Node) => titleOf(element) === '' || titleOf(element) === lineOf(element) || isCut(element);
  if (!elements.some(titleOf) || shareOf(elements, agrees) < 0.8) return [];
  // Titles that are all whole here may not be on the next page.
  return elements.every(titleOf)
    ? [{ attr: 'title' }]
    : elements.some(isCut)
      ? [{ or: [[{ attr: 'title' }], ['text']] }]
      : [];
}

/** The steps that make clean values of these elements' text. `read` is how that is taken, if not whole. */
export function textSteps(elements: Node[], read?: (element: Node) => string): Steps {
  const [first] = elements;
  if (first === undefined) return [];
  const isMachineDate = (node: Node) => node.name === 'time' && isReadableDate(node.attribute('datetime') ?? '');
  if (!read && elements.every(isMachineDate)) return ['date'];
  const texts = elements.map(read ?? lineOf).filter((text) => text !== '');
  const language = childElements(first.root)[0]?.attribute('lang');
  const conversion = conversionOf(texts, language);
  if (conversion.length > 0) return conversion;
  const label = sharedLabel(texts);
  if (label === undefined || (texts.length < 2 && label.length > 8)) return read ? [] : fullTitleSteps(elements);
  const values = texts.map((text) => text.slice(label.length).trim());
  const withoutLabel = { replace: [label, ''] };
  return [...(read ? [] : ['text']), withoutLabel, ...conversionOf(values, language)];
}

/** The steps to an image's absolute address. One that loads lazily has a stand-in in `src`. */
export function imageSteps(images: Node[]): Steps {
  const holders = images.map((image) => {
    const address = imageAddress(image);
    return image.attributes.find(({ value }) => value === address)?.name ?? (address ? 'srcset' : 'src');
  });
  const names = [...new Set(holders)].sort((a, b) => Number(a === 'src') - Number(b === 'src'));
  if (names.every((name) => name === 'src')) return ['url'];
  const chains = names.map(
    (name): Steps => [{ attr: name }, ...(name.endsWith('srcset') ? [{ regex: '^\\S*[^\\s,]' }] : [])],
  );
  return [...(chains.length > 1 ? [{ or: chains }] : (chains[0] as Steps)), 'url'];
}

/** The values of lines such as `Author: Ann Source: Times`, if all have the same labels, and more than one. */
export function labelledParts(texts: string[]): { name: string; steps: Steps }[] {
  const labelsIn = (text: string) => text.match(/(?<=^|[\s|])\p{L}{2,12}(?:：|:(?=\s))/gu) ?? [];
  const labels = labelsIn(texts[0] ?? '');
  if (labels.length < 2 || !texts.every((text) => text.length < 200 && labelsIn(text).join() === labels.join()))
    return [];
  return labels.map((label, at) => {
    const value = at + 1 < labels.length ? `(.*?)[\\s|]*${escapeRegex(labels[at + 1] as string)}` : '(.*)';
    const regex = `${escapeRegex(label)}\\s*${value}`;
    const values = texts.flatMap((text) => new RegExp(regex).exec(text)?.[1] || []);
    return { name: nameFromLabel(label) ?? 'text', steps: [{ regex }, ...conversionOf(values)] };
  });
}
