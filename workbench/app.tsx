import { type FormEvent, useEffect, useState } from 'react';
import { api, keepToken, locks } from './api';
import { Empty, Problem } from './parts/states';
import { ThemeButton } from './parts/theme-button';
import { useTask } from './remote';
import { useRoute } from './route';
import { RuleScreen } from './rules/rule-screen';
import { RulesScreen } from './rules/rules-screen';
import { RunList } from './runs/run-list';
import { RunScreen } from './runs/run-screen';
import { WorkersScreen } from './runs/workers-screen';
import { EnginesScreen } from './search/engines-screen';
import { SearchScreen } from './search/search-screen';

const SECTIONS = { rules: 'Rules', runs: 'Runs', workers: 'Workers', search: 'Search', engines: 'Engines' };

export function App() {
  const { parts, query } = useRoute();
  const [section = 'rules', item] = parts;
  const [isLocked, setLocked] = useState(false);
  useEffect(() => locks.addEventListener('locked', () => setLocked(true)), []);
  useEffect(() => {
    document.title = `${section === 'runs' && item ? `Run ${item}` : (item ?? SECTIONS[section as 'rules'] ?? 'Not found')} · Windrow`;
  }, [section, item]);

  return (
    <>
      <header className="masthead">
        <a className="brand" href="#/rules">
          <img src="/assets/icon.svg" alt="" width="22" height="22" />
          Windrow
        </a>
        <nav aria-label="Sections">
          {Object.entries(SECTIONS).map(([path, label]) => (
            <a key={path} href={`#/${path}`} aria-current={path === section ? 'page' : undefined}>
              {label}
            </a>
          ))}
        </nav>
        <ThemeButton />
      </header>
      <main>{isLocked ? <Unlock onDone={() => setLocked(false)} /> : screenFor(parts, query)}</main>
    </>
  );
}

function screenFor([section = 'rules', item, tab = 'editor']: string[], query: URLSearchParams) {
  if (section === 'rules') return item ? <RuleScreen key={item} name={item} tab={tab} /> : <RulesScreen />;
  if (section === 'search') return <SearchScreen query={query} />;
  if (section === 'workers') return <WorkersScreen />;
  if (section === 'engines') return <EnginesScreen />;
  if (section !== 'runs')
    return (
      <Empty title="There is no such page">
        <a href="#/rules">Go to the rules</a>
      </Empty>
    );
  return item ? (
    <RunScreen key={item} id={item} />
  ) : (
    <div className="sheet">
      <h1>Runs</h1>
      <RunList />
    </div>
  );
}

function Unlock({ onDone }: { onDone(): void }) {
  const task = useTask();
  const submit = (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault();
    keepToken(
      String(new FormData(event.currentTarget).get('token'))
        .replace(/.*token=/, '')
        .trim(),
    );
    void task.run(() => api('GET', '').then(onDone));
  };
  return (
    <form className="sheet narrow card stack" onSubmit={submit}>
      <h1>This workbench is locked</h1>
      <p className="quiet">
        Open the link that <code>windrow serve</code> printed, or paste its token here.
      </p>
      <div className="row">
        <input className="grow" name="token" type="password" aria-label="Token" placeholder="Token" required />
        <button type="submit" className="primary">
          Unlock
        </button>
      </div>
      <Problem error={task.error?.status === 401 ? new Error('That is not the token.') : task.error} />
    </form>
  );
}
