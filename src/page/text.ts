import { Kind, type Node } from './node.js';
import { Decoding, isSpace, type SliceableBuffer } from './source.js';

const Layout = { Inline: 0, Cell: 1, Block: 2, Preformatted: 3, Hidden: 4 } as const;
type Layout = (typeof Layout)[keyof typeof Layout];

const named = (layout: Layout, names: string) => names.split(' ').map((name) => [name, layout] as const);
const LAYOUTS = new Map<string, Layout>([
  ...named(Layout.Cell, 'td th'),
  ...named(
    Layout.Block,
    'address article aside blockquote body br caption center dd details dialog dir div dl dt fieldset figcaption ' +
      'figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol optgroup option p search ' +
      'section summary table tbody tfoot thead tr ul',
  ),
  ...named(Layout.Preformatted, 'pre listing plaintext textarea xmp'),
  ...named(Layout.Hidden, 'script style noscript template iframe noembed noframes title datalist'),
]);

const NO_GAP = 0;
const NEWLINE = 10;
const SPACE = 32;
const AMPERSAND = 38;
const KEPT_BUFFER_BYTES = 1 << 16;

/** Gathers text as bytes and makes one string at the end: a string for each text node costs several times more. */
class TextWriter {
  private bytes = Buffer.allocUnsafeSlow(KEPT_BUFFER_BYTES);
  private length = 0;
  /** The byte owed before the next visible one. */
  private gap = NO_GAP;

  start(): void {
    this.length = 0;
    this.gap = NO_GAP;
  }

  separate(layout: Layout): void {
    if (layout >= Layout.Block) this.gap = NEWLINE;
    else if (layout === Layout.Cell && this.gap === NO_GAP) this.gap = SPACE;
  }

  write(node: Node, keepsSpaces: boolean): void {
    if (keepsSpaces) {
      this.writeVerbatim(Buffer.from(node.data));
      return;
    }
    const stopByte = node.decoding === Decoding.Text || node.decoding === Decoding.Rcdata ? AMPERSAND : -1;
    if (node.decoded === null && this.writeCollapsed(node.tree.source.bytes, node.start, node.end, stopByte)) return;
    const decoded = Buffer.from(node.data);
    this.writeCollapsed(decoded, 0, decoded.length, -1);
  }

  finish(): string {
    const text = (this.bytes as SliceableBuffer).utf8Slice(0, this.length);
    if (this.bytes.length > KEPT_BUFFER_BYTES) this.bytes = Buffer.allocUnsafeSlow(KEPT_BUFFER_BYTES);
    return text.trim();
  }

  /** Writes nothing and gives false if the range holds `stopByte`, the sign that it must be decoded first. */
  private writeCollapsed(from: Buffer, start: number, end: number, stopByte: number): boolean {
    const to = this.reserve(end - start + 1);
    let { length, gap } = this;
    for (let at = start; at < end; at++) {
      const byte = from[at] as number;
      if (byte <= AMPERSAND || byte === 0xc2) {
        if (byte === stopByte) return false;
        const isNoBreakSpace = byte === 0xc2 && from[at + 1] === 0xa0;
        if (isNoBreakSpace || isSpace(byte)) {
          if (isNoBreakSpace) at++;
          if (gap === NO_GAP) gap = SPACE;
          continue;
        }
      }
      if (gap !== NO_GAP) {
        if (length > 0 && to[length - 1] !== NEWLINE) to[length++] = gap;
        gap = NO_GAP;
      }
      to[length++] = byte;
    }
    this.length = length;
    this.gap = gap;
    return true;
  }

  private writeVerbatim(from: Buffer): void {
    const to = this.reserve(from.length + 1);
    if (this.gap !== NO_GAP && this.length > 0 && to[this.length - 1] !== NEWLINE) to[this.length++] = this.gap;
    this.gap = NO_GAP;
    this.length += from.copy(to, this.length);
  }

  private reserve(more: number): Buffer {
    if (this.length + more > this.bytes.length) {
      const larger = Buffer.allocUnsafeSlow(2 * (this.length + more));
      this.bytes.copy(larger, 0, 0, this.length);
      this.bytes = larger;
    }
    return this.bytes;
  }
}

const writer = new TextWriter();

function layoutOf(element: Node): Layout {
  return element.tree.isXml ? Layout.Block : (LAYOUTS.get(element.name) ?? Layout.Inline);
}

function keepsSpaces(node: Node): boolean {
  if (isCode(node)) return true;
  for (let above: Node | null = node; above !== null; above = above.parent) {
    if (above.name === 'pre' || (above === node && layoutOf(above) === Layout.Preformatted)) return !node.tree.isXml;
  }
  return false;
}

/** A script or style, or the text in one: its content is not HTML, and holds no entities. */
export function isCode(node: Node): boolean {
  const name = node.kind === Kind.Text ? node.parent?.name : node.name;
  return (name === 'script' || name === 'style') && !node.tree.isXml;
}

/** What a reader sees: no scripts or styles, spaces collapsed outside `<pre>`, one newline between blocks. */
export function visibleText(root: Node): string {
  if (root.kind !== Kind.Element && root.kind !== Kind.Document && root.kind !== Kind.Text) return root.data.trim();
  writer.start();
  if (root.kind === Kind.Text) writer.write(root, keepsSpaces(root));
  else writeChildren(root, keepsSpaces(root));
  return writer.finish();
}

function writeChildren(parent: Node, preformatted: boolean): void {
  for (let node = parent.first; node !== null; node = node.next) {
    if (node.kind === Kind.Text) writer.write(node, preformatted);
    if (node.kind !== Kind.Element) continue;
    const layout = layoutOf(node);
    if (layout === Layout.Hidden) continue;
    writer.separate(layout);
    writeChildren(node, preformatted || layout === Layout.Preformatted);
    writer.separate(layout);
  }
}

/** The visible text of a node's own text children, without that of its child elements. */
export function ownText(parent: Node): string {
  if (parent.first === null) return visibleText(parent);
  const preformatted = keepsSpaces(parent);
  writer.start();
  for (let node: Node | null = parent.first; node !== null; node = node.next) {
    if (node.kind === Kind.Text) writer.write(node, preformatted);
    else if (node.kind === Kind.Element && layoutOf(node) !== Layout.Hidden) writer.separate(layoutOf(node));
  }
  return writer.finish();
}

/** All the text below a node exactly as parsed: XPath's string-value. */
export function textContent(root: Node): string {
  if (root.kind !== Kind.Element && root.kind !== Kind.Document) return root.data;
  let text = '';
  for (let node = root.first; node !== null; node = node.following(root)) {
    if (node.kind === Kind.Text) text += node.data;
  }
  return text;
}
