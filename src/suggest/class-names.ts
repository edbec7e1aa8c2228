import type { Node } from '../page/node.js';

/** Needs no escape in a selector. What does, such as `md:w-1/2`, is about looks anyway. */
const PLAIN = /^[\p{L}_][\p{L}\d_-]{0,39}$/u;
const TOOL_PREFIX = /^(?:css|sc|jsx|jss|svelte|emotion|astro|ng|ember|makeStyles|yui)[-_\d]|^_/;
/** These come and go from row to row, or from page to page. */
const STATE =
  /^(?:(?:is|has)[-_].*|(?:.*[-_])?(?:odd|even|alt|first|last|active|current|cur|curr|selected|on|hover|focus|open|visited|disabled|loaded|lazyloaded))$/i;
const LOOKS =
  /^(?:clear(?:fix)?|cf|f[lr]|left|right|center|bold|c?(?:red|gr[ae]y|blue|green|black|white)|line-?clamp.*|[a-z]{1,3}-[a-z\d]{1,2}|[a-z]|(?:upper|lower)case|capitalize|italic|underline|antialiased|transition|border|rounded|shadow|columns?|flex|grid|block|inline|hidden|relative|absolute|truncate|ellipsis|small|lazy(?:load)?|container|wrap(?:per)?|inner|row|(?:col|span|pull|float|text|font|color|bg|border|rounded|shadow|flex|grid|items|justify|align|gap|space|whitespace|tracking|object|aspect|overflow|cursor|duration|transition|opacity|inset|shrink|min|max|leading|hidden|visible|img|f[cswz]|l[hs]|d|w|h|[mp][trblxy]?)-.*|(?:col|span|fs?|w|h|[mp][trblxy]?)\d+)$/i;

/** Whether a build tool or a database made the name up, so that it will differ on another day or another page. */
export function isGenerated(name: string): boolean {
  if (TOOL_PREFIX.test(name) || /\d{3}/.test(name)) return true;
  // CSS modules end in a hash of five characters, which unlike a word has a digit or a capital in it.
  if (/_[^_]+__(?=.{0,4}[A-Z\d])[\w-]{5}$/.test(name)) return true;
  return name.split(/[-_]+/).some((part) => {
    if (part.length < 5) return false;
    const humps = part.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];
    const isChoppy = humps.length > 2 && part.length / humps.length < 2.8;
    return (
      isChoppy ||
      /\d[a-z]+\d|^\d+[A-Za-z]{4}|[a-z]\d+[a-z]/.test(part) ||
      /[A-Z][^aeiouy\d]*[A-Z][^aeiouyA-Z]{2,}$/.test(part)
    );
  });
}

export const isUsable = (name: string) => PLAIN.test(name) && !isGenerated(name);
export const isAboutLooks = (name: string) => LOOKS.test(name);
export const isState = (name: string) => STATE.test(name);

/** The start of a class such as `Card_title__3xK9a`, which stays when a new build changes the hash. */
export function stemOf(name: string): string | undefined {
  const stem = /^[A-Za-z]{3,}(?:[-_]+[A-Za-z]{3,})*?[-_]+(?=[\w-]{5,8}$)/.exec(name)?.[0];
  return stem && isGenerated(name) && !isGenerated(stem) && !/^\d+$/.test(name.slice(stem.length)) ? stem : undefined;
}

export const writtenClasses = (element: Node) => element.attribute('class')?.match(/\S+/g) ?? [];

const lasting = new WeakMap<Node, string[]>();
const MOST_CLASSES = 6;

/** The classes that a selector can rely on, those that tell of content first. */
export function classesOf(element: Node): string[] {
  if (!element.hasAttribute('class')) return [];
  let classes = lasting.get(element);
  if (classes === undefined) {
    classes = [...new Set(writtenClasses(element))]
      .filter((name) => isUsable(name) && !isState(name))
      .sort((a, b) => Number(isAboutLooks(a)) - Number(isAboutLooks(b)))
      .slice(0, MOST_CLASSES);
    lasting.set(element, classes);
  }
  return classes;
}

/** `postTitle` and `post-title` both give `post title`. */
export const wordsOf = (name: string) =>
  name
    .replace(/(?<=[a-z])(?=[A-Z])/g, ' ')
    .toLowerCase()
    .replace(/[^\p{L}\d]+/gu, ' ')
    .trim();

/** What each class of an element says of its content, as words. */
export const meaningsOf = (element: Node) =>
  [
    ...classesOf(element).filter((name) => !isAboutLooks(name)),
    ...writtenClasses(element).flatMap((name) => stemOf(name) ?? []),
  ].map(wordsOf);

/** What an element's class and id say of it, as words. */
export const hintsOf = (element: Node) =>
  wordsOf(`${element.attribute('class') ?? ''} ${element.attribute('id') ?? ''}`);
