import { lazy, Suspense, useEffect, useState } from 'react';
import { api, rulePath, saveAs, withQuery } from '../api';
import { Dialog } from '../parts/dialog';
import { Icon, IconButton } from '../parts/icon';
import { Empty, Loading, Problem } from '../parts/states';
import { useRemote, useTask } from '../remote';
import { go } from '../route';
import { RunList } from '../runs/run-list';
import { ScheduleForm } from '../runs/schedule-form';
import { startRun } from '../runs/start-run';
import type { Outline, RuleDetails } from '../types';
import { draftOf, keepDraft } from './drafts';
import { useRule } from './use-rule';

// CodeMirror is most of the workbench's weight.
const Editor = lazy(() => import('../editor/editor'));
const History = lazy(() => import('./history'));
const Conflict = lazy(() => import('./conflict'));

const TRIAL_RECORDS = 20;
const TABS = { editor: 'Editor', history: 'History', runs: 'Runs and schedule' };

export function RuleScreen({ name, tab }: { name: string; tab: string }) {
  const { data, error } = useRemote<RuleDetails>(rulePath(name));
  const [hasDraft] = useState(() => draftOf(name) !== undefined);
  if (data || (error?.status === 404 && hasDraft)) return <OpenRule name={name} tab={tab} first={data} />;
  if (error?.status === 404)
    return (
      <Empty title={`There is no rule "${name}"`}>
        <a href="#/rules">Go to the rules</a>
      </Empty>
    );
  return error ? (
    <div className="sheet">
      <Problem error={error} />
    </div>
  ) : (
    <Loading />
  );
}

function OpenRule({ name, tab, first }: { name: string; tab: string; first: RuleDetails | undefined }) {
  const rule = useRule(name, first);
  const { saved, isChanged, conflict } = rule;
  const [outline, setOutline] = useState<Outline>();
  const [newName, setNewName] = useState(name);
  const [isDeleting, setDeleting] = useState(false);
  const task = useTask();
  const isEditing = !saved || tab === 'editor';
  // The editor fetches a page, so it waits until it is wanted. Then it stays, with its pages and its undo.
  const [hasEdited, setEdited] = useState(isEditing);
  if (isEditing && !hasEdited) setEdited(true);
  const isProfile = outline?.isProfile ?? saved?.kind === 'engine';

  const saveThen = (next?: (name: string) => unknown) =>
    task.run(async () => {
      const as = saved ? name : newName.trim();
      if (isChanged && !(await rule.save({ as }))) return;
      if (as !== name) go(rulePath(as));
      await next?.(as);
    });
  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      if (event.key !== 's' || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      void saveThen();
    };
    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  });
  const test = () =>
    go(
      withQuery('/search', {
        engine: !outline || outline.name === name ? newName.trim() : outline.name,
        q: outline?.sample,
      }),
    );
  const run = (limit?: number) => (as: string) =>
    startRun(as, { limit, version: isChanged ? undefined : saved?.version });
  const remove = async () => {
    if (saved) await api('DELETE', withQuery(rulePath(name), { version: saved.version }));
    keepDraft(name, undefined);
    go('/rules');
  };

  return (
    <div className="rule">
      <div className="rule-bar">
        {saved ? (
          <h1 className="clip">{name}</h1>
        ) : (
          <input
            className="title"
            aria-label="Name of the rule"
            value={newName}
            onChange={({ target }) => setNewName(target.value)}
          />
        )}
        <span className={`status ${isChanged ? 'warn' : ''}`} role="status">
          {isChanged ? 'unsaved' : `version ${saved?.version}`}
        </span>
        <nav className="tabs grow" aria-label="This rule">
          {saved &&
            Object.entries(TABS).map(([path, label]) => (
              <a key={path} href={`#${rulePath(name)}/${path}`} aria-current={path === tab ? 'page' : undefined}>
                {label}
              </a>
            ))}
        </nav>
        {saved && isChanged && (
          <button type="button" className="plain" onClick={() => rule.adopt(saved)}>
            Revert
          </button>
        )}
        <IconButton
          icon="download"
          label="Download the rule"
          onClick={() => saveAs(new Blob([rule.text]), `${name}.yaml`)}
        />
        <IconButton icon="trash" label="Delete the rule" onClick={() => setDeleting(true)} />
        <button type="button" title="Ctrl+S" onClick={() => saveThen()}>
          Save
        </button>
        {!isProfile && (
          <button
            type="button"
            title="A run that stops after 20 records, and leaves the rule’s outputs alone"
            onClick={() => saveThen(run(TRIAL_RECORDS))}
          >
            Trial run
          </button>
        )}
        <button
          type="button"
          className="primary"
          aria-busy={task.isBusy}
          onClick={() => saveThen(isProfile ? test : run())}
        >
          <Icon name="play" />
          {isProfile ? (isChanged ? 'Save and test' : 'Test') : isChanged ? 'Save and run' : 'Run'}
        </button>
      </div>
      <Problem error={task.error}>
        <IconButton icon="close" label="Dismiss" onClick={task.clear} />
      </Problem>
      <Suspense fallback={<Loading />}>
        <div className="rule-body" hidden={!isEditing}>
          {hasEdited && (
            <Editor name={name} text={rule.text} onText={rule.setText} onOutline={setOutline} onSave={saveThen} />
          )}
        </div>
      </Suspense>
      <Suspense>
        {saved && tab === 'history' && <History name={name} rule={rule} />}
        {conflict && <Conflict theirs={conflict} rule={rule} />}
      </Suspense>
      {saved && tab === 'runs' && (
        <div className="scroll">
          <div className="sheet">
            <ScheduleForm name={name} />
            <RunList rule={name} />
          </div>
        </div>
      )}
      {isDeleting && (
        <Dialog
          isDangerous
          title={`Delete ${name}?`}
          action="Delete"
          onSubmit={remove}
          onClose={() => setDeleting(false)}
        >
          <p className="quiet">
            {saved
              ? 'Its schedule ends. Its runs stay, and a new rule of this name gets its history back.'
              : 'It has never been saved.'}
          </p>
        </Dialog>
      )}
    </div>
  );
}
