import { html } from '#parse5';
import { Arena, type Spare } from './arena.js';
import { type Attribute, AttributeTable } from './attributes.js';
import { PageError } from './page-error.js';
import type { Decoding, Source } from './source.js';
import { KNOWN_NAMES } from './tag-names.js';

export const enum Kind {
  Document,
  Element,
  Text,
  Comment,
  Doctype,
  Attribute,
  Instruction,
}

export const enum Space {
  None,
  Html,
  Svg,
  MathMl,
}

export const NAMESPACES = ['', html.NS.HTML, html.NS.SVG, html.NS.MATHML] as const;

/** A node: the position of its cells in the tree. 0 is no node. */
export type Handle = number;

/** The cells of a node. */
export const enum Cell {
  /** Its `Kind`, `Space` and name, as `Type` packs them. */
  Type,
  Parent,
  First,
  Last,
  Previous,
  Next,
  /** Byte offsets. `Start` is -1 where the parser implied or copied the node. */
  Start,
  End,
  /** An element's position in the attribute table, or the `Decoding` of a text; but see `Type.IsDecoded`. */
  Detail,
  /** The place in document order, once `number` has run. */
  Order,
  /** From 1, where its `Node` object is kept, if it has one. */
  Object,
  Count,
}

export const enum Type {
  KindMask = 7,
  SpaceShift = 3,
  SpaceMask = 24,
  /** Its attributes or text were decoded or changed: `Detail` says where they are kept, and the source is not read. */
  IsDecoded = 32,
  NameShift = 6,
}

export const MAX_DEPTH = 2_000;
export const MAX_NODES = 5_000_000;
/** Honest markup needs two bytes a node. Misnested formatting tags make the parser clone nodes without end. */
const nodeAllowance = (bytes: number) => Math.min(MAX_NODES, 50_000 + bytes);

const spare: Spare = {};

export function refuseDepth(): never {
  throw new PageError('nested too deeply', `elements are nested more than ${MAX_DEPTH.toLocaleString('en')} deep`);
}

/**
 * A parsed page, as rows of integers. With an object for each node, collecting the garbage cost as much as scanning.
 * Only the few nodes that a rule selects get an object: see `Node`.
 */
export class Tree extends Arena {
  readonly attributes: AttributeTable;
  readonly root: Handle;
  /** A `<template>` keeps its content apart from its children, where selectors do not look. */
  readonly templates = new Map<Handle, Handle>();
  /** The `Node` objects made so far. */
  readonly objects: unknown[] = [null];
  /** The names beyond the known ones; their ids go on from those. */
  readonly ownNames: string[] = [];
  /** The first `<base>` that has an address. */
  base: Handle = 0;
  /** The first `<meta http-equiv=refresh>`. */
  refresh: Handle = 0;
  mode = 'no-quirks';
  /** Whether the parsed elements lie in document order, as they do unless the parser moved some or set them apart. */
  isInOrder = true;
  /** Until there is SVG or MathML. Tree construction asks for a namespace several times a tag. */
  isAllHtml: boolean;
  /** Where the parsed nodes end. */
  parsedEnd = 0;
  private readonly ownNameIds = new Map<string, number>();
  private readonly decoded: (Attribute[] | string)[] = [];
  private isNumbered = false;
  private mostCells: number;

  constructor(
    readonly source: Source,
    readonly isXml: boolean,
  ) {
    super(4 * Cell.Count + source.length, spare);
    this.attributes = new AttributeTable(source);
    this.mostCells = Cell.Count * nodeAllowance(source.length);
    this.isAllHtml = !isXml;
    this.take(Cell.Count);
    this.root = this.create(Kind.Document, 0, source.length, 0);
  }

  /** Ends parsing. Steps may add nodes of their own, which the limit does not count. */
  finish(): void {
    this.mostCells = 2 ** 30 - 1;
    this.parsedEnd = this.length;
    this.isInOrder &&= this.templates.size === 0;
  }

  /** Hands the tree's memory on to the next page. No node may be used afterwards. */
  override release(): void {
    // A long page's lists reach the old generation, from where they would keep their young items alive.
    this.objects.length = this.decoded.length = 0;
    this.attributes.release();
    super.release();
  }

  create(type: number, start: number, end: number, detail: number): Handle {
    const node = this.take(Cell.Count);
    if (node > this.mostCells) this.refuseNode();
    const { cells } = this;
    cells[node + Cell.Type] = type;
    cells[node + Cell.Start] = start;
    cells[node + Cell.End] = end;
    cells[node + Cell.Detail] = detail;
    return node;
  }

  /** A node whose content is given, not read from the source. */
  createDecoded(kind: Kind, name: string, content: Attribute[] | string, space = Space.None): Handle {
    const node = this.create(packType(kind, space, this.nameId(name)), -1, -1, 0);
    this.setDecoded(node, content);
    return node;
  }

  cell(node: Handle, cell: Cell): number {
    return this.cells[node + cell] as number;
  }

