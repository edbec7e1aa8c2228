import { cssStep, type Steps } from '../import/draft.js';
import type { Node } from '../page/node.js';
import type { Page } from '../page/page.js';
import { Kind } from '../page/tree.js';
import { resolveUrl } from '../page/url.js';
import { UsageError } from '../rule/errors.js';
import { escapeRegex } from '../rule/regex.js';
import { commonAncestor, elementsIn, isElement, isHeading, lineage, lineOf, squeezed } from './elements.js';
import { pickField, routeTo } from './pointing.js';
import { conversionOf } from './readings.js';
import { dateIn, shapeOf } from './shapes.js';
import { isUnseen, type Survey } from './survey.js';
import { dateCut, ownLineOf } from './values.js';

/** A place where the page shows an example. */
export interface Sighting {
  element: Node;
  /** If it is not in the text. */
  attribute?: string;
  /** Whether it is all of that text or attribute. */
  isWhole: boolean;
}

const MOST_SIGHTINGS = 200;
const ADDRESSES = /^(?:href|src|data-[\w-]*(?:src|original)[\w-]*)$/;

/** What a person copies may differ from the source in spaces, case and the width of its characters. */
export const folded = (text: string) =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s\u200b\u00ad]+/g, '');

export function notFound(name: string, example: string): UsageError {
  return new UsageError(
    `the example for ${name}, "${example}", is not on the page; copy it as it is shown, and mind that what scripts add is not seen`,
  );
}

/** Finds examples in a page's text, even across tags, or else in its attributes. */
export class ExampleFinder {
  private readonly pieces: { node: Node; end: number }[] = [];
  private readonly text: string;

  constructor(
    private readonly page: Page,
    private readonly survey: Survey,
  ) {
    const texts = [];
    let end = 0;
    for (let node = survey.root.first; node !== null; ) {
      const text = node.kind === Kind.Text ? folded(node.data) : '';
      end += text.length;
      if (text !== '') this.pieces.push({ node, end });
      texts.push(text);
      node = isElement(node) && isUnseen(node) && node.name !== 'button' ? node.afterSubtree() : node.following(null);
    }
    this.text = texts.join('');
  }

  /** The likeliest first. If it stands alone anywhere, the places where it is part of a longer text are left out. */
  find(name: string, example: string): Sighting[] {
    const wanted = folded(example).replace(/(?<=.)\.{3}$/, '');
    const inText = wanted === '' ? [] : this.inText(wanted, folded(example));
    const whole = inText.filter(({ isWhole }) => isWhole);
    const inAttributes = whole.length > 0 || wanted === '' ? [] : this.inAttributes(example.trim());
    const isShownAttribute = ({ attribute }: Sighting) => attribute === 'title' || ADDRESSES.test(attribute as string);
    const found = [whole, inAttributes.filter(isShownAttribute), inText, inAttributes].find(({ length }) => length > 0);
    if (found === undefined) throw notFound(name, example);
    const rank = ({ element }: Sighting) =>
      this.survey.of(element).prominence + (lineage(element).slice(0, 2).some(isHeading) ? 0.9 : 0);
    return found.toSorted((a, b) => rank(b) - rank(a));
  }

  private inText(wanted: string, inFull: string): Sighting[] {
    const found: Sighting[][] = [[], []];
    let first = 0;
    for (let at = this.text.indexOf(wanted); at !== -1; at = this.text.indexOf(wanted, at + wanted.length)) {
      const endOf = (index: number) => this.pieces[index]?.end ?? 0;
      while (endOf(first) <= at) first++;
      let last = first;
      while (endOf(last) < at + wanted.length) last++;
      const [from, to] = [first, last].map((index) => this.pieces[index]?.node as Node) as [Node, Node];
      const fillsPieces = endOf(first - 1) === at && endOf(last) <= at + inFull.length;
      const kept = found[Number(fillsPieces)] as Sighting[];
      if (kept.length >= MOST_SIGHTINGS) continue;
      const element = commonAncestor(from, to);
      // The end of one cell and the start of the next may spell a short example by chance.
      if (fillsPieces || from === to || folded(lineOf(element)).length < 20 * wanted.length)
        kept.push({ element, isWhole: fillsPieces });
    }
    return found.flat();
  }

