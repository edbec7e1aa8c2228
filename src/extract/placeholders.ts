import { LongNumber } from '../page/json.js';
import type { Vars } from '../rule/schema.js';
import type { Context } from './context.js';
import type { Value } from './values.js';

/** Gives the value of `${name}`, or null if it has none. */
export type Lookup = (name: string) => Value;

/** `value`, `page` and `offset` come first, then the record's own and carried fields, then the rule's vars. */
export function lookupIn(context: Context, vars: Vars, value: Value): Lookup {
  return (name) => {
    if (name === 'value') return value;
    if (name === 'page' || name === 'offset') return context.position[name];
    const field = context.fieldNamed(name);
    if (field === undefined) return Object.hasOwn(vars, name) ? (vars[name] ?? null) : null;
    return typeof field === 'string' && context.longNumbers?.has(field) ? new LongNumber(field) : field;
  };
}
