import type { Node } from '../../page/node.js';
import { Kind } from '../../page/tree.js';
import { UsageError } from '../../rule/errors.js';
import { isLink, lineage, linkAt } from '../../suggest/elements.js';
import { unusedName } from '../../suggest/field-names.js';
import { pickField, pickRows } from '../../suggest/pointing.js';
import type { Suggestion } from '../../suggest/suggest.js';
import type { FieldChoices } from '../api/actions.js';
import type { Outcome } from './edits.js';
import { followInstead } from './point-links.js';
import type { Pointer } from './pointer.js';
import { STAND_IN_URL } from './start.js';

type Like = { field: string; rows: string; nodes: Node[] };

export function addField(at: Pointer, place: number, { read, all, alone, each }: FieldChoices): Outcome {
  const node = wholeOf(at, at.elementAt(place));
  const names = at.text.keysOf(...at.path, 'fields');
  const isPlain = read === undefined && !all;
  const known = names.find((name) => at.matchesOf(name).includes(node));
  if (known !== undefined && isPlain) return { summary: `That is already the field ${known}`, field: known };
  const like = isPlain && !alone && at.type.rows === undefined ? likeOf(at, node, names) : undefined;
  // The cells of a detail page's table look like rows, but its record has room for one value each.
  if (like && each) followInstead(at);
  if (like && (each || !at.isMerged())) return generalise(at, like, names);

  const rows = at.rows();
  const taken = [...names, ...at.neighbouringFields()];
  const draft = pickField(node, rows, { ...(read && { read }), all: all === true, taken });
  const name = (at.isProfile && isPlain && resultField(at, node, rows, names)) || draft.name;
  at.text.set([...at.path, 'fields', name], draft.field);
  return { summary: `Added the field ${name}`, field: name, mayBeList: like !== undefined };
}

export function adopt(at: Pointer, suggestion: Suggestion | undefined): Outcome {
  if (suggestion === undefined) throw new UsageError('found no list and no article here; click what you want instead');
  const { rows, next, notes } = suggestion;
  const taken = at.neighbouringFields();
  const named = Object.entries(at.isProfile ? asResults(suggestion.fields) : suggestion.fields);
  const fields = Object.fromEntries(named.map(([name, field]) => [unusedName(name, taken), field]));
  for (const [key, value] of Object.entries({ rows, fields, ...(next !== undefined && { next }) }))
    at.text.set([...at.path, key], value);
  return { summary: [`Suggested ${Object.keys(fields).join(', ')}.`, ...notes].join(' ') };
}

/** A search engine marks the query's words, and a click on one means the text around it. */
function wholeOf(at: Pointer, node: Node): Node {
  const { parent } = node;
  const isMarked =
    /^(?:em|strong|b|mark|font)$/.test(node.name) &&
    parent?.children.some((child) => child.kind === Kind.Text && child.data.trim() !== '');
  return parent && isMarked && (at.isProfile || lineage(node).some(isLink)) ? wholeOf(at, parent) : node;
}

/** The field that is the same thing in another row, and those rows. */
function likeOf(at: Pointer, node: Node, names: string[]): Like | undefined {
  for (const field of names.toReversed()) {
    const [twin] = at.matchesOf(field);
    const found = twin && pickRows(twin, node);
    if (found) return { field, ...found };
  }
  return undefined;
}

/** Makes the rows, and moves the fields into them. */
function generalise(at: Pointer, { field, rows, nodes }: Like, names: string[]): Outcome {
  at.text.set([...at.path, 'rows'], rows);
  for (const name of names) {
    const [[first], path] = [at.matchesOf(name), [...at.path, 'fields', name]];
    const written = at.text.get(...path);
    const all = typeof written === 'object' && (written as { all?: boolean }).all === true;
    if (first) at.text.set(path, withWayOf(pickField(first, nodes, { read: 'html', all }).field, written));
  }
  return { summary: `Found ${nodes.length} rows`, field, isGeneralised: !at.isMerged() };
}

/** A profile's fields have fixed names, and the first link gives two of them. */
function resultField(at: Pointer, node: Node, rows: Node[] | undefined, names: string[]): string | undefined {
  const link = linkAt(node);
  if (names.includes('title') || link === undefined) return names.includes('snippet') ? undefined : 'snippet';
  const path = [...at.path, 'fields', 'url'];
  if ((at.text.get(...path) ?? STAND_IN_URL) === STAND_IN_URL)
    at.text.set(path, pickField(link, rows, { read: 'link' }).field);
  return 'title';
}

function asResults({ link, summary, ...others }: Record<string, unknown>): Record<string, unknown> {
  return { url: link ?? STAND_IN_URL, ...others, ...(summary !== undefined && { snippet: summary }) };
}

/** The field as it was written, but with the way to its element from `fresh`, whose last step only reads that. */
function withWayOf(fresh: unknown, written: unknown): unknown {
  const chainOf = (field: unknown) => [(field as { get?: unknown }).get ?? field].flat();
  const isSelector = (step: unknown) =>
    typeof step === 'object' && /^(?:css|xpath)$/.test(Object.keys(step ?? {})[0] ?? '');
  const later = chainOf(written).slice(1);
  const kept = later.slice(later.findLastIndex(isSelector) + 1);
  const chain = [...chainOf(fresh).slice(0, -1), ...kept];
  const get = chain.length === 1 && typeof chain[0] === 'string' ? chain[0] : chain;
  return typeof written === 'object' && !Array.isArray(written) ? { ...written, get } : get;
}
