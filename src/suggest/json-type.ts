import type { Json } from '../page/json.js';
import { isMap } from '../rule/shapes.js';
import { bestOf, groupsOf, meanOf, sampleOf, shareOf } from './elements.js';
import { folded, notFound } from './examples.js';
import { nameFromLabel, unusedName } from './field-names.js';
import type { Suggestion } from './suggest.js';

/** A value that is no map, with the keys that lead to it. */
interface Leaf {
  keys: (string | number)[];
  value: Json;
}

const DEEPEST = { rows: 8, fields: 3 };
const MOST_FIELDS = 40;
const LINK_KEY = /^(?:(?:html|web|detail|page|doc|article)_?)?(?:url|link|href|permalink)$/i;
const NEXT_KEY = /next|cursor|^after$/i;

const isScalar = (value: Json) => typeof value !== 'object' || value === null;
const isAddress = (value: Json) => typeof value === 'string' && /^(?:https?:\/\/|\.{0,2}\/|\?)\S+$/.test(value);

function pathOf(keys: Leaf['keys']): string {
  const step = (key: string | number) =>
    /^[\p{L}_][\p{L}\d_]*$/u.test(String(key)) ? `.${key}` : `[${JSON.stringify(key)}]`;
  return `$${keys.map(step).join('')}`;
}

function leavesOf(value: Json, depth: number, keys: Leaf['keys'] = []): Leaf[] {
  // A row that is a list has its columns by number.
  if (Array.isArray(value) && keys.length === 0)
    return value.slice(0, MOST_FIELDS).map((item, at) => ({ keys: [at], value: item }));
  if (!isMap(value)) return [{ keys, value }];
  return depth === 0
    ? []
    : Object.entries(value).flatMap(([key, item]) => leavesOf(item as Json, depth - 1, [...keys, key]));
}

/** The lists in the data, and the maps that hold like objects by their ids. */
function* listsIn(value: Json, path: string, depth: number): Generator<{ path: string; items: Json[] }> {
  if (isScalar(value) || depth === 0) return;
  const members = Object.entries(value as object) as [string, Json][];
  const items = members.map(([, item]) => item);
  const keysOf = (item: Json) => (isMap(item) ? Object.keys(item).join() : '');
  const isById =
    items.length > 2 &&
    keysOf(items[0] as Json) !== '' &&
    shareOf(sampleOf(items), (item) => keysOf(item) === keysOf(items[0] as Json)) > 0.8;
  if (items.length > 0 && (Array.isArray(value) || isById)) yield { path: `${path}[*]`, items };
  // Below a list there may be a longer one only if this one is a mere wrapper.
  if (items.length > 3 && (Array.isArray(value) || isById)) return;
  for (const [key, item] of members)
    yield* listsIn(item, path + pathOf([Array.isArray(value) ? Number(key) : key]).slice(1), depth - 1);
}

function fieldsOf(items: Json[]): Record<string, unknown> {
  const leaves = sampleOf(items).flatMap((item) => leavesOf(item, DEEPEST.fields));
  const columns = [...groupsOf(leaves, ({ keys }) => [pathOf(keys)])]
    .filter(
      ([, group]) =>
        group.some(({ value }) => value !== null) && group.every(({ value }) => [value].flat().every(isScalar)),
    )
    .sort(([, [a]], [, [b]]) => (a as Leaf).keys.length - (b as Leaf).keys.length);
  const fields = new Map<string, unknown>();
  for (const [path, group] of columns.slice(0, MOST_FIELDS)) {
    const { keys } = group[0] as Leaf;
    const isLink =
      !fields.has('link') &&
      keys.length === 1 &&
      LINK_KEY.test(String(keys[0])) &&
      group.some(({ value }) => isAddress(value));
    const name = isLink ? 'link' : (nameFromLabel(keys.join(' ')) ?? 'value');
    const isList = group.some(({ value }) => Array.isArray(value));
    fields.set(unusedName(name, fields.keys()), isLink ? [path, 'url'] : isList ? { get: path, all: true } : path);
  }
  return Object.fromEntries(fields);
}

/** The keys that lead to a value that shows as the example does. */
function keysTo(value: Json, wanted: string, depth = DEEPEST.rows): Leaf['keys'] | undefined {
  if (isScalar(value)) return folded(String(value)) === wanted ? [] : undefined;
  for (const [key, item] of depth === 0 ? [] : Object.entries(value as object)) {
    const rest = keysTo(item, wanted, depth - 1);
    if (rest) return [Array.isArray(value) ? Number(key) : key, ...rest];
  }
  return undefined;
}

function learnt(items: Json[], examples: [string, string][]): Record<string, unknown> {
  const entries = examples.map(([name, example]) => {
    const keys = keysTo(items, folded(example));
    if (keys === undefined) throw notFound(name, example);
    return [name, pathOf(keys.slice(1))];
  });
  return Object.fromEntries(entries);
}

/** A page type for a JSON response: its longest list of objects, or else the object itself. */
export function suggestForJson(data: Json, examples: [string, string][]): Suggestion | undefined {
  const holdsExamples = (items: Json[]) => examples.every(([, example]) => keysTo(items, folded(example)));
  const sizeOf = (items: Json[]) =>
    items.length * meanOf(sampleOf(items), (item) => (isScalar(item) ? 0.5 : leavesOf(item, DEEPEST.fields).length));
  const best = bestOf(
    [...listsIn(data, '$', DEEPEST.rows)].filter(({ items }) => holdsExamples(items)),
    ({ items }) => sizeOf(items),
  );
  const around = Array.isArray(data) ? [] : leavesOf(data, DEEPEST.fields);
  // The tags of one product are not what its response is about.
  const isAside = best && isMap(data) && best.items.every(isScalar) && around.length > 2;
  const list = isAside ? undefined : best;
  const items = list?.items ?? [data];
  const fields = examples.length > 0 ? learnt(items, examples) : fieldsOf(items);
  if (Object.keys(fields).length === 0 || isScalar(data)) return undefined;
  if (list === undefined) return { kind: 'record', fields, notes: [] };

  const onward = around.filter(({ keys, value }) => NEXT_KEY.test(keys.join(' ')) && isScalar(value) && value);
  const next = onward.find(({ value }) => isAddress(value));
  const [detail] = Array.isArray(fields.link) ? fields.link : [];
  const cursor = next ? undefined : onward.find(({ value }) => value !== true);
  return {
    kind: 'list',
    rows: list.path,
    fields,
    ...(detail && { detail }),
    ...(next && { next: pathOf(next.keys) }),
    notes: cursor
      ? [`${pathOf(cursor.keys)} may lead to the next page: write next with get, and url or json with \${value}.`]
      : [],
  };
}
