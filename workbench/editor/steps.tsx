import { useEffect, useRef, useState } from 'react';
import { counted } from '../format';
import { Empty } from '../parts/states';
import { Tabs } from '../parts/tabs';
import type { ChainTrace } from '../types';

interface Props {
  trace: ChainTrace[];
  onHover(chain: ChainTrace | undefined, step?: string): void;
}

/** The value after every step, for the page and one of its first rows. */
export function Steps({ trace, onHover }: Props) {
  const [picked, setRow] = useState(1);
  const list = useRef<HTMLDivElement>(null);
  useEffect(() => void list.current?.querySelector('.went-empty')?.scrollIntoView({ block: 'nearest' }), []);
  if (trace.length === 0)
    return <Empty title="No steps yet">Each field’s steps are shown here, with the value after every one.</Empty>;
  const rows = [...new Set(trace.flatMap(({ row }) => row ?? []))];
  const row = rows.includes(picked) ? picked : rows[0];
  const hasManyTypes = trace.some(({ type }) => type !== trace[0]?.type);
  return (
    <div className="steps" ref={list}>
      {rows.length > 1 && (
        <Tabs
          look="segments"
          label="Row"
          current={row}
          onChange={(number) => setRow(number ?? 1)}
          tabs={rows.map((number) => [number, `Row ${number}`])}
        />
      )}
      {trace
        .filter((chain) => (chain.row ?? row) === row)
        .map((chain, index) => (
          <div className="chain" key={index}>
            <strong className="clip">
              {hasManyTypes && `${chain.type}.`}
              {chain.field}
            </strong>
            <ol>
              {chain.steps.map(({ step, count, values, hints, depth }, place) => (
                <li
                  key={place}
                  className={`${count === 0 ? 'went-empty' : ''} ${depth > 0 ? 'inner' : ''}`}
                  onMouseEnter={() => onHover(chain, step)}
                  onMouseLeave={() => onHover(undefined)}
                >
                  <div className="row">
                    <code className="grow">{step}</code>
                    <span className="quiet">{count === 0 ? 'nothing' : count > 1 && counted(count, 'value')}</span>
                  </div>
                  {count > 0 && <samp>{values.join('\n')}</samp>}
                  {hints.map((hint) => (
                    <p key={hint}>{hint}</p>
                  ))}
                </li>
              ))}
            </ol>
          </div>
        ))}
    </div>
  );
}
