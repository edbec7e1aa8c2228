import { parseHtmlFragment } from '../../page/html.js';
import { innerHtml } from '../../page/markup.js';
import type { Node } from '../../page/node.js';
import { Kind } from '../../page/tree.js';
import { portableCopy } from '../portable-copy.js';

const importLibraries = () => Promise.all([import('@mozilla/readability'), import('linkedom')]);
let libraries: Awaited<ReturnType<typeof importLibraries>>;

/** They make up most of a large page, and Readability would only parse them to throw them away. */
const UNREAD = new Set(['script', 'style', 'template', 'link', 'base', 'svg']);
const LAZY_SOURCES = ['data-src', 'data-original', 'data-lazy-src', 'data-actualsrc'];
/**
 * With less text than this, Readability lets menus and comments back in and tries again. Its own 500 characters are
 * a whole news item in Chinese.
 */
const SHORTEST_IN_HAN = 140;

export async function loadReadability(): Promise<void> {
  libraries = await importLibraries();
}

/** The main content of a document or an element, as a tree of its own. */
export function readBody(root: Node, baseUrl: string, resolve: (href: string) => string): Node | null {
  const [{ Readability }, { parseHTML }] = libraries;
  const isUnread = (node: Node) => node.kind === Kind.Comment || UNREAD.has(node.name);
  // Readability weighs links within the page less, so those stay as they are until it has chosen.
  const markup = innerHtml(portableCopy(root, isUnread, (href) => (href.startsWith('#') ? href : resolve(href))));
  const isWhole = root.name === 'html' || root.children.some(({ name }) => name === 'html');
  const { document } = parseHTML(
    isWhole && root.name !== 'html' ? markup : `<html>${isWhole ? markup : `<body><div>${markup}</div></body>`}</html>`,
  );
  Object.defineProperty(document, 'baseURI', { value: baseUrl });

  for (const image of document.querySelectorAll('img')) {
    const lazySource = LAZY_SOURCES.map((name) => image.getAttribute(name)).find((address) =>
      /[/.]/.test(address ?? ''),
    );
    if (lazySource) image.setAttribute('src', resolve(lazySource));
  }
  // WeChat hides the text of its articles until a script has run.
  document.getElementById('js_content')?.removeAttribute('style');

  const options = /\p{Script=Han}{8}/u.test(markup) ? { charThreshold: SHORTEST_IN_HAN } : {};
  const content = new Readability(document, options).parse()?.content;
  return content ? parseHtmlFragment(content) : null;
}
