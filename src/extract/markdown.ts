import { createRequire } from 'node:module';
import type TurndownService from 'turndown';
import { outerHtml } from '../page/markup.js';
import type { Node } from '../page/node.js';
import { portableCopy } from './portable-copy.js';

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
    converter.addRule('keepRows', { filter: keepRows });
  }
  return converter.turndown(outerHtml(portableCopy(root, (node) => UNSEEN.has(node.name), resolve)));
}

/**
 * The table rules ask for `rows` several times a row, and the DOM searches the table anew each time. A filter sees a
 * table before its rows, so this one, which matches nothing, can put a plain list there.
 */
function keepRows(node: { nodeName: string; rows?: ArrayLike<unknown> }): false {
  if (node.nodeName === 'TABLE') Object.defineProperty(node, 'rows', { value: Array.from(node.rows ?? []) });
  return false;
}
