import { cssStep } from '../import/draft.js';
import type { Node } from '../page/node.js';
import { escapeRegex } from '../rule/regex.js';
import { classesOf, hintsOf, isAboutLooks, isState, isUsable, wordsOf, writtenClasses } from './class-names.js';
import { compoundsOf, containing, quoted, tagOf } from './compounds.js';
import { bestOf, elementsIn, isLink, lineage, lineOf, select, siblingsOf } from './elements.js';
import { selectorOfOne } from './page-selector.js';

const NEXT_WORDS =
  /^[\s[<【«‹←]*(?:[下后後]一?[页頁]|次のページ|次へ|다음(?: 페이지)?|next(?: page| \d+| results)?|older(?: posts| entries| articles)?|more results|weiter|nächste(?: seite)?|(?:page )?suivante?|siguiente|próxim[ao]|successiv[ao]|volgende|далее|следующая)[\s\]】>›»→]*$/i;
/** This may as well lead to a section, unless it stands below the rows and its address has a number. */
const MORE = /^(?:(?:load|show) )?more\W*$|^加载更多$/i;
const ARROW = /^[>›→❯▶]$/;
const DOUBLE_ARROW = /^(?:»|>>)$/;
const PAGER = /pag(?:e|er|es|ing|ination|inator|enav|ebar|elist)\b|\bfenye\b/;
const DECLARED = 'link[rel~=next]';
/** The sureness of a link that says what it is. */
const WORDED = 4;
/** In nodes after the last row. */
const PAGER_REACH = 150;
const SAYS_NEXT = /next(?!js)|(?<!double.)(?:chevron|arrow|angle|caret).right/;
const BARE_NUMBER = String.raw`(^|\s)\[?\d+\]?[\s|]*$`;

const numberOf = (node: Node) => Number(/^[[(【第 ]*(\d{1,5})[\])】页 ]*$/.exec(lineOf(node))?.[1]);
/** A test for the same text, with any number in it. */
const readingLike = (node: Node) => `:text-matches(^${escapeRegex(lineOf(node)).replace(/\d+/g, '\\d+')}$)`;
const imageIn = (link: Node) => elementsIn(link, 4).find(({ name }) => name === 'img');
const labelsOf = (link: Node) => [
  link.attribute('aria-label'),
  link.attribute('title'),
  imageIn(link)?.attribute('alt'),
];
const pagerAround = (link: Node) =>
  lineage(link)
    .slice(1, 5)
    .findLast(
      (node) =>
        PAGER.test(`${hintsOf(node)} ${wordsOf(node.attribute('aria-label') ?? '')}`) && lineOf(node).length < 300,
    );

/** The link, and the elements around it that hold nothing else. */
const wrappersOf = (link: Node) =>
  lineage(link)
    .slice(0, 3)
    .filter((node) => node === link || (select('a', node, 2).length === 1 && lineOf(node) === lineOf(link)));

/** The mark of the page being shown, among the numbers beside this one. */
function currentBeside(link: Node): { item: Node; current: Node | undefined } {
  const item = wrappersOf(link).at(-1) as Node;
  const isMarked = (node: Node) => elementsIn(node, 3).some((one) => marksOf(one).length > 0);
  const numbered = siblingsOf(item).filter((sibling) => sibling !== item && numberOf(sibling) >= 0);
  return { item, current: numbered.find((node) => !elementsIn(node).some(isLink)) ?? numbered.find(isMarked) };
}

function marksOf(node: Node): string[] {
  const classes = writtenClasses(node).filter(
    (name) => isUsable(name) && (/cur|this|now/i.test(name) || (isState(name) && !/first|last|odd|even/i.test(name))),
  );
  return [...classes.map((name) => `.${name}`), ...(node.hasAttribute('aria-current') ? ['[aria-current]'] : [])];
}

/** For a pager of numbers alone: the link after the current page, wherever that is. */
function afterCurrent(link: Node): unknown {
  const { item, current } = currentBeside(link);
  const pager = selectorOfOne(item.parent as Node);
  if (current === undefined) {
    const bareNumber = `./text()[matches(., '${BARE_NUMBER}')]/following-sibling::*[1][matches(., '\\d')]`;
    const isBare = item.parent?.children.some(
      (child) => child.first === null && new RegExp(BARE_NUMBER).test(lineOf(child)),
    );
    return isBare ? { get: [cssStep(pager), { xpath: bareNumber }] } : undefined;
  }
  const innerMark = elementsIn(current, 3).slice(1).flatMap(marksOf)[0];
  const unlinked =
    current.name === 'a'
      ? 'a:not([href])'
      : current.name === item.name
        ? `${tagOf(current)}:not(:has(a[href]))`
        : tagOf(current);
  const mark = marksOf(current)[0] ?? (innerMark ? `:has(${innerMark})` : `${unlinked}${readingLike(current)}`);
  // After the last number may come a link to the last page, or back to the first.
  const follower = `${item === link ? '' : `${tagOf(item)} `}a${readingLike(link)}`;
  return `${pager} ${mark} + ${follower}`;
}

