import { useState } from 'react';
import { rulePath } from '../api';
import { count, moment } from '../format';
import { Icon } from '../parts/icon';
import { Loaded, Problem, Status } from '../parts/states';
import { useRemote, useTask } from '../remote';
import { startRun } from '../runs/start-run';
import type { RuleDetails } from '../types';
import { beginAt, draftNames } from './drafts';
import { ImportButton } from './import-button';

export function RulesScreen() {
  const remote = useRemote<{ rules: RuleDetails[] }>('/rules', () => 2_000);
  const [input, setInput] = useState('');
  const task = useTask();
  return (
    <div className="sheet">
      <form
        className="card hero stack"
        onSubmit={(event) => {
          event.preventDefault();
          void task.run(() => beginAt(input));
        }}
      >
        <h1>Turn a site into records</h1>
        <p className="quiet">Paste the address of a page, or a cURL line from your browser’s developer tools.</p>
        <div className="row">
          <input
            className="grow"
            aria-label="URL or cURL line"
            placeholder="https://example.com/news"
            required
            spellCheck={false}
            value={input}
            onChange={({ target }) => setInput(target.value)}
            onPaste={(event) => {
              // The field would turn the line breaks of a long command into spaces, and leave their escapes.
              const pasted = event.clipboardData.getData('text');
              if (!pasted.includes('\n')) return;
              event.preventDefault();
              void task.run(() => beginAt(pasted));
            }}
          />
          <button type="submit" className="primary" aria-busy={task.isBusy}>
            New rule
          </button>
          <ImportButton run={task.run} />
        </div>
        <Problem error={task.error} />
      </form>
      <Loaded remote={remote}>
        {({ rules }) => <RuleTable rules={rules} onRun={(name) => task.run(() => startRun(name))} />}
      </Loaded>
    </div>
  );
}

const FIRST_STEPS = [
  ['Point', 'Click a value to make a field. Click the same thing in another row to get the whole list.'],
  ['Go further', 'Click through a link to read the page behind it, and mark the link to the next page.'],
  ['Run', 'Watch the records come in, download them as CSV or Excel, or put the rule on a schedule.'],
];

function RuleTable({ rules, onRun }: { rules: RuleDetails[]; onRun(name: string): void }) {
  const drafts = draftNames();
  const unsaved = drafts.filter((name) => !rules.some((rule) => rule.name === name));
  if (rules.length + unsaved.length === 0)
    return (
      <ol className="first-steps">
        {FIRST_STEPS.map(([title, text]) => (
          <li key={title}>
            <strong>{title}</strong>
            <p className="quiet">{text}</p>
          </li>
        ))}
      </ol>
    );
  const draftMark = <span className="status warn">unsaved</span>;
  return (
    <table className="card list" aria-label="Rules">
      <thead>
        <tr>
          <th>Rule</th>
          <th>Last run</th>
          <th className="number">Records</th>
          <th>Next run</th>
          <td />
        </tr>
      </thead>
      <tbody>
        {unsaved.map((name) => (
          <tr key={name}>
            <td colSpan={5}>
              <a className="name" href={`#${rulePath(name)}`}>
                {name}
              </a>{' '}
              {draftMark}
            </td>
          </tr>
        ))}
        {rules.map(({ name, kind, url, lastRun, schedule }) => (
          <tr key={name}>
            <td>
              <a className="name" href={`#${rulePath(name)}`}>
                {name}
              </a>{' '}
              {kind === 'engine' && <span className="tag">engine</span>} {drafts.includes(name) && draftMark}
              <div className="quiet clip">{url}</div>
            </td>
            <td>
              {lastRun ? (
                <a className="row bare" href={`#/runs/${lastRun.id}`}>
                  <Status of={lastRun.status} />
                  {moment(lastRun.startedAt)}
                </a>
              ) : (
                <span className="quiet">Never</span>
              )}
            </td>
            <td className="number">{lastRun && count(lastRun.progress.records)}</td>
            <td>{schedule?.nextAt && moment(schedule.nextAt)}</td>
            <td className="number">
              {kind === 'crawl' && (
                <button type="button" aria-label={`Run ${name}`} onClick={() => onRun(name)}>
                  <Icon name="play" />
                  Run
                </button>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
