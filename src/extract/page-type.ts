import { DEFAULTS } from '../rule/defaults.js';
import { compileRegex } from '../rule/regex.js';
import type { PageTypeSpec, RenderSpec } from '../rule/schema.js';
import { ALL_PLACES, compileChain } from './chain.js';
import { type Column, ownColumns } from './columns.js';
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
  /** The fields that it reads itself. */
  own: Column[];
  /** The fields of its records: carried, own and merged. With none, it gives no records. */
  columns: Column[];
  /** The types whose fields join its records, however deep. */
  merged: PageType[];
  /** The names that its placeholders and `carry` ask for. */
  asked: string[];
  /** Field names, or `_url`. */
  key: string[] | undefined;
  match: RegExp | undefined;
  when: Condition | undefined;
  render: RenderSpec | undefined;
  rows: Run | undefined;
  readFields: FieldsReader | undefined;
  follow: LinkFinder[];
  /** `counts`: which of `${page}` and `${offset}` its URL has. */
  next:
    | { find: LinkFinder; limit: number; stopAfterKnown: number | undefined; counts: string[]; isTemplate: boolean }
    | undefined;
  /** Where `follow` and `next` lead, and with which fields. */
  leads: { as: string | undefined; carry: string[]; site: Site }[];
  /** `lends`: the record's fields that the merged pages ask for. */
  merge: { find: LinkFinder; as: string | undefined; lends: string[] }[];
  /** `isGuess`: no page says that the next one is there, so a 404 is just the end. */
  continue: { find: LinkFinder; limit: number | undefined; most: number; isGuess: boolean } | undefined;
  otherwise: PageType | undefined;
  /** The types that read every page that it does. */
  also: PageType[];
}

export function compilePageType(name: string, as: string | undefined, spec: PageTypeSpec, site: Site): PageType {
  const { match, when, render, rows, fields, key } = spec;
  const own = ownColumns(fields ?? {});
  const linkSite = site.withFields(own.map((column) => column.name));
  const follow = (spec.follow ?? []).map(linkOptions).map((link) => ({ carry: spec.carry, ...link }));
  const merge = (spec.merge ?? []).map(linkOptions);
  const next = spec.next === undefined ? undefined : linkOptions(spec.next);
  const further = spec.continue === undefined ? undefined : linkOptions(spec.continue);
  refuseSlips(spec, site);
  const leads = follow.map((link, index) => ({
    as: link.as,
    carry: link.carry ?? [],
    site: link.carry === spec.carry ? site.at('carry') : site.at('follow', index, 'carry'),
  }));
  if (next) leads.push({ as: next.as ?? as, carry: next.carry ?? [], site: site.at('next', 'carry') });
  return {
    name,
    as,
    table: spec.table === false ? null : (spec.table ?? name),
    own,
    columns: [],
    merged: [],
    asked: askedFor(spec, leads),
    key,
    match: match === undefined ? undefined : site.at('match').attempt(() => compileRegex(match)),
    when: when === undefined ? undefined : compileCondition(when, site.at('when')),
    render: render === true ? {} : render || undefined,
    rows: rows === undefined ? undefined : compileChain(rows, site.at('rows'), ALL_PLACES),
    readFields: fields && compileFields(fields, site.at('fields'), '', match),
    follow: follow.map((link, index) => compileLink(link, linkSite.at('follow', index), 'follow')),
    next: next && {
      find: compileLink(next, linkSite.at('next'), 'next'),
      limit: next.limit ?? Number.POSITIVE_INFINITY,
      stopAfterKnown: next.stopAfterKnown,
      isTemplate: (next.url ?? next.form ?? next.body) !== undefined,
      counts: ['page', 'offset'].filter((name) => next.url?.includes(`\${${name}}`)),
    },
    leads,
    merge: merge.map((link, index) => ({
      as: link.as,
      lends: [],
      find: compileLink(link, linkSite.at('merge', index), 'merge'),
    })),
    continue: further && {
      find: compileLink(further, linkSite.at('continue'), 'continue'),
      limit: further.limit,
      most: further.limit ?? DEFAULTS.continuedPages,
      isGuess: further.get === undefined,
    },
    otherwise: undefined,
    also: [],
  };
}

function askedFor(
  { rows, fields, follow, merge, continue: further }: PageTypeSpec,
  leads: PageType['leads'],
): string[] {
  const placeholders = JSON.stringify([rows, fields, follow, merge, further]).matchAll(/\$\{\s*([^{}]+?)\s*\}/g);
  return [
    ...new Set([...Array.from(placeholders, ([, name]) => name as string), ...leads.flatMap(({ carry }) => carry)]),
  ];
}

function refuseSlips(spec: PageTypeSpec, site: Site): void {
  const { key = [], rows, fields, follow = [], next, merge } = spec;
  if (rows !== undefined && key.length > 0 && key.every((name) => name === '_url')) {
    site
      .at('key')
      .refuse('all rows of a page have the same _url, so this key would keep only the first; use a field of the row');
  }
  if (rows !== undefined && follow.length === 0 && (fields ?? next ?? merge) === undefined)
    site.at('rows').refuse('rows give nothing without "fields" or "follow"', true);
  if (spec.carry !== undefined && follow.length === 0)
    site.at('carry').refuse('there is no "follow" to carry these', true);
  if (spec.continue !== undefined && merge === undefined && !ownColumns(fields ?? {}).some(({ gather }) => gather)) {
    site
      .at('continue')
      .refuse('further pages would add nothing: give the fields that run on "join" or "all: true"', true);
  }
}
