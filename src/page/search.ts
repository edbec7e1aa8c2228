import { html } from '#parse5';
import { NO_ATTRIBUTE } from './attributes.js';
import { Node } from './node.js';
import { KNOWN_NAMES } from './tag-names.js';
import { Cell, type Handle, Kind, type Tree, Type } from './tree.js';

/** What every match of a selector must have. Most elements fail this, and then need no object and no decoding. */
export interface Sketch {
  name?: string | undefined;
  /** In lower case. The value must hold `text`, if that is given in ASCII. */
  attribute?: { name: string; text: string } | undefined;
}

/** Finds the elements that fit any of some sketches. It may let through more, but never fewer. */
export class ElementSearch {
  /** By the id of a known name, whether a sketch allows it. */
  private readonly allowsKnown = new Uint8Array(KNOWN_NAMES.length);
  private readonly ownNames: Set<string> | null;
  private readonly attributes: { name: string; text: string }[] | null;

  constructor(sketches: Sketch[]) {
    const names = sketches.flatMap(({ name }) => name?.toLowerCase() ?? []);
    const attributes = sketches.flatMap(({ attribute }) => attribute ?? []);
    this.ownNames = names.length < sketches.length ? null : new Set(names);
    this.attributes = attributes.length < sketches.length ? null : attributes;
    for (const [id, name] of KNOWN_NAMES.entries()) {
      this.allowsKnown[id] = Number(id !== html.TAG_ID.UNKNOWN && (this.ownNames?.has(name.toLowerCase()) ?? true));
    }
  }

  /** Calls `visit` on each such descendant, in document order, until it gives true. */
  below({ tree, handle: root }: Node, visit: (element: Node) => boolean): void {
    for (let node = this.next(tree, root, root); node !== 0; node = this.next(tree, node, root)) {
      if (visit(Node.at(tree, node))) return;
    }
  }

  private next(tree: Tree, after: Handle, root: Handle): Handle {
    const { allowsKnown } = this;
    const { cells, parsedEnd } = tree;
    const isPlainScan = root === tree.root && tree.isInOrder;
    for (let node = after; ; ) {
      node = isPlainScan ? node + Cell.Count : tree.following(node, root);
      if (isPlainScan ? node === parsedEnd : node === 0) return 0;
      const id = (cells[node + Cell.Type] as number) >> Type.NameShift;
      if (
        id < allowsKnown.length ? allowsKnown[id] === 0 : this.ownNames?.has(tree.nameOf(node).toLowerCase()) === false
      )
        continue;
      if (tree.kindOf(node) === Kind.Element && this.mayHaveAttribute(tree, node)) return node;
    }
  }

  private mayHaveAttribute(tree: Tree, element: Handle): boolean {
    if (this.attributes === null || tree.isDecoded(element)) return true;
    for (const { name, text } of this.attributes) {
      const at = tree.attributes.find(tree.cell(element, Cell.Detail), name);
      if (at !== NO_ATTRIBUTE && (text === '' || tree.attributes.mayHold(at, text))) return true;
    }
    return false;
  }
}
