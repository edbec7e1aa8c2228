import { useState } from 'react';
import { api, rulePath } from '../api';
import { counted } from '../format';
import { Dialog } from '../parts/dialog';
import { Empty, Loaded, Problem, Status } from '../parts/states';
import { useRemote, useTask } from '../remote';
import { go } from '../route';
import { beginAt, beginRule } from '../rules/drafts';
import { ImportButton } from '../rules/import-button';
import type { Engine, EngineReport } from '../types';

export function EnginesScreen() {
  const remote = useRemote<{ engines: Engine[] }>('/engines');
  const [reports, setReports] = useState<Record<string, EngineReport | 'asking'>>({});
  const [isAdding, setAdding] = useState(false);
  const task = useTask();
  const engines = remote.data?.engines ?? [];

  const test = async (name: string) => {
    const note = (report: EngineReport | 'asking') => setReports((old) => ({ ...old, [name]: report }));
    note('asking');
    await api<{ engines: [EngineReport] }>('POST', '/engines/check', { engine: [name] }).then(
      ({ engines: [report] }) => note(report),
      ({ message }: Error) => note({ name, status: 'failed', results: 0, elapsedMs: 0, message }),
    );
  };
  const edit = ({ name, rule }: Engine) =>
    rule
      ? go(rulePath(rule))
      : task.run(() => beginRule(name, () => api('GET', `/engines/${encodeURIComponent(name)}`)));

  return (
    <div className="sheet">
      <div className="row">
        <h1 className="grow">Engines</h1>
        <ImportButton run={task.run} />
        <button type="button" disabled={engines.length === 0} onClick={() => engines.map(({ name }) => test(name))}>
          Test all
        </button>
        <button type="button" className="primary" onClick={() => setAdding(true)}>
          New engine
        </button>
      </div>
      <Problem error={task.error} />
      <Loaded remote={remote}>
        {() =>
          engines.length === 0 ? (
            <div className="card">
              <Empty title="There is no engine yet">Any site with a search box can be one.</Empty>
            </div>
          ) : (
            <table className="card list" aria-label="Engines">
              <thead>
                <tr>
                  <th>Engine</th>
                  <th>Categories</th>
                  <th className="half">Test of its sample query</th>
                  <td />
                </tr>
              </thead>
              <tbody>
                {engines.map((engine) => {
                  const { name, rule, categories, problem } = engine;
                  const report = Object.hasOwn(reports, name) ? reports[name] : undefined;
                  return (
                    <tr key={name}>
                      <td>
                        <strong>{name}</strong> {!rule && <span className="quiet small">built in</span>}
                      </td>
                      <td>
                        <div className="row wrap">
                          {categories.map((one) => (
                            <span key={one} className="tag">
                              {one}
                            </span>
                          ))}
                        </div>
                      </td>
                      <td aria-live="polite">
                        {report && <Status of={report === 'asking' ? report : report.status} />}{' '}
                        {typeof report === 'object' ? (
                          <span className="quiet">
                            {report.message ?? `${counted(report.results, 'result')} in ${report.elapsedMs} ms`}
                          </span>
                        ) : (
                          <span className="bad-text">{problem}</span>
                        )}
                      </td>
                      <td>
                        <div className="row end">
                          <button
                            type="button"
                            className="plain"
                            aria-label={`Test ${name}`}
                            onClick={() => test(name)}
                          >
                            Test
                          </button>
                          <button type="button" aria-label={`Edit ${name}`} onClick={() => edit(engine)}>
                            Edit
                          </button>
                        </div>
                      </td>
                    </tr>
                  );
                })}
              </tbody>
            </table>
          )
        }
      </Loaded>
      {isAdding && (
        <Dialog
          title="New engine"
          action="Open the results"
          onClose={() => setAdding(false)}
          onSubmit={({ input = '', query }) => beginAt(input, query)}
        >
          <p className="quiet">
            Search for something on the site. Then paste the address of the results here, or that request as a cURL
            line.
          </p>
          <label>
            Address of the results
            <textarea
              name="input"
              rows={2}
              placeholder="https://example.com/search?q=heron"
              required
              spellCheck={false}
            />
          </label>
          <label>
            The words that you searched for
            <input name="query" placeholder="heron" required />
          </label>
        </Dialog>
      )}
    </div>
  );
}
