import { undo } from '@codemirror/commands';
import type { EditorView } from '@codemirror/view';
import { type CSSProperties, useEffect, useMemo, useRef, useState } from 'react';
import { sentence } from '../format';
import { Problem } from '../parts/states';
import type { Action, Link, LocatedProblem, Outline } from '../types';
import { Code, offsetOf } from './code';
import { PagePane } from './page-pane';
import { Results } from './results';
import { RuleTools } from './rule-tools';
import { Splitter, useSplit } from './splitter';
import type { Spot } from './spot';
import { useEdits } from './use-edits';
import { usePages } from './use-pages';
import { usePreview } from './use-preview';

interface Props {
  name: string;
  text: string;
  onText(text: string): void;
  onOutline(outline: Outline | undefined): void;
  onSave(): void;
}

export default function Editor({ name, text, onText, onOutline, onSave }: Props) {
  const view = useRef<EditorView>(undefined);
  const [across, down] = [useSplit('across', 62), useSplit('down', 68)];
  const pages = usePages(name);
  const { as, current } = pages;
  const page = current?.page?.id;
  const [round, setRound] = useState(0);
  const { problems, outline, extraction, asked, error } = usePreview({ name, text, page, as, round });
  useEffect(() => onOutline(outline), [outline, onOutline]);

  const [spot, setSpot] = useState<Spot>();
  const onSpot = (next: Spot | undefined) =>
    setSpot((old) => (JSON.stringify(old) === JSON.stringify(next) ? old : next));
  const { edit, last } = useEdits({
    ...{ name, text, page, as },
    onEdited({ text: edited, open }, action) {
      onText(edited);
      setSpot(undefined);
      if (open || action.kind === 'start') void pages.open(edited, open?.as, open?.url);
      if (action.kind === 'set' && action.path.at(-1) === 'render' && action.path.at(-2) !== 'fields')
        void pages.open(edited, as, current?.url);
    },
  });
  // The refusal is shown below the page.
  const act = (action: Action, from?: string) => void edit(action, from).catch(() => {});

  /** For each page type, a link to it from an earlier page. */
  const samples = useRef(new Map<string | undefined, Link>());
  const hasFetched = useRef(false);
  const isGood = asked?.text === text && problems.length === 0 && error === undefined;
  useEffect(() => {
    for (const link of extraction?.links.toReversed() ?? []) if (link.as) samples.current.set(link.as, link);
    if (!isGood || outline === undefined) return;
    if (!outline.types.some((type) => type.as === as)) pages.setAs(undefined);
    if (hasFetched.current || outline.startUrls === 0) return;
    hasFetched.current = true;
    void pages.open(text, undefined, undefined);
  });
  const showType = (type: string | undefined) => {
    const url = samples.current.get(type);
    if (pages.has(type) || url === undefined) pages.setAs(type);
    else void pages.open(text, type, url);
  };

  const isOwn = ({ file }: LocatedProblem) => file === `${name}.yaml` || file === `${name}.yml`;
  const ownProblems = useMemo(() => problems.filter(isOwn), [problems, name]);
  const goTo = (problem: LocatedProblem) => {
    const editor = view.current as EditorView;
    if (isOwn(problem))
      editor.dispatch({ selection: { anchor: offsetOf(editor.state.doc, problem) }, scrollIntoView: true });
    editor.focus();
  };
  const takeBack = () => undo(view.current as EditorView);
  const message = last && (
    <>
      <span className={`clip ${last.error ? 'bad-text' : ''}`} title={last.error?.message ?? last.outcome?.summary}>
        {sentence(last.error?.message ?? last.outcome?.summary ?? '')}
      </span>
      {last.outcome?.isGeneralised && (
        <button
          type="button"
          className="link"
          onClick={() => act({ ...last.action, alone: true } as Action, last.before)}
        >
          Make it a field instead
        </button>
      )}
      {last.outcome?.mayBeList && (
        <button
          type="button"
          className="link"
          onClick={() => act({ ...last.action, each: true } as Action, last.before)}
        >
          Make a record for each row instead
        </button>
      )}
      {last.outcome && last.before !== text && (
        <button type="button" className="link" onClick={takeBack}>
          Undo
        </button>
      )}
    </>
  );

  return (
    <div className="editor" style={{ '--across': `${across.at}%`, '--down': `${down.at}%` } as CSSProperties}>
      <PagePane
        {...{ as, outline, spot, message }}
        shown={current}
        marks={extraction?.marks}
        onType={showType}
        onOpen={(url) => pages.open(text, as, url)}
        onAction={act}
        onKey={(command) => (command === 'save' ? onSave() : takeBack())}
      />
      <Splitter isUpright label="Width of the page" {...across} />
      <section className="pane rule-pane" aria-label="Rule file">
        <div className="pane-bar">
          <code className="grow quiet clip">{name}.yaml</code>
          <RuleTools
            {...{ name, outline }}
            onEdit={edit}
            onSecrets={() => {
              setRound(round + 1);
              void pages.open(text, as, current?.url);
            }}
          />
        </div>
        <Code {...{ text, view, onText, onSpot }} problems={asked?.text === text ? ownProblems : undefined} />
        {problems.length > 0 && (
          <ul className="problems" aria-label="Problems in the rule" aria-live="polite">
            {problems.map((problem) => (
              <li key={`${problem.line} ${problem.column} ${problem.message}`}>
                <button type="button" className="link" onClick={() => goTo(problem)}>
                  {isOwn(problem) ? 'Line ' : `${problem.file}:`}
                  {problem.line}
                </button>{' '}
                {problem.message}
              </li>
            ))}
          </ul>
        )}
        <Problem error={error}>
          <button
            type="button"
            onClick={() => (error?.status === 404 ? pages.open(text, as, current?.url) : setRound(round + 1))}
          >
            Try again
          </button>
        </Problem>
      </section>
      <Splitter isUpright={false} label="Height of the page" {...down} />
      <Results
        {...{ outline, extraction, as, onSpot }}
        isStale={problems.length > 0 || error !== undefined}
        onAction={act}
        onOpen={(url, type) => pages.open(text, type, url)}
      />
    </div>
  );
}
