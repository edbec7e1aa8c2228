import type { ReactNode } from 'react';

/** `numbers` are the headings of the columns on the right, which hold figures. */
export function ListTable({
  label,
  headings,
  numbers,
  children,
}: {
  label: string;
  headings: string[];
  numbers: string[];
  children: ReactNode;
}) {
  return (
    <table className="card list" aria-label={label}>
      <thead>
        <tr>
          {[...headings, ...numbers].map((name) => (
            <th key={name} className={numbers.includes(name) ? 'number' : ''}>
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}
