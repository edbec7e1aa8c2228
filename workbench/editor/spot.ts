import { syntaxTree } from '@codemirror/language';
import type { EditorState } from '@codemirror/state';
import type { Marks } from '../types';

/** A field, `rows` or a link of a page type; or one of its steps. */
export interface Spot {
  /** Undefined for the top level. */
  as: string | undefined;
  field: string;
  /** The step's label, or the end of it. */
  step?: string | undefined;
}

export function spotAt(state: EditorState, position: number): Spot | undefined {
  const textOf = ({ from, to }: { from: number; to: number }) =>
    state.sliceDoc(from, to).replace(/^(['"])(.*)\1$/, '$2');
  const inner = syntaxTree(state).resolveInner(position, position === state.doc.lineAt(position).to ? -1 : 1);
  const keys: string[] = [];
  for (let node: typeof inner | null = inner; node; node = node.parent) {
    const key = node.name === 'Pair' && node.getChild('Key');
    if (key) keys.unshift(textOf(key));
  }
  const [as, [key = '', ...rest]] = keys[0] === 'pages' ? [keys[1], keys.slice(2)] : [undefined, keys];
  const nested = rest.filter((_name, index) => index === 0 || rest[index - 1] === 'fields').join('.');
  const field = key === 'fields' ? nested : /^(?:rows|follow|next|merge|continue|when)$/.test(key) ? key : '';
  const step = inner.name.endsWith('Literal') && inner.parent?.name !== 'Key' ? textOf(inner) : undefined;
  return field === '' ? undefined : { as, field, step };
}

/** The elements that a chain matches: those of the named step, or else of the last that gave any. */
export function placesOf(marks: Marks[], type: string | undefined, field: string, step?: string): number[] {
  const steps = marks.find((one) => one.type === type && one.field === field)?.steps ?? [];
  return (
    (steps.find((one) => step && (one.step === step || one.step.endsWith(`: ${step}`))) ?? steps.at(-1))?.places ?? []
  );
}
