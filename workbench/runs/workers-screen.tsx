import { count, rate } from '../format';
import { ListTable } from '../parts/list-table';
import { Empty, Loaded, Status } from '../parts/states';
import { useRemote } from '../remote';
import type { ClusterStatus } from '../types';

export function WorkersScreen() {
  const remote = useRemote<ClusterStatus>('/workers', () => 1_000);
  return (
    <div className="sheet">
      <h1>Workers</h1>
      <Loaded remote={remote}>{(status) => <Workers {...status} />}</Loaded>
    </div>
  );
}

function Workers({ redis, isConnected, workers }: ClusterStatus) {
  if (redis === undefined)
    return (
      <div className="card">
        <Empty title="This server crawls by itself">
          To spread its runs over other machines, start it with <code>--redis URL</code>.
        </Empty>
      </div>
    );
  if (!isConnected)
    return (
      <div className="notice bad" role="alert">
        Waiting for {redis}. Runs go on when it is back.
      </div>
    );
  if (workers.length === 0)
    return (
      <div className="card">
        <Empty title="Waiting for a worker">
          Start one with <code>windrow worker --redis {redis}</code>.
        </Empty>
      </div>
    );
  const total = (key: 'pages' | 'pagesPerSecond' | 'inFlight' | 'capacity') =>
    workers.reduce((sum, worker) => sum + worker[key], 0);
  return (
    <>
      <dl className="card figures">
        <div>
          <dt>Workers</dt>
          <dd>{workers.length}</dd>
        </div>
        <div>
          <dt>Pages a second</dt>
          <dd>{rate(total('pagesPerSecond'))}</dd>
        </div>
        <div>
          <dt>Requests in flight</dt>
          <dd>
            {count(total('inFlight'))} of {count(total('capacity'))}
          </dd>
        </div>
      </dl>
      <ListTable
        label="Workers"
        headings={['Worker', 'Status', 'Rules']}
        numbers={['In flight', 'Pages a second', 'Pages']}
      >
        {workers.map(({ id, name, jobs, isDraining, inFlight, capacity, pagesPerSecond, pages }) => (
          <tr key={id}>
            <td className="name">{name}</td>
            <td>
              <Status of={isDraining ? 'draining' : jobs.length > 0 ? 'running' : 'idle'} />
            </td>
            <td>{[...new Set(jobs.map(({ rule }) => rule))].join(', ')}</td>
            <td className="number">
              {count(inFlight)} of {count(capacity)}
            </td>
            <td className="number">{rate(pagesPerSecond)}</td>
            <td className="number">{count(pages)}</td>
          </tr>
        ))}
      </ListTable>
    </>
  );
}
