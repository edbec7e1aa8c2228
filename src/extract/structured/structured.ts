import type { Json } from '../../page/json.js';
import type { Node } from '../../page/node.js';
import { textContent } from '../../page/text.js';
import { Kind } from '../../page/tree.js';
import { type Item, isItem, shortName } from './item.js';
import { readJsonLd, withReferences } from './json-ld.js';
import { MicrodataReader } from './microdata.js';
import { readOpenGraph } from './open-graph.js';

export interface StructuredData {
  /** JSON-LD, then microdata, then OpenGraph. */
  items: Item[];
  /** The JSON-LD scripts that could not be read. */
  broken: string[];
}

/** A rule usually takes several fields from the same data. */
const known = new WeakMap<Node, StructuredData>();

/** The data in an element or a document. */
export function readStructured(root: Node, resolve: (href: string) => string): StructuredData {
  let data = known.get(root);
  if (data !== undefined) return data;
  const scripts: string[] = [];
  const scopes: Node[] = [];
  const metas: Node[] = [];
  for (let node: Node | null = root; node !== null; node = node.following(root)) {
    if (node.kind !== Kind.Element) continue;
    if (node.hasAttribute('itemscope')) scopes.push(node);
    if (node.name === 'meta') metas.push(node);
    if (node.name === 'script' && /ld\+json/i.test(node.attribute('type') ?? '')) scripts.push(textContent(node));
  }
  const linked = scripts.map(readJsonLd);
  data = {
    items: [
      ...withReferences(linked.flatMap((items) => items ?? [])),
      ...new MicrodataReader(resolve).read(scopes),
      ...readOpenGraph(metas, resolve),
    ],
    broken: scripts.filter((_, index) => linked[index] === undefined),
  };
  known.set(root, data);
  return data;
}

/** The items of some types, wherever they are nested, outermost first. What a match holds is part of it, not a match. */
export function itemsOfType(items: Item[], types: string[]): Item[] {
  const normal = (type: Json | undefined) => (typeof type === 'string' ? shortName(type).toLowerCase() : '');
  const wanted = types.map(normal);
  const found: Item[] = [];
  const ids = new Set<Json>();
  // A set visits what is added to it meanwhile, and a shared item only once.
  const pending = new Set<Json>(items);
  for (const value of pending) {
    if (typeof value !== 'object' || value === null) continue;
    if (isItem(value) && [value['@type']].flat().some((type) => wanted.includes(normal(type)))) {
      const id = value['@id'];
      if (!id || !ids.has(id) || items.includes(value)) found.push(value);
      if (id) ids.add(id);
    } else {
      for (const member of Object.values(value)) pending.add(member);
    }
  }
  return found;
}
