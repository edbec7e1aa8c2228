import { syntaxTree } from '@codemirror/language';
import type { EditorState } from '@codemirror/state';
import type { Marks } from '../types';
import { ITEM, pathTo, unquoted } from './yaml-path';

/** A field, `rows` or a link of a page type; or one of its steps. */
export interface Spot {
  /** Undefined for the top level. */
  as: string | undefined;
  field: string;
  /** The step's label, or the end of it. */
  step?: string | undefined;
}

export const pathOfType = (as: string | undefined) => (as === undefined ? [] : ['pages', as]);

export function spotAt(state: EditorState, position: number): Spot | undefined {
  const text = state.doc.toString();
  const inner = syntaxTree(state).resolveInner(position, position === state.doc.lineAt(position).to ? -1 : 1);
  const keys = pathTo(inner, text).filter((key) => key !== ITEM);
  const [as, [key = '', ...rest]] = keys[0] === 'pages' ? [keys[1], keys.slice(2)] : [undefined, keys];
  const nested = rest.filter((_name, index) => index === 0 || rest[index - 1] === 'fields').join('.');
  const field = key === 'fields' ? nested : /^(?:rows|follow|next|merge|continue|when)$/.test(key) ? key : '';
  const step = inner.name.endsWith('Literal') && inner.parent?.name !== 'Key' ? unquoted(text, inner) : undefined;
  return field === '' ? undefined : { as, field, step };
}

/** The elements that the named step of a chain matches, or else those that the whole chain takes. */
export function placesOf(marks: Marks[], type: string | undefined, field: string, step?: string): number[] {
  const { steps = [], taken = [] } = marks.find((one) => one.type === type && one.field === field) ?? {};
  return steps.find((one) => step && (one.step === step || one.step.endsWith(`: ${step}`)))?.places ?? taken;
}
