import type { Node } from './node.js';
import { KNOWN_NAMES } from './tag-names.js';
import { Gap, TextWriter } from './text-writer.js';
import { Cell, type Handle, Kind, type Tree, Type } from './tree.js';

const enum Layout {
  Inline,
  Cell,
  Block,
  Preformatted,
  Hidden,
}

const NAMES_BY_LAYOUT = [
  '',
  'td th',
  'address article aside blockquote body br caption center dd details dialog dir div dl dt fieldset figcaption ' +
    'figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr li main menu nav ol optgroup option p search ' +
    'section summary table tbody tfoot thead tr ul',
  'pre listing plaintext textarea xmp',
  'script style noscript template iframe noembed noframes title desc',
].map((names) => names.split(' '));

/** By the id of a known name. */
const LAYOUTS = Uint8Array.from(KNOWN_NAMES, (name) =>
  Math.max(
    0,
    NAMES_BY_LAYOUT.findIndex((names) => names.includes(name)),
  ),
);

const writer = new TextWriter();

function layoutOf(tree: Tree, element: Handle): Layout {
  if (tree.isXml) return Layout.Block;
  const id = tree.cell(element, Cell.Type) >> Type.NameShift;
  if (id < LAYOUTS.length) return LAYOUTS[id] as Layout;
  return tree.nameOf(element) === 'legend' ? Layout.Block : Layout.Inline;
}

function separate(layout: Layout): void {
  if (layout !== Layout.Inline) writer.separate(layout === Layout.Cell ? Gap.Space : Gap.Newline);
}

function keepsSpaces(node: Node): boolean {
  const { tree } = node;
  for (let above = node.handle; above !== 0; above = tree.cell(above, Cell.Parent)) {
    if (layoutOf(tree, above) === Layout.Preformatted) return true;
  }
  return isCode(node);
}

/** A script or style, or the text in one: its content is not HTML, and holds no entities. */
export function isCode(node: Node): boolean {
  const name = node.kind === Kind.Text ? node.parent?.name : node.name;
  return (name === 'script' || name === 'style') && node.kind !== Kind.Attribute && !node.tree.isXml;
}

/** What a reader sees: no scripts or styles, spaces collapsed outside `<pre>`, one newline between blocks. */
export function visibleText(root: Node): string {
  if (root.kind > Kind.Text) return root.data.trim();
  writer.start();
  if (root.kind === Kind.Text) writer.write(root.tree, root.handle, keepsSpaces(root));
  else writeChildren(root.tree, root.handle, keepsSpaces(root), true);
  return writer.finish();
}

/** The visible text of a node's own text children, without that of its child elements. */
export function ownText(parent: Node): string {
  if (parent.first === null) return visibleText(parent);
  writer.start();
  writeChildren(parent.tree, parent.handle, keepsSpaces(parent), false);
  return writer.finish();
}

function writeChildren(tree: Tree, parent: Handle, preformatted: boolean, descends: boolean): void {
  const { cells } = tree;
  for (let node = cells[parent + Cell.First] as Handle; node !== 0; node = cells[node + Cell.Next] as Handle) {
    const kind: Kind = (cells[node + Cell.Type] as number) & Type.KindMask;
    if (kind === Kind.Text) writer.write(tree, node, preformatted);
    if (kind !== Kind.Element) continue;
    const layout = layoutOf(tree, node);
    if (layout === Layout.Hidden) continue;
    separate(layout);
    if (descends) writeChildren(tree, node, preformatted || layout === Layout.Preformatted, true);
    separate(layout);
  }
}

/** All the text below a node exactly as parsed: XPath's string-value. */
export function textContent(root: Node): string {
  if (root.kind > Kind.Element) return root.data;
  const { tree, handle } = root;
  let text = '';
  for (let node = tree.following(handle, handle); node !== 0; node = tree.following(node, handle)) {
    if (tree.kindOf(node) === Kind.Text) text += tree.dataOf(node);
  }
  return text;
}
