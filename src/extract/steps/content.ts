import * as v from 'valibot';
import type { Page } from '../../page/page.js';
import { resolveUrl } from '../../page/url.js';
import { oneOrMore, text } from '../../rule/shapes.js';
import { loadReadability, readBody } from '../article/body.js';
import { ArticleFacts } from '../article/facts.js';
import { itemsOfType, readStructured } from '../structured/structured.js';
import { toNode } from '../values.js';
import { expandingStep, mappingStep, orBare } from './step.js';

const resolverFor = (page: Page) => (href: string) => resolveUrl(href, page.baseUrl, page.charset) ?? href;

const article = mappingStep(
  'The main text, found without selectors; or its title, date or author.',
  v.picklist(['body', 'title', 'date', 'author']),
  (part) =>
    (value, { page }) => {
      const root = toNode(value);
      if (part === 'body') return readBody(root, page.baseUrl, resolverFor(page));
      return new ArticleFacts(root, readStructured(root, resolverFor(page)).items, page)[part]();
    },
);

const structured = expandingStep(
  'The items in JSON-LD, microdata and OpenGraph; or those of a type.',
  oneOrMore(text),
  (types) => (value, found, context) => {
    const { items, broken } = readStructured(toNode(value), resolverFor(context.page));
    // Taken off the list, so that only the first field reports them.
    for (const script of broken.splice(0)) context.unreadable(script.trim(), 'is not JSON-LD');
    for (const item of types.length === 0 ? items : itemsOfType(items, types)) found.push(item);
  },
);

export const contentSteps = {
  article: { ...orBare('body', article), prepare: loadReadability },
  structured: orBare([], structured),
};
