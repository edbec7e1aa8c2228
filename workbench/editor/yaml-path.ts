import type { syntaxTree } from '@codemirror/language';

export type SyntaxNode = ReturnType<typeof syntaxTree>['topNode'];

/** Stands in a path for any place in a list. */
export const ITEM = null;

export const unquoted = (text: string, { from, to }: SyntaxNode) =>
  text.slice(from, to).replace(/^(['"])(.*)\1$/, '$2');

/** The keys and lists that lead to a node. A key is the last part of its own path. */
export function pathTo(inner: SyntaxNode, text: string): (string | typeof ITEM)[] {
  const path = [];
  for (let node: SyntaxNode | null = inner; node; node = node.parent) {
    const key = node.name === 'Pair' && node.getChild('Key');
    if (key) path.unshift(unquoted(text, key));
    else if (node.name.endsWith('Sequence')) path.unshift(ITEM);
  }
  return path;
}