  setCell(node: Handle, cell: Cell, value: number): void {
    this.cells[node + cell] = value;
  }

  kindOf(node: Handle): Kind {
    return this.cell(node, Cell.Type) & Type.KindMask;
  }

  spaceOf(node: Handle): Space {
    return (this.cell(node, Cell.Type) & Type.SpaceMask) >> Type.SpaceShift;
  }

  nameOf(node: Handle): string {
    const id = this.cell(node, Cell.Type) >> Type.NameShift;
    return (id < KNOWN_NAMES.length ? KNOWN_NAMES[id] : this.ownNames[id - KNOWN_NAMES.length]) as string;
  }

  nameId(name: string): number {
    let id = name === '' ? 0 : html.getTagID(name) || this.ownNameIds.get(name);
    if (id === undefined) {
      id = KNOWN_NAMES.length + this.ownNames.push(name) - 1;
      this.ownNameIds.set(name, id);
    }
    return id;
  }

  isDecoded(node: Handle): boolean {
    return (this.cell(node, Cell.Type) & Type.IsDecoded) !== 0;
  }

  setDecoded(node: Handle, content: Attribute[] | string): void {
    this.setCell(node, Cell.Type, this.cell(node, Cell.Type) | Type.IsDecoded);
    this.setCell(node, Cell.Detail, this.decoded.push(content) - 1);
  }

  /** The content of a text, comment, attribute or instruction node. */
  dataOf(node: Handle): string {
    const detail = this.cell(node, Cell.Detail);
    if (this.isDecoded(node)) return this.decoded[detail] as string;
    return this.source.decode(this.cell(node, Cell.Start), this.cell(node, Cell.End), detail as Decoding);
  }

  attributesOf(element: Handle): Attribute[] {
    if (!this.isDecoded(element)) this.setDecoded(element, this.attributes.list(this.cell(element, Cell.Detail)));
    return this.decoded[this.cell(element, Cell.Detail)] as Attribute[];
  }

  /** The next node in document order, among the descendants of `within`. */
  following(node: Handle, within: Handle): Handle {
    return this.cell(node, Cell.First) || this.afterSubtree(node, within);
  }

  afterSubtree(from: Handle, within: Handle): Handle {
    for (let node = from; node !== 0 && node !== within; node = this.cell(node, Cell.Parent)) {
      const next = this.cell(node, Cell.Next);
      if (next !== 0) return next;
    }
    return 0;
  }

  /** Gives every node its `Order`. Most pages never need it. */
  number(): void {
    if (this.isNumbered) return;
    this.isNumbered = true;
    for (let node = this.root, order = 0; node !== 0; node = this.following(node, 0))
      this.setCell(node, Cell.Order, order++);
  }

  /** Puts a child in front of `before`, or at the end if that is 0. */
  insert(parent: Handle, child: Handle, before: Handle): void {
    const { cells } = this;
    if (before !== 0) this.isInOrder = false;
    const backLink = before === 0 ? parent + Cell.Last : before + Cell.Previous;
    const previous = cells[backLink] as Handle;
    cells[child + Cell.Parent] = parent;
    cells[child + Cell.Previous] = previous;
    cells[child + Cell.Next] = before;
    cells[previous === 0 ? parent + Cell.First : previous + Cell.Next] = child;
    cells[backLink] = child;
  }

  /** As `insert`, but joins the text to a text node that is already there. */
  insertText(parent: Handle, text: Handle, before: Handle): void {
    const { cells } = this;
    const neighbour = cells[before === 0 ? parent + Cell.Last : before + Cell.Previous] as Handle;
    if (((cells[neighbour + Cell.Type] as number) & Type.KindMask) !== Kind.Text) this.insert(parent, text, before);
    else this.setDecoded(neighbour, this.dataOf(neighbour) + this.dataOf(text));
  }

  detach(node: Handle): void {
    const { cells } = this;
    const parent = cells[node + Cell.Parent] as Handle;
    const previous = cells[node + Cell.Previous] as Handle;
    const next = cells[node + Cell.Next] as Handle;
    if (parent === 0) return;
    this.isInOrder = false;
    cells[previous === 0 ? parent + Cell.First : previous + Cell.Next] = next;
    cells[next === 0 ? parent + Cell.Last : next + Cell.Previous] = previous;
    cells[node + Cell.Parent] = cells[node + Cell.Previous] = cells[node + Cell.Next] = 0;
  }

  private refuseNode(): never {
    const limit = (this.mostCells / Cell.Count).toLocaleString('en', { maximumFractionDigits: 0 });
    throw new PageError('too many nodes', `the markup makes more than ${limit} nodes`);
  }
}

function packType(kind: Kind, space: Space, nameId: number): number {
  return kind | (space << Type.SpaceShift) | (nameId << Type.NameShift);
}

export function spaceOfUri(uri: string): Space {
  return uri === html.NS.HTML ? Space.Html : uri === html.NS.SVG ? Space.Svg : Space.MathMl;
}
