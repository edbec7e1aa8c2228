import { serialize, serializeOuter } from 'parse5';
import { Kind, type Node } from './node.js';
import { NodeAdapter, type NodeMap } from './tree-adapter.js';

export function innerHtml(node: Node): string {
  if (node.kind !== Kind.Element && node.kind !== Kind.Document) return outerHtml(node);
  return serialize<NodeMap>(node, { treeAdapter: new NodeAdapter(node.tree) });
}

export function outerHtml(node: Node): string {
  if (node.kind === Kind.Document) return innerHtml(node);
  if (node.kind === Kind.Attribute || node.kind === Kind.Instruction) return node.data;
  return serializeOuter<NodeMap>(node, { treeAdapter: new NodeAdapter(node.tree) });
}

/** An element as the page wrote it. One that the parser implied, or that a step edited, is written out afresh. */
export function sourceMarkup(node: Node): string {
  return node.start === -1 ? outerHtml(node) : node.tree.source.slice(node.start, node.end);
}
