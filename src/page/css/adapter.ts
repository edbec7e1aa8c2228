import type { Options } from 'css-select';
import nthCheck from 'nth-check';
import type { Node } from '../node.js';
import { textContent } from '../text.js';
import { Kind } from '../tree.js';

type CssOptions = Options<Node, Node>;

const isElement = (node: Node): node is Node => node.kind === Kind.Element;

/** The name that a selector must have: in HTML selectors are in lower case, and SVG's names are not. */
function selectorName(element: Node): string {
  return element.isHtml || element.tree.isXml ? element.name : element.name.toLowerCase();
}

/** A parent's elements and the place of each, counted once: counting for each row would make a long table quadratic. */
class Family {
  readonly elements: Node[];
  readonly places = new Map<Node, { amongAll: number; amongType: number }>();
  readonly typeCounts = new Map<string, number>();

  constructor(children: Node[]) {
    this.elements = children.filter(isElement);
    this.elements.forEach((element, amongAll) => {
      const amongType = this.typeCounts.get(element.name) ?? 0;
      this.typeCounts.set(element.name, amongType + 1);
      this.places.set(element, { amongAll, amongType });
    });
  }
}

const families = new WeakMap<Node, Family>();
/** Up to here, walking the siblings is cheaper than building a `Family`. */
const FEW_SIBLINGS = 24;

function familyOf(element: Node): Family {
  const { parent } = element;
  if (parent === null) return new Family([element]);
  let family = families.get(parent);
  if (family === undefined) {
    family = new Family(parent.children);
    families.set(parent, family);
  }
  return family;
}

/** How many elements come before this one (or after it), counting all of them or only those of its type. */
function position(element: Node, fromEnd: boolean, ofType: boolean): number {
  let count = 0;
  let sibling = fromEnd ? element.next : element.previous;
  for (let walked = 0; sibling !== null && walked < FEW_SIBLINGS; walked++) {
    if (sibling.kind === Kind.Element && (!ofType || sibling.name === element.name)) count++;
    sibling = fromEnd ? sibling.next : sibling.previous;
  }
  if (sibling === null) return count;
  const { places, elements, typeCounts } = familyOf(element);
  const { amongAll = 0, amongType = 0 } = places.get(element) ?? {};
  if (ofType) return fromEnd ? (typeCounts.get(element.name) ?? 1) - 1 - amongType : amongType;
  return fromEnd ? elements.length - 1 - amongAll : amongAll;
}

const formulas = new Map<string, (index: number) => boolean>();

export function nthFormula(text: string): (index: number) => boolean {
  let formula = formulas.get(text);
  if (formula === undefined) {
    formula = nthCheck(text);
    formulas.set(text, formula);
  }
  return formula;
}

const nth = (fromEnd: boolean, ofType: boolean) => (element: Node, formula?: string | null) =>
  nthFormula(formula as string)(position(element, fromEnd, ofType));

/** The `:nth-` pseudo-classes, under other names: css-select keeps its own for the `of S` form. */
export const COUNTED_PREFIX = '-counted-';

export const pseudos: NonNullable<CssOptions['pseudos']> = {
  [`${COUNTED_PREFIX}nth-child`]: nth(false, false),
  [`${COUNTED_PREFIX}nth-last-child`]: nth(true, false),
  [`${COUNTED_PREFIX}nth-of-type`]: nth(false, true),
  [`${COUNTED_PREFIX}nth-last-of-type`]: nth(true, true),
  'last-child': (element) => position(element, true, false) === 0,
  'first-of-type': (element) => position(element, false, true) === 0,
  'last-of-type': (element) => position(element, true, true) === 0,
  'only-child': ':first-child:last-child',
  'only-of-type': ':first-of-type:last-of-type',
  // Browsers count whitespace as content; css-select does not.
  empty: (element) => element.children.every((child) => child.kind === Kind.Comment),
};

export const adapter: NonNullable<CssOptions['adapter']> = {
  isTag: isElement,
  getName: selectorName,
  getParent: (element) => element.parent,
  getChildren: (node) => node.children,
  getSiblings: (node) => familyOf(node).elements,
  getAttributeValue: (element, name) => element.attribute(name),
  hasAttrib: (element, name) => element.hasAttribute(name),
  getText: textContent,
  removeSubsets: (nodes) => nodes,
  prevElementSibling(node) {
    let sibling = node.previous;
    while (sibling !== null && sibling.kind !== Kind.Element) sibling = sibling.previous;
    return sibling;
  },
};
