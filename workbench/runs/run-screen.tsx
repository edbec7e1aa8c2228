import { useState } from 'react';
import { api, rulePath } from '../api';
import { count, duration, moment, rate, sentence } from '../format';
import { Dialog } from '../parts/dialog';
import { Icon, IconButton, type IconName } from '../parts/icon';
import { Loaded, Problem, Status } from '../parts/states';
import { Tabs } from '../parts/tabs';
import { useRemote, useTask } from '../remote';
import { go } from '../route';
import type { RuleDetails, RunDetails } from '../types';
import { Fate } from './fate';
import { RateChart } from './rate-chart';
import { Records } from './records';
import { Causes, FillRates } from './report';
import { isActive, isResumable, startRun } from './start-run';

const NOTICES_SHOWN = 6;

export function RunScreen({ id }: { id: string }) {
  const remote = useRemote<RunDetails>(`/runs/${encodeURIComponent(id)}`, (run) =>
    isActive(run) ? 400 : isResumable(run) ? 2_000 : undefined,
  );
  return (
    <div className="sheet broad">
      <Loaded remote={remote}>{(run) => <RunView run={run} onChanged={remote.reload} />}</Loaded>
    </div>
  );
}

function figuresOf(run: RunDetails): Record<string, string> {
  const { pages, records, failed, queued, pagesPerSecond, secondsLeft } = run.progress;
  const changes = run.report?.changes;
  return {
    Records: count(records),
    Pages: count(pages),
    Failed: count(failed),
    'Pages a second': rate(isActive(run) ? pagesPerSecond : (pages * 1000) / Math.max(1, run.elapsedMs)),
    Time: duration(run.elapsedMs),
    ...((isActive(run) || queued > 0) && { Queued: count(queued) }),
    ...(isActive(run) && { 'Time left': secondsLeft === null ? '–' : duration(secondsLeft * 1000) }),
    ...(changes && { 'New · changed · gone': [changes.new, changes.changed, changes.gone].map(count).join(' · ') }),
  };
}

function RunView({ run, onChanged }: { run: RunDetails; onChanged(): void }) {
  const { id, rule, version, status, reasons, notices, report } = run;
  const [tab, setTab] = useState('records');
  const [url, setUrl] = useState('');
  const [asking, setAsking] = useState<'stop' | 'delete'>();
  const task = useTask();
  const order = (verb: string) => api('POST', `/runs/${id}/${verb}`).then(onChanged);
  const button = (label: string, icon: IconName, work: () => Promise<unknown>, look = '') => (
    <button type="button" className={look} aria-busy={task.isBusy} onClick={() => task.run(work)}>
      <Icon name={icon} />
      {label}
    </button>
  );
  const isLatest = useRemote<RuleDetails>(rulePath(rule)).data?.lastRun?.id === id;
  const isOpen = isActive(run) || isResumable(run);
  const showFate = (address: string) => {
    setUrl(address);
    setTab('fate');
  };
  return (
    <>
      <div className="row wrap">
        <h1>Run {id}</h1>
        <span role="status">
          <Status of={status} />
        </span>
        <span className="grow quiet">
          <a href={`#${rulePath(rule)}`}>{rule}</a> version{' '}
          {[...new Set([...Object.values(run.versions), version])].sort((a, b) => a - b).join(', then ')}
          {run.wish.limit && ` · a trial of ${run.wish.limit} records`} · {moment(run.startedAt)}
        </span>
        {isOpen ? (
          <>
            {isActive(run)
              ? button('Pause', 'pause', () => order('pause'))
              : button('Resume', 'play', () => order('resume'), 'primary')}
            <button type="button" onClick={() => setAsking('stop')}>
              <Icon name="stop" />
              Stop
            </button>
          </>
        ) : (
          <>
            <IconButton icon="trash" label="Delete the run" onClick={() => setAsking('delete')} />
            {run.progress.failed > 0 &&
              isLatest &&
              status !== 'stopped' &&
              button('Retry the failed pages', 'reload', () => startRun(rule, { vars: run.wish.vars, retry: true }))}
            {button('Run again', 'play', () => startRun(rule, { vars: run.wish.vars }))}
          </>
        )}
      </div>
      <Problem error={task.error} />
      {reasons.map((reason) => (
        <div key={reason} className={`notice ${status === 'failed' ? 'bad' : 'warn'}`}>
          {sentence(reason)}
        </div>
      ))}
      {notices.length > 0 && <div className="notice">{notices.slice(-NOTICES_SHOWN).join('\n')}</div>}
      <dl className="card figures">
        {Object.entries(figuresOf(run)).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <div className="thirds" hidden={status === 'failed' && !report}>
        <section className="card">
          <h2>Pages a second</h2>
          <RateChart timeline={run.timeline} />
        </section>
        <section className="card">
          <h2>Fields filled</h2>
          <div className="scroll">
            <FillRates report={report} />
          </div>
        </section>
        <section className="card">
          <h2>Failures by cause</h2>
          <div className="scroll">
            <Causes report={report} onUrl={showFate} />
          </div>
        </section>
      </div>
      <section className="card flush">
        <div className="pane-bar flush">
          <Tabs
            label="Results"
            current={tab}
            onChange={setTab}
            tabs={[
              ['records', 'Records'],
              ['fate', 'A URL’s fate'],
            ]}
          />
        </div>
        {tab === 'records' ? <Records run={run} /> : <Fate rule={rule} url={url} onUrl={setUrl} />}
      </section>
      {asking === 'stop' && (
        <Dialog
          isDangerous
          title={`Stop run ${id}?`}
          action="Stop for good"
          onSubmit={() => order('stop')}
          onClose={() => setAsking(undefined)}
        >
          <p className="quiet">Its records so far stay, but it cannot be resumed. To go on later, pause it instead.</p>
        </Dialog>
      )}
      {asking === 'delete' && (
        <Dialog
          isDangerous
          title={`Delete run ${id}?`}
          action="Delete"
          onSubmit={() => api('DELETE', `/runs/${id}`).then(() => go('/runs'))}
          onClose={() => setAsking(undefined)}
        >
          <p className="quiet">Its records are deleted too. Files and tables that the rule has written stay.</p>
        </Dialog>
      )}
    </>
  );
}