  private inAttributes(example: string): Sighting[] {
    const { baseUrl, charset } = this.page;
    const wanted = folded(example);
    const isAddress = /^(?:https?|file):/.test(example);
    return elementsIn(this.survey.root)
      .flatMap((element) => {
        const attribute = element.attributes.find(
          ({ name, value }) =>
            folded(value) === wanted ||
            (isAddress && ADDRESSES.test(name) && resolveUrl(value, baseUrl, charset) === example),
        );
        return attribute ? { element, attribute: attribute.name, isWhole: true } : [];
      })
      .slice(0, MOST_SIGHTINGS);
  }
}

/** The steps that cut an example out of a longer line, by the label before it and the mark after it. */
function cutOut(line: string, example: string): Steps {
  const at = line.toLowerCase().indexOf(example.toLowerCase());
  if (at === -1) return [];
  const [before, after] = [line.slice(0, at), line.slice(at + example.length)];
  const cut = dateIn(example) === example ? dateCut([example]) : undefined;
  if (cut) return ['text', cut, ...conversionOf([example])];
  const isNumber = shapeOf(example) === 'number';
  if (isNumber && !/\d/.test(before + after) && conversionOf([example]).length > 0) return ['number'];
  // A person who gives the first words of a long text means all of it.
  const mark = /^\s*[|｜·•/,，;；()（）[\]【】–—-]|^\s+\p{L}{1,8}[:：]/u.exec(after)?.[0].trim();
  if (line.length > 120 || (before === '' && mark === undefined && !isNumber)) return [];
  const label = /(?:\p{L}{1,12}[:：]?|[^\p{L}\d\s])\s*$/u.exec(before)?.[0].trim();
  const stop = mark ?? /^\s*(?:\p{L}{1,12}|\S)/u.exec(after)?.[0].trim();
  const value = isNumber ? '(\\d[\\d.,]*)' : '(.+?)';
  const start = label ? `${escapeRegex(label)}\\s*` : before === '' ? '^' : '';
  const end = stop ? `\\s*${/\d/.test(stop) ? '\\d' : escapeRegex(stop)}` : '$';
  const regex = [isNumber && start + value, start + value + end, `.*${start}${value}${end}`].find(
    (one) => one && new RegExp(one).exec(line)?.[1]?.toLowerCase() === example.toLowerCase(),
  );
  return regex ? ['text', { replace: { regex: '\\s+', with: ' ' } }, { regex }, ...conversionOf([example])] : [];
}

/** The field that gives an example, and its like in the other rows. */
export function fieldFor({ element, attribute }: Sighting, example: string, rows: Node[] | undefined): unknown {
  if (attribute !== undefined && ADDRESSES.test(attribute) && /^(?:a|img)$/.test(element.name))
    return pickField(element, rows, { read: element.name === 'a' ? 'link' : 'image' }).field;
  const { lead, selector } = routeTo(element, rows);
  const chain = (steps: Steps) => [...lead, cssStep(selector), ...steps];
  if (attribute !== undefined) return chain([{ attr: attribute }]);
  const line = lineOf(element);
  if (folded(line) === folded(example)) return pickField(element, rows).field;
  if (folded(ownLineOf(element)) === folded(example)) return chain(['ownText', ...conversionOf([example])]);
  const cut = cutOut(line, squeezed(example));
  const isOneLine = !element.children.some(isElement);
  const steps = cut.filter((step) => !(isOneLine && typeof step === 'object' && 'replace' in step));
  return steps.length > 0 ? chain(steps) : pickField(element, rows).field;
}