/** Selectors that name the link by what it is for, best first. None depends on its position. */
function namesOf(link: Node): string[] {
  const text = lineOf(link);
  const pager = pagerAround(link);
  const scope = pager && compoundsOf(pager).find((one) => /^[#.]/.test(one.text))?.text;
  const named = (node: Node) =>
    compoundsOf(node).flatMap((one) =>
      /^[#.[]/.test(one.text) && SAYS_NEXT.test(one.text.toLowerCase()) ? one.text : [],
    );
  const attribute = (node: Node | undefined, name: string) => {
    const value = node?.attribute(name);
    return value && /^[\p{L} .,>›»-]{1,40}$/u.test(value) ? [`[${name}=${quoted(value)}]`] : [];
  };
  const image = imageIn(link);
  const file = /[\w-]+(?=\.\w+(?:\?|$))/.exec(image?.attribute('src') ?? '')?.[0];
  const words = /\p{L}+(?: \p{L}+)*/u.exec(text)?.[0];
  const exactly = `a${readingLike(link)}`;
  const stated = [
    ...(/\bnext\b/i.test(link.attribute('rel') ?? '') ? ['a[rel~=next]'] : []),
    ...wrappersOf(link).flatMap((node) => named(node).map((name) => (node === link ? `a${name}` : `${name} a`))),
  ];
  const shown = [
    // Outside a pager, "Next" may as well begin a headline.
    ...(words && scope ? [`${scope} a${containing(words)}`] : []),
    ...(words && /^\p{sc=Han}+$/u.test(words) ? [`a${containing(words)}`] : []),
    ...(words ? [exactly] : []),
    ...['aria-label', 'title'].flatMap((name) => attribute(link, name)).map((test) => `a${test}`),
    ...(text && !words ? [scope ? `${scope} ${exactly}` : exactly] : []),
    ...elementsIn(link, 4)
      .slice(1)
      .flatMap(named)
      .map((name) => `a:has(${name})`),
    ...attribute(image, 'alt').map((test) => `a:has(img${test})`),
    ...(file ? [`a:has(img[src*=${quoted(file)}])`] : []),
    ...(text === ''
      ? elementsIn(link, 4).flatMap((node) =>
          classesOf(node)
            .filter((name) => !isAboutLooks(name))
            .map((name) => (node === link ? `a.${name}` : `a:has(.${name})`)),
        )
      : []),
  ];
  return [...stated, ...shown].flatMap((name) => [
    name,
    `${scope ?? selectorOfOne(wrappersOf(link).at(-1)?.parent as Node)} ${name}`,
  ]);
}

/** The rule's `next` for a link to the next page. */
export function nextFor(link: Node): unknown {
  const href = link.attribute('href');
  const leadsThere = (selector: string) => {
    const found = select(selector, link.root);
    return found.includes(link) && found.every((node) => node.attribute('href') === href);
  };
  if (!(numberOf(link) >= 0)) return namesOf(link).find(leadsThere);
  return /\bnext\b/i.test(link.attribute('rel') ?? '') && leadsThere('a[rel~=next]')
    ? 'a[rel~=next]'
    : afterCurrent(link);
}

/** How surely an anchor leads to the next page of the list; 0 for not at all. */
function sureness(link: Node): number {
  const text = lineOf(link);
  if (text.length > 30) return 0;
  const isWorded = [text, ...labelsOf(link)].some((label) => label && NEXT_WORDS.test(label));
  const isRelated = /\bnext\b/i.test(link.attribute('rel') ?? '');
  const isNamed =
    !/\p{L}/u.test(text) && [link.parent as Node, ...elementsIn(link, 3)].some((node) => SAYS_NEXT.test(hintsOf(node)));
  if (MORE.test(text) && !isRelated) return /\d/.test(link.attribute('href') ?? '') ? 1 : 0;
  const number = numberOf(link);
  if (!(isWorded || isRelated || isNamed || ARROW.test(text) || DOUBLE_ARROW.test(text) || number >= 2)) return 0;
  const isInPager = pagerAround(link) !== undefined;
  if (isWorded || isRelated) return WORDED + Number(isInPager) + Number(isRelated);
  const item = wrappersOf(link).at(-1) as Node;
  const family = siblingsOf(item);
  if (family.length > 60) return 0;
  if (!isInPager && family.filter((sibling) => numberOf(sibling) >= 1).length < 3) return 0;
  if (!(number >= 2)) return isNamed || ARROW.test(text) ? 3 : 1;
  const { current } = currentBeside(link);
  return (current ? numberOf(current) === number - 1 : isInPager && number === 2) ? 2 : 0;
}

interface Paging {
  next?: unknown;
  /** Whether the pager stands right below the rows. */
  isAtEnd?: boolean;
  /** There is a button for the next page, but it has no address. */
  isScripted?: boolean;
}

/** The page's own way to the next page of these rows. */
export function findNext(root: Node, rows: Node[]): Paging {
  const inRows = new Set(rows);
  const last = rows.at(-1) as Node;
  const end = last.afterSubtree()?.order ?? last.order;
  const anchors = select('a, button', root)
    .filter((anchor) => !lineage(anchor).some((node) => inRows.has(node)))
    .map((anchor) => ({
      anchor,
      sure: sureness(anchor),
      isAtEnd: anchor.order >= end && anchor.order < end + PAGER_REACH,
    }))
    // Elsewhere, arrows and numbers belong to slide shows and calendars.
    .filter(({ anchor, sure, isAtEnd }) => sure >= WORDED || (sure > 0 && (isAtEnd || pagerAround(anchor))));
  const links = anchors.filter(({ anchor }) => isLink(anchor));
  const best = bestOf(links, ({ sure, isAtEnd }) => sure + (isAtEnd ? 1.5 : 0));
  const next = (best && nextFor(best.anchor)) ?? (select(DECLARED, root, 1).length > 0 ? DECLARED : undefined);
  if (next === undefined) return { isScripted: anchors.some(({ sure }) => sure >= WORDED) };
  return { next, isAtEnd: best?.isAtEnd === true };
}
