import type { Options } from 'css-select';
import type { Node } from '../node.js';
import { textContent } from '../text.js';
import { Kind } from '../tree.js';
import { familyOf, position } from './positions.js';

type CssOptions = Options<Node, Node>;

const isElement = (node: Node): node is Node => node.kind === Kind.Element;

/** The name that a selector must have: in HTML selectors are in lower case, and SVG's names are not. */
function selectorName(element: Node): string {
  return element.isHtml || element.tree.isXml ? element.name : element.name.toLowerCase();
}

export const PSEUDOS: NonNullable<CssOptions['pseudos']> = {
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
