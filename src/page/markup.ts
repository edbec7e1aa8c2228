import { serialize, serializeOuter } from '#parse5';
import type { Node } from './node.js';
import { Kind } from './tree.js';
import { HandleAdapter, type HandleMap } from './tree-adapter.js';

export function innerHtml(node: Node): string {
  if (node.kind !== Kind.Element && node.kind !== Kind.Document) return outerHtml(node);
  return serialize<HandleMap>(node.handle, { treeAdapter: new HandleAdapter(node.tree) });
}

export function outerHtml(node: Node): string {
  if (node.kind === Kind.Document) return innerHtml(node);
  if (node.kind === Kind.Attribute || node.kind === Kind.Instruction) return node.data;
  return serializeOuter<HandleMap>(node.handle, { treeAdapter: new HandleAdapter(node.tree) });
}

/** The source between an element's tags. */
export function innerSource(source: string, name: string): string {
  const inner = source.replace(/^<(?:[^>=]+|=\s*(?:"[^"]*"|'[^']*')?)*>/, '');
  const lastTag = inner.lastIndexOf('</');
  const isOwnEnd =
    lastTag !== -1 &&
    inner
      .slice(lastTag + 2)
      .replace(/\s*>$/, '')
      .toLowerCase() === name.toLowerCase();
  return isOwnEnd ? inner.slice(0, lastTag) : inner;
}

/** An element as the page wrote it. One that the parser implied, or that a step edited, is written out afresh. */
export function sourceMarkup(node: Node): string {
  return node.start === -1 ? outerHtml(node) : node.tree.source.slice(node.start, node.end);
}
