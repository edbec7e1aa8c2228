import type { Node } from '../page/node.js';
import { tagOf } from './compounds.js';
import { bestOf, childElements, elementsIn, groupsOf, lineOf, sampleOf, select } from './elements.js';
import { folded, notFound } from './examples.js';
import { nameFromLabel, unusedName } from './field-names.js';
import { chainOf, isReadableDate } from './readings.js';
import type { Suggestion } from './suggest.js';

/** What RSS, Atom and sitemaps call the usual fields. */
const NAMES = new Map(
  Object.entries({
    link: 'loc',
    date: 'pubDate published dc:date',
    summary: 'description',
    author: 'dc:creator',
    content: 'content:encoded',
    id: 'guid',
    categories: 'category',
  }).flatMap(([name, tags]) => tags.split(' ').map((tag) => [tag, name])),
);

/** The field for the children of one name. */
function fieldOf(elements: Node[], name: string): unknown {
  const [first] = elements as [Node];
  const tag = `> ${tagOf(first).replace('\\:', '|')}`;
  // Atom has a link for the comments and one for each enclosure too.
  if (name === 'link')
    return [elements.some((link) => link.hasAttribute('rel')) ? `${tag}:is([rel=alternate], :not([rel]))` : tag, 'url'];
  const texts = elements.map(lineOf).filter(Boolean);
  if (texts.length === 0 && first.hasAttribute('url')) return [tag, 'url'];
  if (texts.length === 0 && !first.hasAttribute('term')) return undefined;
  const selector = childElements(first).some((child) => child.name === 'name') ? `${tag} > name` : tag;
  const isDate = texts.every(
    (text) => /\d{4}.*\d:\d\d|^\d{4}-\d\d-\d\d$/.test(text) && text.length < 40 && isReadableDate(text),
  );
  const isMarkup = texts.some((text) => /<\/?[a-z][^<>]*>/i.test(text));
  const chain = chainOf(
    selector,
    texts.length === 0 ? [{ attr: 'term' }] : isDate ? ['date'] : isMarkup ? ['html', 'text'] : [],
  );
  const repeats = name === 'categories' || new Set(elements.map(({ parent }) => parent)).size < elements.length;
  return repeats ? { get: chain, all: true } : chain;
}

/** A page type for a feed, or for other XML: its most repeated element, with a field for each child and attribute. */
export function suggestForXml(root: Node, examples: [string, string][]): Suggestion | undefined {
  const holders = elementsIn(root).filter(
    (element) => childElements(element).length > 0 || element.attributes.length > 1,
  );
  const kinds = groupsOf(holders, ({ name }) => [name]);
  const isFeed = /^(?:rss|feed|rdf:RDF)$/.test(childElements(root)[0]?.name ?? '');
  const rows = isFeed
    ? (kinds.get('item') ?? kinds.get('entry'))
    : bestOf(
        kinds.values(),
        (kind) => (kind.length - 0.9) * (childElements(kind[0] as Node).length + (kind[0] as Node).attributes.length),
      );
  if (rows === undefined) return undefined;
  const sample = examples.length > 0 ? rows : sampleOf(rows);
  const columns = new Map<string, { field: unknown; texts: string[] }>();
  for (const [tag, elements] of groupsOf(sample.flatMap(childElements), ({ name }) => [name])) {
    const name = NAMES.get(tag) ?? nameFromLabel(tag) ?? 'value';
    const field = fieldOf(sampleOf(elements, 400), name);
    const texts = elements
      .flatMap((one) => elementsIn(one))
      .flatMap((one) => [lineOf(one), ...one.attributes.map(({ value }) => value)]);
    if (field !== undefined) columns.set(unusedName(name, columns.keys()), { field, texts });
  }
  for (const [name, attributes] of groupsOf(
    sample.flatMap((row) => row.attributes),
    ({ name }) => [name],
  )) {
    const column = { field: [{ attr: name }], texts: attributes.map(({ value }) => value) };
    if (!name.startsWith('xml')) columns.set(unusedName(nameFromLabel(name) ?? 'value', columns.keys()), column);
  }
  const learnt = examples.map(([name, example]) => {
    const tests = [(text: string) => text === folded(example), (text: string) => text.includes(folded(example))];
    const [column] = tests.flatMap((test) => [...columns.values()].filter(({ texts }) => texts.map(folded).some(test)));
    if (column === undefined) throw notFound(name, example);
    return [name, column.field];
  });
  const fields = Object.fromEntries(
    learnt.length > 0 ? learnt : [...columns].map(([name, { field }]) => [name, field]),
  );
  if (Object.keys(fields).length === 0) return undefined;
  const [detail] = (columns.get('link')?.field ?? []) as string[];
  const next = 'feed > link[rel=next], atom|link[rel=next]';
  return {
    kind: 'list',
    rows: tagOf(rows[0] as Node).replace('\\:', '|'),
    fields,
    ...(detail && { detail }),
    ...(select(next, root, 1).length > 0 && { next }),
    notes: [],
  };
}
