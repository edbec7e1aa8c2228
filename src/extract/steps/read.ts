import * as v from 'valibot';
import { bytesToText } from '../../page/charset.js';
import type { Json } from '../../page/json.js';
import { innerHtml, outerHtml } from '../../page/markup.js';
import { Node } from '../../page/node.js';
import { Page } from '../../page/page.js';
import { isCode, ownText, visibleText } from '../../page/text.js';
import { Kind } from '../../page/tree.js';
import { resolveUrl } from '../../page/url.js';
import { text } from '../../rule/shapes.js';
import { toMarkdown } from '../markdown.js';
import { Markup, toNode, toText, type Value } from '../values.js';
import { expandingStep, mappingStep } from './step.js';

/** The element that a value stands for: text such as `<a href=x>` stands for its first element. */
function toElement(value: Value): Node {
  if (value instanceof Node) return value;
  const root = toNode(value);
  return root.children.find((child) => child.kind === Kind.Element) ?? root;
}

/** Plain text is left alone: parsing it would eat the `<b` of "a<b" and its line breaks. */
function hasMarkup(value: Value): boolean {
  return value instanceof Markup || (typeof value === 'string' && /<\/?[a-z][^<>]*>|&#?\w+;/i.test(value));
}

export const readSteps = {
  attr: expandingStep('The value of an attribute; elements without it are passed over.', text, (name) => {
    const lowerCase = name.toLowerCase();
    return (value, found) => {
      const element = toElement(value);
      const attribute = element.attribute(element.tree.isXml ? name : lowerCase);
      if (attribute !== undefined) found.push(attribute.trim());
    };
  }),

  text: mappingStep(
    'The visible text.',
    null,
    () => (value) => (hasMarkup(value) ? visibleText(toNode(value)) : toText(value)),
  ),

  ownText: mappingStep(
    'The visible text, without that of child elements.',
    null,
    () => (value) => ownText(toElement(value)),
  ),

  html: mappingStep('The markup inside.', null, () => (value) => {
    const node = value instanceof Node ? value : toNode(value);
    // A feed carries its HTML as text.
    const holdsOnlyText =
      isCode(node) || (node.tree.isXml && node.first?.kind === Kind.Text && node.first === node.last);
    if (!holdsOnlyText) return new Markup(innerHtml(node), false);
    return isCode(node) ? innerHtml(node) : new Markup((node.first as Node).data, false);
  }),

  outerHtml: mappingStep('The markup, with the element’s own tags.', null, () => (value) => {
    return new Markup(outerHtml(value instanceof Node ? value : toNode(value)), false);
  }),

  markdown: mappingStep('The content as Markdown.', null, () => (value, { page }) => {
    const isOnPage = value instanceof Node || value instanceof Page;
    return toMarkdown(toNode(value), (href) =>
      isOnPage ? (resolveUrl(href, page.baseUrl, page.charset) ?? href) : href,
    );
  }),

  header: mappingStep('A header of the response.', text, (name) => (_value, { page }) => {
    const bytes = page.headers[name.toLowerCase()];
    return bytes === undefined ? null : bytesToText(Buffer.from(bytes, 'latin1'), page.charset);
  }),

  status: mappingStep(
    'The status code of the response.',
    null,
    () =>
      (_value, { page }) =>
        page.status,
  ),

  pageUrl: mappingStep(
    'The address of the page, after redirects.',
    null,
    () =>
      (_value, { page }) =>
        page.url,
  ),

  const: mappingStep('A fixed value.', v.any() as v.GenericSchema<Json>, (constant) => () => constant),
};
