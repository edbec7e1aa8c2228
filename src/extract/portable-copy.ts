import type { Node } from '../page/node.js';

/** A copy without some nodes, whose links and images work away from the page. */
export function portableCopy(root: Node, isOmitted: (node: Node) => boolean, resolve: (href: string) => string): Node {
  const copy = root.copyWithout(isOmitted);
  for (let node: Node | null = copy; node !== null; node = node.following(copy)) {
    if (node.name !== 'a' && node.name !== 'img') continue;
    const attributes = node.attributes.map(({ name, value }) => ({
      name,
      value: name === 'href' || name === 'src' ? resolve(value) : value,
    }));
    node.tree.setDecoded(node.handle, attributes);
  }
  return copy;
}
