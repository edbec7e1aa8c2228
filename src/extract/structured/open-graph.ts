import type { Node } from '../../page/node.js';
import { type Item, toItem } from './item.js';

const PROPERTY = /^(?:og|article|book|music|product|profile|video):/;
const ADDRESS = /^(?:url|(?:image|video|audio)(?::url|:secure_url)?)$/;

/** The one item that these `<meta>` elements make, if any of them is OpenGraph's. */
export function readOpenGraph(metas: Node[], resolve: (href: string) => string): Item[] {
  const properties = metas.flatMap((meta): [string, string][] => {
    const written = (meta.attribute('property') ?? meta.attribute('name') ?? '').trim();
    const content = meta.attribute('content')?.trim();
    if (!content || !PROPERTY.test(written)) return [];
    const name = written.replace(/^og:/, '');
    return [[name, ADDRESS.test(name) && name !== written ? resolve(content) : content]];
  });
  return properties.length === 0 ? [] : [toItem([['@type', 'OpenGraph'], ...properties])];
}
