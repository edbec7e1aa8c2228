import type { Json } from '../../page/json.js';
import type { Node } from '../../page/node.js';
import { PageError } from '../../page/page-error.js';
import { visibleText } from '../../page/text.js';
import { type Item, shortName, toItem } from './item.js';

/** With `itemref`, a few elements can describe a tree of any size. */
const MOST_PROPERTIES = 500_000;

const ADDRESS_ATTRIBUTES = new Map([
  ...['a', 'area', 'link'].map((name) => [name, 'href'] as const),
  ...['audio', 'embed', 'iframe', 'img', 'source', 'track', 'video'].map((name) => [name, 'src'] as const),
  ['object', 'data'] as const,
]);
const VALUE_ATTRIBUTES = new Map(Object.entries({ data: 'value', meter: 'value', time: 'datetime' }));

const wordsOf = (element: Node, attribute: string): string[] => element.attribute(attribute)?.match(/\S+/g) ?? [];

export class MicrodataReader {
  private readonly open = new Set<Node>();
  private readonly done = new Set<Node>();
  private properties = 0;

  constructor(private readonly resolve: (href: string) => string) {}

  /** The items of these `itemscope` elements, but for those that are a property of another. */
  read(scopes: Node[]): Item[] {
    const items = new Map<Node, Item>();
    for (const scope of scopes) if (!scope.hasAttribute('itemprop')) items.set(scope, this.item(scope));
    // Pages often mark their main item as a property, and forget the item that would own it.
    for (const scope of scopes) if (!this.done.has(scope)) items.set(scope, this.item(scope));
    return scopes.flatMap<Item>((scope) => items.get(scope) ?? []);
  }

  private item(scope: Node): Item {
    this.done.add(scope);
    this.open.add(scope);
    const properties = wordsOf(scope, 'itemtype').map((type): [string, Json] => ['@type', shortName(type)]);
    const id = scope.attribute('itemid');
    if (id) properties.push(['@id', this.resolve(id)]);
    for (const element of propertiesOf(scope)) {
      // An item that would contain itself is left out.
      if (this.open.has(element)) continue;
      const value = element.hasAttribute('itemscope') ? this.item(element) : this.value(element);
      for (const name of new Set(wordsOf(element, 'itemprop'))) properties.push([shortName(name), value]);
    }
    this.open.delete(scope);
    this.properties += properties.length;
    if (this.properties > MOST_PROPERTIES)
      throw new PageError(
        'too many nodes',
        `the microdata has more than ${MOST_PROPERTIES.toLocaleString('en')} values`,
      );
    return toItem(properties);
  }

  private value(element: Node): string {
    const addressAttribute = ADDRESS_ATTRIBUTES.get(element.name);
    const address = addressAttribute && element.attribute(addressAttribute);
    if (address) return this.resolve(address);
    // The standard has `content` only on <meta>, but schema.org's own examples put it anywhere.
    const stated = element.attribute(VALUE_ATTRIBUTES.get(element.name) ?? 'content') ?? element.attribute('content');
    return stated?.trim() ?? visibleText(element);
  }
}

/** The elements that give an item its properties: its own first, then those that `itemref` names. */
function propertiesOf(scope: Node): Set<Node> {
  const found = new Set<Node>();
  const search = (node: Node) => {
    if (node.hasAttribute('itemprop')) found.add(node);
    if (!node.hasAttribute('itemscope')) node.children.forEach(search);
  };
  scope.children.forEach(search);
  for (const id of wordsOf(scope, 'itemref')) {
    const element = elementsById(scope.root).get(id);
    if (element) search(element);
  }
  return found;
}

const idIndexes = new WeakMap<Node, Map<string, Node>>();

function elementsById(root: Node): Map<string, Node> {
  let index = idIndexes.get(root);
  if (index !== undefined) return index;
  index = new Map();
  for (let node = root.first; node !== null; node = node.following(root)) {
    const id = node.attribute('id');
    if (id !== undefined && !index.has(id)) index.set(id, node);
  }
  idIndexes.set(root, index);
  return index;
}
