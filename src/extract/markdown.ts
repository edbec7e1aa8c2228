import { createRequire } from 'node:module';
import type TurndownService from 'turndown';
import { outerHtml } from '../page/markup.js';
import type { Node } from '../page/node.js';

const require = createRequire(import.meta.url);
const UNSEEN = new Set(['script', 'style', 'noscript', 'template', 'head', 'title']);
let converter: TurndownService | undefined;

/** `resolve` makes links and images work away from the page. */
export function toMarkdown(root: Node, resolve: (href: string) => string): string {
  if (converter === undefined) {
    const Turndown = require('turndown') as typeof TurndownService;
    converter = new Turndown({ headingStyle: 'atx', codeBlockStyle: 'fenced', bulletListMarker: '-' });
    // Markdown passes HTML through, so text that looks like a tag must be escaped as well.
    const escapeMarkdown = converter.escape.bind(converter);
    converter.escape = (text) => escapeMarkdown(text).replace(/<(?=[a-z/!?])|&(?=#?\w+;)/gi, '\\$&');
    converter.use(require('@joplin/turndown-plugin-gfm').gfm);
  }
  const copy = root.copyWithout((node) => UNSEEN.has(node.name));
  for (let node: Node | null = copy; node !== null; node = node.following(copy)) {
    if (node.name !== 'a' && node.name !== 'img') continue;
    const isAddress = (name: string) => name === 'href' || name === 'src';
    const attributes = node.attributes.map(({ name, value }) => ({
      name,
      value: isAddress(name) ? resolve(value) : value,
    }));
    node.tree.setDecoded(node.handle, attributes);
  }
  return converter.turndown(outerHtml(copy));
}
