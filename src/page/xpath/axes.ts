import { qualifiedName } from '../attributes.js';
import type { Node } from '../node.js';
import { Kind, NAMESPACES } from '../tree.js';

/** Calls `visit` on each node along an axis, nearest first, until it gives true. */
export type Axis = (from: Node, visit: (node: Node) => boolean) => void;

const along =
  (first: (from: Node) => Node | null, next: (node: Node, from: Node) => Node | null): Axis =>
  (from, visit) => {
    for (let node = first(from); node !== null && !visit(node); node = next(node, from));
  };

const self = (node: Node) => node;
const none = () => null;
const parent = (node: Node) => node.parent;
const firstChild = (node: Node) => node.first;
const nextSibling = (node: Node) => node.next;
const previousSibling = (node: Node) => node.previous;
const nextBelow = (node: Node, from: Node) => node.following(from);

export const AXES = {
  self: along(self, none),
  parent: along(parent, none),
  child: along(firstChild, nextSibling),
  ancestor: along(parent, parent),
  'ancestor-or-self': along(self, parent),
  descendant: along(firstChild, nextBelow),
  'descendant-or-self': along(self, nextBelow),
  'following-sibling': along(nextSibling, nextSibling),
  'preceding-sibling': along(previousSibling, previousSibling),
  following: along(
    (from) => (from.kind === Kind.Attribute ? (from.parent as Node).following(null) : from.afterSubtree()),
    (node) => node.following(null),
  ),
  preceding(from, visit) {
    for (let ancestor: Node | null = from; ancestor !== null; ancestor = ancestor.parent) {
      for (let sibling = ancestor.previous; sibling !== null; sibling = sibling.previous) {
        if (visitBackwards(sibling, visit)) return;
      }
    }
  },
  attribute(from, visit) {
    attributeNodes(from).some((node) => !isDeclaration(node) && visit(node));
  },
  namespace(from, visit) {
    namespaceNodes(from).some(visit);
  },
} satisfies Record<string, Axis>;

export type AxisName = keyof typeof AXES;

export function isReverse(axis: AxisName): boolean {
  return axis.startsWith('ancestor') || axis.startsWith('preceding');
}

function visitBackwards(node: Node, visit: (node: Node) => boolean): boolean {
  for (let child = node.last; child !== null; child = child.previous) if (visitBackwards(child, visit)) return true;
  return visit(node);
}

/** Kept so that an attribute is the same node each time, as unions need. */
const attributesOf = new WeakMap<Node, Node[]>();
const namespacesOf = new WeakMap<Node, Node[]>();

function attributeNodes(element: Node): Node[] {
  if (element.kind !== Kind.Element) return [];
  let nodes = attributesOf.get(element);
  if (nodes === undefined) {
    nodes = element.attributes.map((attribute, place) =>
      element.attributeNode(qualifiedName(attribute), attribute.value, place),
    );
    attributesOf.set(element, nodes);
  }
  return nodes;
}

/** The namespace that the HTML parser gave a node. Of attributes, only a few such as SVG's `xlink:href` have one. */
export function parsedNamespace(node: Node): string {
  if (node.kind !== Kind.Attribute) return NAMESPACES[node.tree.spaceOf(node.handle)];
  return node.parent?.attributes[node.order]?.namespace ?? '';
}

function isDeclaration(attribute: Node): boolean {
  return /^xmlns(?::|$)/.test(attribute.name) && (attribute.tree.isXml || parsedNamespace(attribute) !== '');
}

/** The declarations in force at an XML element, each named by its prefix. HTML has none. */
export function namespaceNodes(element: Node): Node[] {
  if (!element.tree.isXml || element.kind !== Kind.Element) return [];
  let nodes = namespacesOf.get(element);
  if (nodes === undefined) {
    const uris = new Map([['xml', 'http://www.w3.org/XML/1998/namespace']]);
    for (const inherited of namespaceNodes(element.parent as Node)) uris.set(inherited.name, inherited.data);
    for (const own of attributeNodes(element).filter(isDeclaration)) uris.set(own.name.slice(6), own.data);
    const declared = [...uris].filter(([, uri]) => uri !== '');
    nodes = declared.map(([prefix, uri], place) => element.attributeNode(prefix, uri, place - declared.length));
    namespacesOf.set(element, nodes);
  }
  return nodes;
}

/** Puts nodes of one tree in document order, without repeats. */
export function inDocumentOrder(nodes: Node[]): Node[] {
  if (nodes.length < 2) return nodes;
  if (nodes.every((node, index) => index === 0 || compare(nodes[index - 1] as Node, node) < 0)) return nodes;
  return [...new Set(nodes)].sort(compare);
}

function compare(a: Node, b: Node): number {
  const aIsOwned = a.kind === Kind.Attribute;
  const bIsOwned = b.kind === Kind.Attribute;
  const difference = (aIsOwned ? (a.parent as Node) : a).order - (bIsOwned ? (b.parent as Node) : b).order;
  return difference || (aIsOwned && bIsOwned ? a.order - b.order : Number(aIsOwned) - Number(bIsOwned));
}
