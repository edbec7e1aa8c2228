// Keys, steps and values from the rule's JSON Schema, most of whose values may be written in several forms.
import {
  type Completion,
  type CompletionContext,
  type CompletionResult,
  snippetCompletion,
} from '@codemirror/autocomplete';
import { yamlLanguage } from '@codemirror/lang-yaml';
import { ITEM, pathTo } from './yaml-path';

export interface Schema {
  $ref?: string;
  $defs?: Record<string, Schema>;
  anyOf?: Schema[];
  type?: string;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema | Schema[];
  enum?: unknown[];
  const?: unknown;
  description?: string;
}

const CURSOR = 'zzcursorzz';

function formsOf(schema: Schema, root: Schema): Schema[] {
  const target = schema.$ref && root.$defs?.[schema.$ref.split('/').at(-1) as string];
  return target ? formsOf(target, root) : (schema.anyOf?.flatMap((form) => formsOf(form, root)) ?? [schema]);
}

function formsAt(path: (string | typeof ITEM)[], root: Schema): Schema[] {
  const inside = ({ items, properties = {}, additionalProperties }: Schema, part: string | typeof ITEM) =>
    part === ITEM ? items : Object.hasOwn(properties, part) ? properties[part] : additionalProperties;
  return path.reduce(
    (forms, part) =>
      forms
        .flatMap((form) => [inside(form, part)].flat())
        .flatMap((one) => (typeof one === 'object' ? formsOf(one, root) : [])),
    formsOf(root, root),
  );
}

export function completeFrom(root: Schema, context: CompletionContext): CompletionResult | null {
  const word = context.matchBefore(/(?<=^\s*|[-:,[{]\s+|[[{])\w*/);
  if (word === null || (word.text === '' && !context.explicit)) return null;
  const text = context.state.doc.toString();
  const line = context.state.doc.lineAt(word.from);
  // Half a key would be read as the rest of the value above it.
  const startsLine = text.slice(line.from, word.from).trim() === '';
  const hasColon = /^\w*:/.test(text.slice(word.to, line.to));
  const patched = text.slice(0, word.from) + CURSOR + (startsLine && !hasColon ? ': ' : '') + text.slice(word.to);
  const node = yamlLanguage.parser.parse(patched).resolveInner(word.from, 1);
  if (node.name !== 'Literal') return null;

  const isKey = node.parent?.name === 'Key';
  const path = pathTo(node, patched).slice(0, isKey ? -1 : undefined);
  const forms = formsAt(path, root);
  const isInBrackets = node.parent?.parent?.name === 'FlowSequence';
  const keys = forms.flatMap(({ properties = {} }) =>
    isKey || path.at(-1) === ITEM ? Object.entries(properties) : [],
  );
  const values = forms.flatMap((form) =>
    isKey ? [] : (form.enum ?? ('const' in form ? [form.const] : form.type === 'boolean' ? [true, false] : [])),
  );
  const describe = (name: string) => keys.find(([key]) => key === name)?.[1].description ?? '';
  const options = new Map<string, Completion>();
  for (const [label] of keys) {
    const apply = hasColon ? label : `${label}: `;
    options.set(label, {
      label,
      info: describe(label),
      ...(isInBrackets ? snippetCompletion(`{ ${label}: #{} }`, { label }) : { apply }),
    });
  }
  // A step that needs no argument is offered bare.
  for (const label of values.map(String)) options.set(label, { label, info: describe(label) });
  return { from: word.from, options: [...options.values()], validFor: /^\w*$/ };
}
