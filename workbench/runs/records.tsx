import { useEffect, useState } from 'react';
import { request, withQuery } from '../api';
import { count } from '../format';
import { Downloads } from '../parts/downloads';
import { RecordTable } from '../parts/record-table';
import { Empty, Loaded } from '../parts/states';
import { useRemote } from '../remote';
import type { RecordsPage, RunDetails } from '../types';
import { isActive } from './start-run';

const PAGE = 50;
/** A search of many records shows its first matches after this long, and counts on. */
const FIRST_MATCHES_MS = 60;

export function Records({ run }: { run: RunDetails }) {
  const tables = run.report?.tables.map(({ name }) => name) ?? [];
  const [{ q, table: picked, offset }, setView] = useState({ q: '', table: '', offset: 0 });
  const table = tables.length > 1 ? picked || tables[0] : undefined;
  const filter = { run: run.id, q, table };
  const remote = useRemote<RecordsPage>(
    withQuery('/records', { ...filter, offset, limit: PAGE, within: FIRST_MATCHES_MS }),
    ({ isCounted }) => (!isCounted ? 0 : isActive(run) ? 1_000 : undefined),
  );
  const { reload, data } = remote;
  useEffect(reload, [run.status]);
  const withVersionNumber = ({ _rule_version: hash, ...record }: Record<string, unknown>) =>
    hash === undefined ? record : { ...record, _rule_version: run.versions[hash as string] ?? hash };
  const total = data?.total ?? 0;
  const lastOffset = Math.max(0, Math.ceil(total / PAGE) - 1) * PAGE;
  const turn = (label: string, to: number) => {
    const within = Math.min(Math.max(0, to), lastOffset);
    return (
      <button
        type="button"
        aria-disabled={within === offset}
        onClick={() => setView({ q, table: picked, offset: within })}
      >
        {label}
      </button>
    );
  };

  return (
    <>
      <div className="row wrap padded">
        <input
          className="grow"
          type="search"
          aria-label="Search the records"
          placeholder="Search the records"
          maxLength={200}
          value={q}
          onChange={({ target }) => setView({ q: target.value, table: picked, offset: 0 })}
        />
        {table && (
          <select
            aria-label="Table"
            value={table}
            onChange={({ target }) => setView({ q, table: target.value, offset: 0 })}
          >
            {tables.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        )}
        <Downloads
          name={table ?? run.rule}
          isEmpty={total === 0}
          fetchAs={(format) => request('GET', withQuery('/records', { ...filter, format }))}
        />
      </div>
      <Loaded remote={remote}>
        {({ columns, records, isCounted }) =>
          total === 0 ? (
            <Empty
              title={
                !isCounted
                  ? 'Searching…'
                  : q
                    ? 'No record has all those words'
                    : isActive(run)
                      ? 'No records yet'
                      : 'This run has no records'
              }
            />
          ) : (
            <>
              <div className="scroll tall">
                <RecordTable
                  offset={offset}
                  columns={columns.filter((name) => name !== '_incomplete' || run.report?.incomplete)}
                  records={records.map(withVersionNumber)}
                />
              </div>
              <div className="row padded">
                <span className="grow quiet" role="status">
                  {count(offset + 1)}–{count(offset + records.length)} of {count(total)}
                  {!isCounted && ' so far'}
                </span>
                {turn('First', 0)}
                {turn('Previous', offset - PAGE)}
                {turn('Next', offset + PAGE)}
                {turn('Last', lastOffset)}
              </div>
            </>
          )
        }
      </Loaded>
    </>
  );
}
