import { type Attribute, AttributeTable, NO_ATTRIBUTES, qualifiedName } from './attributes.js';
import { PageError } from './page-error.js';
import { Decoding, type Source } from './source.js';

export const Kind = { Document: 0, Element: 1, Text: 2, Comment: 3, Doctype: 4, Attribute: 5, Instruction: 6 } as const;
export type Kind = (typeof Kind)[keyof typeof Kind];

export const HTML_NAMESPACE = 'http://www.w3.org/1999/xhtml';

export const MAX_DEPTH = 2_000;
export const MAX_NODES = 4_000_000;
/** Honest markup needs two bytes a node. Misnested formatting tags make the parser clone nodes without end. */
const nodeAllowance = (bytes: number) => Math.min(MAX_NODES, 50_000 + bytes);

/** What the nodes of one parse share. */
export class Tree {
  readonly attributes: AttributeTable;
  readonly root: Node;
  /** A `<template>` keeps its content apart from its children, where selectors do not look. */
  readonly templates = new Map<Node, Node>();
  /** The first `<base>` that has an address. */
  base: Node | null = null;
  mode = 'no-quirks';
  isNumbered = false;
  private nodesLeft: number;

  constructor(
    readonly source: Source,
    readonly isXml: boolean,
  ) {
    this.attributes = new AttributeTable(source);
    this.nodesLeft = nodeAllowance(source.bytes.length);
    this.root = this.create(Kind.Document, '', 0, source.bytes.length);
  }

  create(kind: Kind, name: string, start = -1, end = -1): Node {
    if (--this.nodesLeft < 0) {
      const limit = nodeAllowance(this.source.bytes.length).toLocaleString('en');
      throw new PageError('too many nodes', `the markup makes more than ${limit} nodes`);
    }
    return new Node(this, kind, name, start, end);
  }

  /** Gives every node its `order`. Most pages never need it. */
  number(): void {
    if (this.isNumbered) return;
    this.isNumbered = true;
    let order = 0;
    for (let node: Node | null = this.root; node !== null; node = node.following(this.root)) node.order = order++;
  }
}

export function checkDepth(depth: number): void {
  if (depth <= MAX_DEPTH) return;
  throw new PageError('nested too deeply', `elements are nested more than ${MAX_DEPTH.toLocaleString('en')} deep`);
}

/** Every kind of node has this one shape, which keeps V8's property reads fast. */
export class Node {
  parent: Node | null = null;
  first: Node | null = null;
  last: Node | null = null;
  previous: Node | null = null;
  next: Node | null = null;
  namespace = '';
  /** For an element, its handle in the tree's attribute table; for text, its `Decoding`. */
  detail: number = NO_ATTRIBUTES;
  /** Attributes or text once they are decoded or changed. From then on the source is not read. */
  decoded: Attribute[] | string | null = null;
  order = 0;

  /** `start` and `end` are byte offsets; `start` is -1 where the parser implied or copied the node. */
  constructor(
    readonly tree: Tree,
    readonly kind: Kind,
    readonly name: string,
    public start: number,
    public end: number,
  ) {}

  /** The content of a text, comment, attribute or instruction node. */
  get data(): string {
    this.decoded ??= this.tree.source.decode(this.start, this.end, this.decoding);
    return this.decoded as string;
  }

  get decoding(): Decoding {
    return this.kind === Kind.Text ? (this.detail as Decoding) : Decoding.Raw;
  }

  get attributes(): Attribute[] {
    if (this.kind !== Kind.Element) return [];
    this.decoded ??= this.tree.attributes.list(this.detail);
    return this.decoded as Attribute[];
  }

  /** In HTML, `name` must be in lower case, and it also finds SVG's `viewBox`. */
  attribute(name: string): string | undefined {
    if (this.kind !== Kind.Element) return undefined;
    if (this.decoded === null) {
      const at = this.tree.attributes.find(this.detail, name);
      return at === -1 ? undefined : this.tree.attributes.value(at);
    }
    const foldsCase = !this.tree.isXml && this.namespace !== HTML_NAMESPACE;
    for (const attribute of this.attributes) {
      const own = qualifiedName(attribute);
      if (own === name || (foldsCase && own.toLowerCase() === name)) return attribute.value;
    }
    return undefined;
  }

  hasAttribute(name: string): boolean {
    if (this.decoded !== null) return this.attribute(name) !== undefined;
    return this.kind === Kind.Element && this.tree.attributes.find(this.detail, name) !== -1;
  }

  get children(): Node[] {
    const children = [];
    for (let child = this.first; child !== null; child = child.next) children.push(child);
    return children;
  }

  /** The next node in document order, among the descendants of `within`. */
  following(within: Node | null): Node | null {
    return this.first ?? this.afterSubtree(within);
  }

  afterSubtree(within: Node | null): Node | null {
    let node: Node | null = this;
    while (node !== null && node !== within) {
      if (node.next !== null) return node.next;
      node = node.parent;
    }
    return null;
  }

  append(child: Node): void {
    const { last } = this;
    child.parent = this;
    child.previous = last;
    if (last === null) this.first = child;
    else last.next = child;
    this.last = child;
  }

  insertBefore(child: Node, reference: Node): void {
    child.parent = this;
    child.previous = reference.previous;
    child.next = reference;
    if (reference.previous === null) this.first = child;
    else reference.previous.next = child;
    reference.previous = child;
  }

  detach(): void {
    const { parent, previous, next } = this;
    if (parent === null) return;
    if (previous === null) parent.first = next;
    else previous.next = next;
    if (next === null) parent.last = previous;
    else next.previous = previous;
    this.parent = this.previous = this.next = null;
  }

  /** Adds text at the end, or in front of `before`, joining it to a text node that is already there. */
  insertText(text: Node, before: Node | null = null): void {
    const neighbour = before === null ? this.last : before.previous;
    if (neighbour !== null && neighbour.kind === Kind.Text) neighbour.decoded = neighbour.data + text.data;
    else if (before === null) this.append(text);
    else this.insertBefore(text, before);
  }
}

/** A copy of the subtree without some of its nodes. It still knows its parent, but the page does not know of it. */
export function copyWithout(root: Node, isOmitted: (node: Node) => boolean): Node {
  root.tree.number();
  const copy = (node: Node): Node => {
    const twin = new Node(node.tree, node.kind, node.name, node.first === null ? node.start : -1, node.end);
    twin.namespace = node.namespace;
    twin.detail = node.detail;
    twin.decoded = node.decoded;
    twin.order = node.order;
    const content = node.tree.templates.get(node);
    if (content) node.tree.templates.set(twin, content);
    for (let child = node.first; child !== null; child = child.next) {
      if (!isOmitted(child)) twin.append(copy(child));
    }
    return twin;
  };
  const result = copy(root);
  result.parent = root.parent;
  return result;
}
