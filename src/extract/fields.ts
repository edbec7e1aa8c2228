import { type Json, LongNumber } from '../page/json.js';
import type { FieldOptions, FieldSpec } from '../rule/schema.js';
import { compileChain } from './chain.js';
import type { Context, Fields, Flaw } from './context.js';
import type { Site } from './site.js';
import { isFormatting, joinValues, toJson, type Value } from './values.js';

/** The names that Windrow adds to records. */
export const RESERVED = ['_url', '_table', '_type', '_incomplete', '_change', '_rule_version'];

export interface ReadFields {
  fields: Fields;
  /** Whether the page gave any of the values, as opposed to a `default`. */
  isBlank: boolean;
  /** The required fields that have no value. */
  missing: Flaw[] | undefined;
  /** The fields that took their `default`. */
  defaulted: string[] | undefined;
}

export type FieldsReader = (start: Value, context: Context) => ReadFields;

export function fieldOptions(spec: FieldSpec): FieldOptions {
  return typeof spec === 'string' || Array.isArray(spec) ? { get: spec } : spec;
}

export function isFilled(value: Json | undefined): boolean {
  return value !== null && value !== undefined && !(Array.isArray(value) && value.length === 0);
}

export function compileFields(specs: Record<string, FieldSpec>, site: Site, prefix = '', match?: string): FieldsReader {
  const names = Object.keys(specs);
  const readers = Object.entries(specs).map(([name, spec], index) => {
    const fieldSite = site.at(name).withFields(names.slice(0, index));
    if (RESERVED.includes(name) && prefix === '')
      fieldSite.refuse(`Windrow itself writes "${name}"; choose another name`, true);
    const options = fieldOptions(spec);
    const label = prefix + name;
    return {
      name,
      label,
      read: compileField(options, fieldSite, label),
      required: options.required,
      fallback: options.default,
      about: aboutField(options, match),
    };
  });

  return (start, context) => {
    const result: ReadFields = { fields: {}, isBlank: true, missing: undefined, defaulted: undefined };
    const outer = context.fields;
    context.fields = result.fields;
    for (const { name, label, read, required, fallback, about } of readers) {
      context.isAsserted = undefined;
      context.field = label;
      context.tracer?.beginChain(context.type, label);
      let value = read(start, context);
      if (isFilled(value)) result.isBlank = false;
      else if (fallback !== undefined) {
        value = fallback;
        result.defaulted = [...(result.defaulted ?? []), name];
      } else if (required && !context.isAsserted) {
        const message = `"${label}" has no value after ${context.step}${about.suffix}`;
        const flaw = { ...context.flaw('required field missing', message), ...about.facts };
        result.missing = [...(result.missing ?? []), flaw];
      }
      result.fields[name] = value;
    }
    context.fields = outer;
    return result;
  };
}

/** What a failure says of the field, so that it can be found among many alike. It takes a `description` to ask for that. */
function aboutField({ get, description }: FieldOptions, match: string | undefined) {
  if (description === undefined) return { facts: {}, suffix: '' };
  const [first] = [get].flat();
  const selector = typeof first === 'string' ? first : first?.css;
  const facts = {
    description,
    ...(typeof selector === 'string' && { selector }),
    ...(match && { match: match.replace(/^\(\?\w+\)/, '') }),
  };
  return {
    facts,
    suffix: ` (${Object.entries(facts)
      .map((pair) => pair.join(': '))
      .join('; ')})`,
  };
}

function compileField(options: FieldOptions, site: Site, label: string): (start: Value, context: Context) => Json {
  const { get, all, join, fields } = options;
  if (get === undefined && fields === undefined && options.default === undefined) site.refuse('this field needs "get"');
  if (join !== undefined && fields !== undefined)
    site.at('join').refuse('objects cannot be joined; use all: true', true);
  if (get === undefined && fields === undefined) return () => null;

  const wants = { all: all === true || join !== undefined, places: fields !== undefined };
  const chain = get === undefined ? (values: Value[]) => values : compileChain(get, site.at('get'), wants);
  const finish = fields ? compileObject(fields, site.at('fields'), label) : toJson;

  if (!wants.all) {
    return (start, context) => {
      const value = chain([start], context)[0] ?? null;
      if (value instanceof LongNumber) context.longNumbers = (context.longNumbers ?? new Set()).add(value.digits);
      return finish(value, context);
    };
  }
  if (join !== undefined) return (start, context) => joinValues(chain([start], context), join) || null;
  return (start, context) => {
    const items: Json[] = [];
    for (const value of chain([start], context)) {
      const item = finish(value, context);
      // Blanks are left out. A value that could not be read keeps its place, as does one that was there for `assert`.
      if (item !== null || value === null || context.isAsserted) items.push(item);
    }
    return items.some((item) => item !== null) ? items : [];
  };
}

function compileObject(specs: Record<string, FieldSpec>, site: Site, label: string) {
  const read = compileFields(specs, site, `${label}.`);
  return (value: Value, context: Context): Json => {
    if (value === null || isFormatting(value)) return null;
    const { fields, isBlank, missing } = read(value, context);
    context.field = label;
    if (missing) context.flaws.push(missing[0] as Flaw);
    return isBlank || missing ? null : fields;
  };
}
