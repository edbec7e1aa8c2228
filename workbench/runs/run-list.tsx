import { rulePath, withQuery } from '../api';
import { count, duration, moment } from '../format';
import { ListTable } from '../parts/list-table';
import { Empty, Loaded, Status } from '../parts/states';
import { useRemote } from '../remote';
import type { RunFacts } from '../types';

export function RunList({ rule }: { rule?: string }) {
  const remote = useRemote<{ runs: RunFacts[] }>(withQuery('/runs', { rule }), () => 1_000);
  return (
    <Loaded remote={remote}>
      {({ runs }) =>
        runs.length === 0 ? (
          <div className="card">
            <Empty title="No runs yet">
              {rule ? (
                'Press Run, or set a schedule.'
              ) : (
                <>
                  Open a <a href="#/rules">rule</a> and press Run.
                </>
              )}
            </Empty>
          </div>
        ) : (
          <ListTable
            label="Runs"
            headings={['Run', 'Rule', 'Status', 'Started']}
            numbers={['Time', 'Pages', 'Failed', 'Records']}
          >
            {runs.map(({ id, rule: name, version, status, startedAt, trigger, elapsedMs, progress }) => (
              <tr key={id}>
                <td>
                  <a className="name" href={`#/runs/${id}`}>
                    Run {id}
                  </a>
                </td>
                <td>
                  <a className="bare" href={`#${rulePath(name)}`}>
                    {name}
                  </a>{' '}
                  <span className="quiet">v{version}</span>
                </td>
                <td>
                  <Status of={status} />
                </td>
                <td>
                  {moment(startedAt)} {trigger === 'schedule' && <span className="tag">scheduled</span>}
                </td>
                <td className="number">{duration(elapsedMs)}</td>
                <td className="number">{count(progress.pages)}</td>
                <td className={`number ${progress.failed > 0 ? 'bad-text' : 'quiet'}`}>{count(progress.failed)}</td>
                <td className="number">{count(progress.records)}</td>
              </tr>
            ))}
          </ListTable>
        )
      }
    </Loaded>
  );
}
