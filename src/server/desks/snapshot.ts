// A page as the editor shows it. Its frame's sandbox and policy are what keep it harmless; this keeps it quiet.

import { escapeText } from 'entities/escape';
import { serialize } from '#parse5';
import { imageAddress } from '../../extract/images.js';
import { linksInCss } from '../../mirror/links/css.js';
import type { Attribute } from '../../page/attributes.js';
import { Node } from '../../page/node.js';
import type { Page } from '../../page/page.js';
import { PageError } from '../../page/page-error.js';
import { Kind } from '../../page/tree.js';
import { HandleAdapter, type HandleMap } from '../../page/tree-adapter.js';
import { isWebUrl, resolveUrl } from '../../page/url.js';

type Handle = HandleMap['node'];

/** Holds an element's place in the page's own tree, by which the frame and the server speak of it. */
const PLACE = 'data-windrow';
const LEFT_OUT = /^(?:script|noscript|noembed|noframes|meta|base|source|track|embed|frame|template|set|animate\w*)$/i;
const DROPPED =
  /^(?:on.*|src|srcset|srcdoc|sizes|href|action|formaction|ping|data|poster|background|integrity|crossorigin|loading|target|autofocus|name|disabled|nonce|data-windrow)$/;

/** Relative to the view, and to every asset, since all lie side by side. */
function assetAddress(href: string, base: string, charset: string): string {
  if (/^\s*(?:data:|#)/i.test(href)) return href;
  const url = resolveUrl(href, base, charset);
  return url !== null && isWebUrl(url) ? `asset-${Buffer.from(url).toString('base64url')}` : '';
}

export function withAssetAddresses(css: string, base: string, charset: string): string {
  let [rewritten, at] = ['', 0];
  for (const { start, end, href } of linksInCss(css)) {
    const address = assetAddress(href, base, charset);
    rewritten += css.slice(at, start) + (address === href ? css.slice(start, end) : address);
    at = end;
  }
  return rewritten + css.slice(at);
}

class SnapshotAdapter extends HandleAdapter {
  constructor(private readonly page: Page) {
    super(page.document.tree);
  }

  override getChildNodes(parent: Handle) {
    return super.getChildNodes(parent).filter((handle) => isShown(this.nodeAt(handle)));
  }

  override getTextNodeContent(handle: Handle): string {
    const { data, parent } = this.nodeAt(handle);
    return parent?.name === 'style' ? withAssetAddresses(data, this.page.baseUrl, this.page.charset) : data;
  }

  override getAttrList(handle: Handle): Attribute[] {
    const node = this.nodeAt(handle);
    const { baseUrl, charset } = this.page;
    const address = (href = '') => assetAddress(href, baseUrl, charset);
    const href = node.attribute('href');
    // A form's controls can shadow its members by their ids, so the picker leaves forms alone.
    const own: Record<string, string> = node.name === 'form' ? {} : { [PLACE]: String(node.order) };
    if (node.name === 'img')
      Object.assign(own, { loading: 'lazy', src: address(imageAddress(node) ?? node.attribute('src') ?? 'data:,') });
    // A link keeps its look, and leads nowhere.
    else if (href !== undefined) own.href = node.name === 'a' || node.name === 'area' ? '#' : address(href);
    return [
      ...Object.entries(own).map(([name, value]) => ({ name, value })),
      ...node.attributes
        .filter(({ name }) => !DROPPED.test(name))
        .map((one) =>
          one.name === 'style' ? { ...one, value: withAssetAddresses(one.value, baseUrl, charset) } : one,
        ),
    ];
  }

  private nodeAt(handle: Handle): Node {
    return Node.at(this.page.document.tree, handle);
  }
}

function isShown(node: Node): boolean {
  if (node.kind !== Kind.Element) return node.kind === Kind.Text;
  return node.name === 'link' ? /^\s*stylesheet\s*$/i.test(node.attribute('rel') ?? '') : !LEFT_OUT.test(node.name);
}

function readable(page: Page): string {
  try {
    return /^\s*[[{]/.test(page.text) ? JSON.stringify(page.json, null, 2) : page.text;
  } catch (error) {
    if (error instanceof PageError) return page.text;
    throw error;
  }
}

/** `head` comes before anything of the page's. */
export function snapshotOf(page: Page, head: string): string {
  if (page.format !== 'html')
    return `<!doctype html>${head}<pre style="margin:12px;font-size:13px;white-space:pre-wrap">${escapeText(readable(page))}</pre>`;
  const { handle, tree } = page.document;
  const doctype = tree.mode === 'quirks' ? '' : '<!doctype html>';
  return doctype + head + serialize<HandleMap>(handle, { treeAdapter: new SnapshotAdapter(page) });
}
