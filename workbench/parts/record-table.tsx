import { type ReactNode, useState } from 'react';
import { count } from '../format';
import { Dialog } from './dialog';
import { Outlink } from './states';

type Values = Record<string, unknown>;

interface Props {
  columns: string[];
  records: Values[];
  offset?: number;
  heading?(column: string): ReactNode;
  onHover?(column: string | undefined): void;
}

const CELL_LENGTH = 200;

const textOf = (value: unknown, indent = 0) =>
  typeof value === 'string' ? value : JSON.stringify(value, null, indent);

export function RecordTable({ columns, records, offset = 0, heading = (column) => column, onHover }: Props) {
  const [opened, setOpened] = useState<Values>();
  const hovering = (column: string) =>
    onHover && { onMouseEnter: () => onHover(column), onMouseLeave: () => onHover(undefined) };
  return (
    <>
      <table className="records" aria-label="Records">
        <thead>
          <tr>
            <th className="place">#</th>
            {columns.map((column) => (
              <th key={column} {...hovering(column)}>
                {heading(column)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {records.map((record, index) => (
            <tr key={index}>
              <td className="place">
                <button type="button" className="link" title="Show the whole record" onClick={() => setOpened(record)}>
                  {count(offset + index + 1)}
                </button>
              </td>
              {columns.map((column) => {
                const value = Object.hasOwn(record, column) ? record[column] : undefined;
                return (
                  <td key={column} className={value === null ? 'null' : typeof value} {...hovering(column)}>
                    {value === undefined ? '' : textOf(value).slice(0, CELL_LENGTH)}
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
      {opened && (
        <Dialog
          isWide
          title="Record"
          wayOut="Close"
          action="Copy as JSON"
          onSubmit={() => navigator.clipboard.writeText(textOf(opened, 2))}
          onClose={() => setOpened(undefined)}
        >
          <dl className="record">
            {Object.entries(opened).map(([name, value]) => (
              <div key={name}>
                <dt>{name}</dt>
                <dd>
                  <Outlink url={textOf(value, 2)} />
                </dd>
              </div>
            ))}
          </dl>
        </Dialog>
      )}
    </>
  );
}
