import { suggest } from '../rule/errors.js';
import { compileRegex } from '../rule/regex.js';
import type { PageTypeSpec } from '../rule/schema.js';
import { ALL_PLACES, compileChain } from './chain.js';
import { type Condition, compileCondition } from './condition.js';
import { compileFields, type FieldsReader } from './fields.js';
import { compileLink, type LinkFinder, linkOptions } from './links.js';
import type { Site } from './site.js';
import type { Run } from './steps/step.js';

export interface PageType {
  name: string;
  /** What a link says in `as` to get this type; the top level has no such name. */
  as: string | undefined;
  /** Null if its records go nowhere. */
  table: string | null;
  fieldNames: string[];
  /** Field names, or `_url`. */
  key: string[] | undefined;
  match: RegExp | undefined;
  when: Condition | undefined;
  rows: Run | undefined;
  readFields: FieldsReader | undefined;
  follow: LinkFinder[];
  /** `counts`: which of `${page}` and `${offset}` its URL has. */
  next: { find: LinkFinder; limit: number; counts: string[] } | undefined;
  otherwise: PageType | undefined;
}

export function compilePageType(name: string, as: string | undefined, spec: PageTypeSpec, site: Site): PageType {
  const { match, when, rows, fields, follow = [], key } = spec;
  const fieldNames = Object.keys(fields ?? {});
  const linkSite = site.withFields(fieldNames);
  const next = spec.next === undefined ? undefined : linkOptions(spec.next);
  checkKey(spec, fieldNames, site.at('key'));
  if (rows !== undefined && fields === undefined && follow.length === 0 && next === undefined) {
    site.at('rows').refuse('rows give nothing without "fields" or "follow"', true);
  }
  return {
    name,
    as,
    table: spec.table === false ? null : (spec.table ?? name),
    fieldNames,
    key,
    match: match === undefined ? undefined : site.at('match').attempt(() => compileRegex(match)),
    when: when === undefined ? undefined : compileCondition(when, site.at('when')),
    rows: rows === undefined ? undefined : compileChain(rows, site.at('rows'), ALL_PLACES),
    readFields: fields && compileFields(fields, site.at('fields')),
    follow: follow.map((link, index) => compileLink(linkOptions(link), linkSite.at('follow', index), 'follow')),
    next: next && {
      find: compileLink(next, linkSite.at('next'), 'next'),
      limit: next.limit ?? Number.POSITIVE_INFINITY,
      counts: ['page', 'offset'].filter((name) => next.url?.includes(`\${${name}}`)),
    },
    otherwise: undefined,
  };
}

function checkKey({ key = [], rows }: PageTypeSpec, fieldNames: string[], site: Site): void {
  for (const [index, name] of key.entries()) {
    if (name !== '_url' && !fieldNames.includes(name)) {
      site.at(index).refuse(`the key "${name}" is not a field: ${suggest(name, fieldNames)}`);
    }
  }
  if (rows !== undefined && key.length > 0 && key.every((name) => name === '_url')) {
    site.refuse('all rows of a page have the same _url, so this key would keep only the first; use a field of the row');
  }
}
