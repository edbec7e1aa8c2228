import { type Attribute, NO_ATTRIBUTE, qualifiedName } from './attributes.js';
import { Cell, type Handle, Kind, Space, type Tree } from './tree.js';

/** A node of a tree, as selectors and steps see it. A node has one object, made when it is first asked for. */
export class Node {
  readonly kind: Kind;
  readonly name: string;

  private constructor(
    readonly tree: Tree,
    readonly handle: Handle,
  ) {
    this.kind = tree.kindOf(handle);
    this.name = tree.nameOf(handle);
  }

  static at(tree: Tree, handle: Handle): Node {
    let place = tree.cell(handle, Cell.Object);
    if (place === 0) {
      place = tree.objects.push(new Node(tree, handle)) - 1;
      tree.setCell(handle, Cell.Object, place);
    }
    return tree.objects[place] as Node;
  }

  get parent(): Node | null {
    return this.linked(this.tree.cell(this.handle, Cell.Parent));
  }

  get first(): Node | null {
    return this.linked(this.tree.cell(this.handle, Cell.First));
  }

  get last(): Node | null {
    return this.linked(this.tree.cell(this.handle, Cell.Last));
  }

  get previous(): Node | null {
    return this.linked(this.tree.cell(this.handle, Cell.Previous));
  }

  get next(): Node | null {
    return this.linked(this.tree.cell(this.handle, Cell.Next));
  }

  get children(): Node[] {
    const children = [];
    for (let child = this.first; child !== null; child = child.next) children.push(child);
    return children;
  }

  get root(): Node {
    return Node.at(this.tree, this.tree.root);
  }

  /** The next node in document order, among the descendants of `within`. */
  following(within: Node | null): Node | null {
    return this.linked(this.tree.following(this.handle, within?.handle ?? 0));
  }

  afterSubtree(): Node | null {
    return this.linked(this.tree.afterSubtree(this.handle, 0));
  }

  get isHtml(): boolean {
    return this.tree.spaceOf(this.handle) === Space.Html;
  }

  /** Byte offsets in the source. `start` is -1 where the parser implied or copied the node. */
  get start(): number {
    return this.tree.cell(this.handle, Cell.Start);
  }

  get end(): number {
    return this.tree.cell(this.handle, Cell.End);
  }

  /** Its place in document order; for an attribute, among those of its element. */
  get order(): number {
    this.tree.number();
    return this.tree.cell(this.handle, Cell.Order);
  }

  /** The content of a text, comment, attribute or instruction node. */
  get data(): string {
    return this.tree.dataOf(this.handle);
  }

  get attributes(): Attribute[] {
    return this.kind === Kind.Element ? this.tree.attributesOf(this.handle) : [];
  }

  /** In HTML, `name` must be in lower case, and it also finds SVG's `viewBox`. */
  attribute(name: string): string | undefined {
    const { tree, handle } = this;
    if (this.kind !== Kind.Element) return undefined;
    if (!tree.isDecoded(handle)) {
      const at = tree.attributes.find(tree.cell(handle, Cell.Detail), name);
      return at === NO_ATTRIBUTE ? undefined : tree.attributes.value(at);
    }
    const foldsCase = !tree.isXml && !this.isHtml;
    for (const attribute of this.attributes) {
      const own = qualifiedName(attribute);
      if (own === name || (foldsCase && own.toLowerCase() === name)) return attribute.value;
    }
    return undefined;
  }

  hasAttribute(name: string): boolean {
    const { tree, handle } = this;
    if (this.kind !== Kind.Element || tree.isDecoded(handle)) return this.attribute(name) !== undefined;
    return tree.attributes.find(tree.cell(handle, Cell.Detail), name) !== NO_ATTRIBUTE;
  }

  /** A node for one of this element's attributes, which are otherwise not nodes. */
  attributeNode(name: string, value: string, order = 0): Node {
    const { tree } = this;
    const handle = tree.createDecoded(Kind.Attribute, name, value);
    tree.setCell(handle, Cell.Parent, this.handle);
    tree.setCell(handle, Cell.Order, order);
    return Node.at(tree, handle);
  }

  /** A copy of the subtree without some of its nodes. It still knows its parent, but the page does not know of it. */
  copyWithout(isOmitted: (node: Node) => boolean): Node {
    const { tree } = this;
    const copy = (node: Node): Handle => {
      const { handle, first } = node;
      const twin = tree.create(
        tree.cell(handle, Cell.Type),
        first ? -1 : node.start,
        node.end,
        tree.cell(handle, Cell.Detail),
      );
      tree.setCell(twin, Cell.Order, node.order);
      const content = tree.templates.get(handle);
      if (content) tree.templates.set(twin, content);
      for (let child = first; child !== null; child = child.next)
        if (!isOmitted(child)) tree.insert(twin, copy(child), 0);
      return twin;
    };
    const top = copy(this);
    tree.setCell(top, Cell.Parent, tree.cell(this.handle, Cell.Parent));
    return Node.at(tree, top);
  }

  private linked(handle: Handle): Node | null {
    return handle === 0 ? null : Node.at(this.tree, handle);
  }
}
