import type { ValueKind } from './columns.js';
import { mixesTables, type Plan } from './plan.js';

export interface TableShape {
  name: string;
  fields: { name: string; kind: ValueKind }[];
}

/** What a rule's records look like. It is plain data, kept with each pass, so a pass can be output after the rule has changed. */
export interface RecordShape {
  tables: TableShape[];
  /** The page types that give records. */
  types: { name: string; table: string | null; fields: string[] }[];
  /** What Windrow may add after the fields, in order. */
  marks: string[];
  /** Whether a plugin may add fields, or change the kinds of their values. */
  mayGainFields: boolean;
}

export function shapeOf(plan: Plan, hooks: { has(name: 'processRecord'): boolean } | undefined): RecordShape {
  const types = [plan.top, ...plan.types.values()];
  const kindOf = (table: string, field: string): ValueKind => {
    const columns = types.flatMap((type) => (type.table === table ? type.columns : []));
    const kinds = new Set(columns.flatMap(({ name, kind }) => (name === field ? kind : [])));
    return kinds.size === 1 ? ([...kinds][0] as ValueKind) : 'any';
  };
  return {
    tables: Array.from(plan.tables, ([table, fields]) => ({
      name: table,
      fields: fields.map((name) => ({ name, kind: kindOf(table, name) })),
    })),
    types: types
      .filter(({ columns }) => columns.length > 0)
      .map(({ name, table, columns }) => ({ name, table, fields: columns.map((column) => column.name) })),
    marks: [
      '_url',
      ...(plan.layouts.size > 0 ? ['_type'] : []),
      ...(mixesTables(plan) ? ['_table'] : []),
      ...(plan.joins ? ['_incomplete'] : []),
    ],
    mayGainFields: hooks?.has('processRecord') === true,
  };
}

/** The records of a pass whose rule may change, or has, say which version made them. */
export const VERSION_MARK = '_rule_version';

export function withVersionMark(shape: RecordShape): RecordShape {
  return { ...shape, marks: [...new Set([...shape.marks, VERSION_MARK])] };
}
