import type { CompletionContext } from '@codemirror/autocomplete';
import { isolateHistory } from '@codemirror/commands';
import { yamlLanguage } from '@codemirror/lang-yaml';
import { type IndentContext, indentService } from '@codemirror/language';
import { type Diagnostic, lintGutter, setDiagnostics } from '@codemirror/lint';
import type { Text } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import { basicSetup } from 'codemirror';
import { type RefObject, useEffect, useRef } from 'react';
import { api } from '../api';
import type { LocatedProblem } from '../types';
import { completeFrom, type Schema } from './completion';
import { type Spot, spotAt } from './spot';
import { YAML_LOOK } from './yaml-look';

interface Props {
  text: string;
  /** Those that lie in this file, once they are known for this text. */
  problems: LocatedProblem[] | undefined;
  view: RefObject<EditorView | undefined>;
  onText(text: string): void;
  onSpot(spot: Spot | undefined): void;
}

export function offsetOf(doc: Text, { line = 1, column = 1 }: LocatedProblem): number {
  const { from, to } = doc.line(Math.min(line, doc.lines));
  return Math.min(from + column - 1, to);
}

function toDiagnostic(doc: Text, problem: LocatedProblem): Diagnostic {
  const from = offsetOf(doc, problem);
  const word = /^.[^:,\]}]*/.exec(doc.sliceString(from, doc.lineAt(from).to))?.[0].trimEnd() ?? '';
  return { from, to: from + word.length, severity: 'error', message: problem.message };
}

/** The language's own rule indents only inside a map that already has an entry. */
function indentAfterKey(context: IndentContext, position: number): number | undefined {
  const [, margin] = /^([ -]*)[^#]*:\s*$/.exec(context.lineAt(position, -1).text) ?? [];
  return context.simulatedBreak === position && margin !== undefined ? margin.length + 2 : undefined;
}

/** Only what differs is replaced, so that the cursor stays and one undo takes it back. */
function replaceText(view: EditorView, text: string): void {
  const old = view.state.doc.toString();
  if (old === text) return;
  let [from, tail] = [0, 0];
  while (old[from] === text[from]) from++;
  while (tail < Math.min(old.length, text.length) - from && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  view.dispatch({
    changes: { from, to: old.length - tail, insert: text.slice(from, text.length - tail) },
    effects: EditorView.scrollIntoView(text.length - tail),
    annotations: isolateHistory.of('full'),
  });
}

export function Code(props: Props) {
  const { text, problems, view } = props;
  const parent = useRef<HTMLDivElement>(null);
  const latest = useRef(props);
  latest.current = props;
  /** What was typed and may still come back as `text`, by when it is out of date. */
  const typed = useRef(new Set<string>());

  useEffect(() => {
    const spotCursor = ({ state, hasFocus }: EditorView) =>
      latest.current.onSpot(hasFocus ? spotAt(state, state.selection.main.head) : undefined);
    let schema: Schema = {};
    const extensions = [
      YAML_LOOK,
      basicSetup,
      lintGutter(),
      indentService.of(indentAfterKey),

      yamlLanguage.data.of({ autocomplete: (context: CompletionContext) => completeFrom(schema, context) }),
      EditorView.contentAttributes.of({ 'aria-label': 'Rule' }),
      EditorView.updateListener.of(({ docChanged, selectionSet, focusChanged, view: editor, state }) => {
        if (docChanged) {
          typed.current.add(state.doc.toString());
          latest.current.onText(state.doc.toString());
        }
        if (selectionSet || focusChanged) spotCursor(editor);
      }),
      EditorView.domEventObservers({
        mousemove: (event, editor) => latest.current.onSpot(spotAt(editor.state, editor.posAtCoords(event, false))),
        mouseleave: (_event, editor) => spotCursor(editor),
      }),
    ];
    const editor = new EditorView({ doc: latest.current.text, extensions, parent: parent.current as HTMLElement });
    view.current = editor;
    // Without it there is no completion, and the preview tells of the lost connection.
    api<Schema>('GET', '/rule.schema.json').then(
      (loaded) => {
        schema = loaded;
      },
      () => {},
    );
    return () => editor.destroy();
  }, [view]);

  useEffect(() => {
    const editor = view.current as EditorView;
    if (!typed.current.has(text)) replaceText(editor, text);
    if (editor.state.doc.toString() === text) typed.current.clear();
  }, [text, view]);

  useEffect(() => {
    const { state, dispatch } = view.current as EditorView;
    if (problems)
      dispatch(
        setDiagnostics(
          state,
          problems.map((problem) => toDiagnostic(state.doc, problem)),
        ),
      );
  }, [problems, view]);

  return <div className="code" ref={parent} />;
}
