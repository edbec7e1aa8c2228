import { matchesUrl } from '../page/url.js';
import type { Context, Fields, Flaw } from './context.js';
import { isFilled } from './fields.js';
import type { PageType } from './page-type.js';
import { findNext, type NextLink, type ReadRow } from './paging.js';
import { mixesTables, type Plan } from './plan.js';
import type { Link } from './request-template.js';
import { isFormatting, type Value } from './values.js';

export interface PageRecord {
  type: PageType;
  /** In rule order, then `_url`, `_type` and `_table`. */
  fields: Fields;
  /** The JSON of its key's values, if its type has a key. */
  key: string | undefined;
  /** Its place among the rows of its type on the page. */
  row: number;
}

/** What one page type, with its alternative layouts, made of a page. */
export interface Harvest {
  type: PageType;
  records: PageRecord[];
  links: Link[];
  next: NextLink | undefined;
  /** Whether `limit` kept a next page from being asked for. */
  isAtLimit: boolean;
  /** All but the blank ones, whether or not they gave a record. */
  rows: ReadRow[];
  blankRows: number;
}

/** Applies to a page the type that its request names, or else every type that selects it. */
export function extractPage(plan: Plan, context: Context, as: string | undefined): Harvest[] {
  const named = as === undefined ? undefined : plan.types.get(as);
  const types = named ? [named] : [plan.top, ...plan.selectable].filter((type) => selects(type, context));
  // A layout that is the fallback of a type already chosen must not give its records a second time.
  const chosen = types.filter((type) => !types.some((other) => isFallbackOf(other, type)));
  const harvests = chosen.map((type) => new Harvester(plan, context, type).run());
  const gaveNothing = harvests.every(({ records, links }) => records.length + links.length === 0);
  if (context.jsonError && gaveNothing && !harvests.some(({ next }) => next)) throw context.jsonError;
  return harvests;
}

function selects(type: PageType, context: Context): boolean {
  context.type = type.name;
  if (type.match) {
    context.field = 'match';
    context.step = `regex: ${type.match.source}`;
    if (!matchesUrl(type.match, context.page.url)) return false;
  }
  return type.when?.(context) ?? true;
}

function isFallbackOf(first: PageType, type: PageType): boolean {
  return first.otherwise !== undefined && (first.otherwise === type || isFallbackOf(first.otherwise, type));
}

/** A row and what has been made of it so far. */
interface Row extends ReadRow {
  state: 'read' | 'blank' | 'rejected';
  flaws: Flaw[];
}

class Harvester {
  private readonly links: Link[] = [];
  private readonly tried: PageType[] = [];

  constructor(
    private readonly plan: Plan,
    private readonly context: Context,
    private readonly first: PageType,
  ) {}

  run(): Harvest {
    const { context, first } = this;
    let rows = this.readRows(first, this.findRows(first));
    for (let layout = first.otherwise; layout !== undefined; layout = layout.otherwise) {
      if (rows.length > 0 && rows.every(({ state }) => state === 'read')) break;
      rows = this.tryLayout(layout, rows);
    }

    const records: PageRecord[] = [];
    for (const [index, row] of rows.entries()) {
      for (const flaw of row.flaws) context.flaws.push(flaw);
      const record = row.state === 'read' ? this.toRecord(row, index) : undefined;
      if (record) records.push(record);
    }
    let found: ReturnType<typeof findNext>;
    for (const type of this.tried) found ??= findNext(type, rows, context);
    const next = typeof found === 'object' ? { ...(first.as && { as: first.as }), ...found } : undefined;
    const filled = rows.filter(({ state }) => state !== 'blank');
    return {
      type: first,
      records,
      links: this.links,
      next,
      isAtLimit: found === 'at limit',
      rows: filled,
      blankRows: rows.length - filled.length,
    };
  }

  private findRows(type: PageType): Value[] {
    const { context } = this;
    if (type.rows === undefined) return [context.page];
    context.type = type.name;
    context.field = 'rows';
    context.tracer?.beginChain(type.name, 'rows');
    return type.rows([context.page], context).filter((row) => row !== null && !isFormatting(row));
  }

  private readRows(type: PageType, starts: Value[]): Row[] {
    const { context } = this;
    const { tracer } = context;
    context.type = type.name;
    this.tried.push(type);
    const rows = starts.map((start, index): Row => {
      if (tracer && start !== context.page) tracer.row = index + 1;
      const flawsBefore = context.flaws.length;
      const { fields = {}, isBlank, rejection } = type.readFields?.(start, context) ?? {};
      const flaws = context.flaws.splice(flawsBefore);
      if (rejection) flaws.push(rejection);
      context.fields = fields;
      for (const find of type.follow) find(start, context, this.links);
      return { start, type, fields, flaws, state: rejection ? 'rejected' : isBlank ? 'blank' : 'read' };
    });
    if (tracer) tracer.row = undefined;
    context.fields = {};
    return rows;
  }

  /** A layout without `rows` of its own gets the rows that failed; one with `rows` looks at the page afresh. */
  private tryLayout(layout: PageType, earlier: Row[]): Row[] {
    const read = new Set(earlier.filter(({ state }) => state === 'read').map(({ start }) => start));
    const candidates = layout.rows || earlier.length === 0 ? this.findRows(layout) : earlier.map(({ start }) => start);
    const retried = this.readRows(
      layout,
      candidates.filter((start) => !read.has(start)),
    );
    if (read.size === 0 && retried.some(({ state }) => state === 'read')) return retried;

    const byStart = new Map(retried.map((row) => [row.start, row]));
    const merged = earlier.map((row) => {
      const again = byStart.get(row.start);
      byStart.delete(row.start);
      return again?.state === 'read' ? again : { ...row, flaws: [...row.flaws, ...(again?.flaws ?? [])] };
    });
    return [...merged, ...byStart.values()];
  }

  private toRecord({ type, fields: own }: Row, row: number): PageRecord | undefined {
    if (type.table === null || type.readFields === undefined) return undefined;
    const { context } = this;
    const fields: Fields = { ...own, _url: context.page.url };
    if (this.plan.layouts.has(type)) fields._type = type.name;
    if (mixesTables(this.plan)) fields._table = type.table;
    const missing = type.key?.find((name) => !isFilled(fields[name]));
    if (missing !== undefined) {
      const message = `the key field "${missing}" has no value`;
      context.flaws.push({ cause: 'key missing', type: type.name, field: missing, step: 'key', message });
      return undefined;
    }
    return { type, fields, row, key: type.key && JSON.stringify(type.key.map((name) => fields[name])) };
  }
}
