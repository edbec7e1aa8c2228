import { Node } from '../page/node.js';
import { Kind } from '../page/tree.js';
import { textOrNull, toText, type Value } from './values.js';

const ownAddress = (node: Node) => node.attribute('href') ?? node.attribute('src');

function nextInLinkHeader(header: string): string | null {
  const links = Array.from(header.matchAll(/<([^<>]*)>([^<]*)/g));
  return links.find(([, , parameters]) => /;\s*rel\s*=\s*(?:"[^"]*)?\bnext\b/i.test(parameters as string))?.[1] ?? null;
}

/** The address that a value gives, as written: an element's `href` or `src`, a Link header's `next`, or else its text. */
export function addressOf(value: Value): string | null {
  if (typeof value === 'string' && /^<[^>]*>\s*;/.test(value)) return nextInLinkHeader(value);
  if (!(value instanceof Node) || value.kind !== Kind.Element) return textOrNull(value);
  const own = ownAddress(value);
  if (own !== undefined) return own;
  if (value.tree.isXml) return value.attribute('url') ?? (toText(value) || null);
  // `li.next` means the link inside it.
  for (const name of ['href', 'src']) {
    for (let node = value.first; node !== null; node = node.following(value)) {
      if (node.hasAttribute(name)) return node.attribute(name) as string;
    }
  }
  // The words of a disabled "Next" button are no address.
  const text = toText(value);
  return /^(?:https?:\/)?\/\S+$/i.test(text) ? text : null;
}
