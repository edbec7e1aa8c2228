import { Node } from '../page/node.js';
import { Kind } from '../page/tree.js';
import { withoutFragment } from '../page/url.js';
import type { LinkSpec } from '../rule/schema.js';
import { Template } from '../rule/template.js';
import { addressOf } from './address.js';
import { ALL_PLACES, compileChain } from './chain.js';
import type { Context } from './context.js';
import { readForm } from './form.js';
import { lookupIn } from './placeholders.js';
import { type Link, RequestTemplate, renderUrl } from './request-template.js';
import type { Site } from './site.js';
import { toJson, type Value } from './values.js';

/** Adds the links that a row or a page gives to `found`. */
export type LinkFinder = (start: Value, context: Context, found: Link[]) => void;

export function linkOptions<Spec extends LinkSpec>(spec: Spec | string): Spec {
  return typeof spec === 'string' ? ({ get: spec } as Spec) : spec;
}

export function compileLink(spec: LinkSpec, site: Site, label: string): LinkFinder {
  const { get, url: urlText } = spec;
  const request = new RequestTemplate(spec, site, site.placeholders);
  const urlTemplate =
    urlText === undefined ? undefined : site.at('url').attempt(() => new Template(urlText, site.placeholders));
  if (get === undefined && urlText === undefined && !request.hasBody)
    site.refuse('a link needs get, url, form or json');
  if (typeof get === 'string' && /^\/[^[(]*(?:\?\w+=|\$\{)/.test(get))
    site.refuse(`this is read as a selector; for an address, write { url: '${get}' }`);
  const chain = get === undefined ? null : compileChain(get, site.at('get'), ALL_PLACES);
  const isPlain = urlText === undefined && !request.hasBody;

  const templated = (value: Value, context: Context): Link | undefined => {
    const { page } = context;
    const isElement = value instanceof Node && value.kind === Kind.Element;
    // `hasMore: false` and an empty cursor both mean that there is no link.
    if (chain !== null && !isElement && (value === false || toJson(value) === null)) return undefined;
    const form = isForm(value) ? value : undefined;
    const lookup = lookupIn(context, site.vars, isElement && !form ? (addressOf(value) ?? value) : value);
    const href = urlTemplate ? renderUrl(urlTemplate, lookup, page.charset) : form?.attribute('action') || page.url;
    const url = href === null ? null : context.links.resolve(withoutFragment(href));
    return url === null ? undefined : request.build(url, lookup, page.charset, form && readForm(form, page.charset));
  };

  return (start, context, found) => {
    context.field = label;
    context.tracer?.beginChain(context.type, label);
    const seen = new Set<string>();
    for (const value of chain ? chain([start], context) : [start]) {
      if (!isPlain || isForm(value)) {
        const link = templated(value, context);
        if (link) found.push(link);
        continue;
      }
      const href = typeof value === 'boolean' ? '' : withoutFragment(addressOf(value) ?? '');
      const url = href === '' ? null : context.links.resolve(href);
      if (url === null || seen.size === seen.add(url).size) continue;
      found.push(request.build(url, lookupIn(context, site.vars, href), context.page.charset));
    }
  };
}

function isForm(value: Value): value is Node & { name: 'form' } {
  return value instanceof Node && value.name === 'form' && !value.tree.isXml;
}
