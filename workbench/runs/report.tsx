import { count } from '../format';
import { Empty } from '../parts/states';
import type { Group, PassReport } from '../types';

export function FillRates({ report }: { report: PassReport | undefined }) {
  const tables = report?.tables ?? [];
  const fields = tables.flatMap(({ name: table, fields: own }) =>
    own
      .filter(({ of }) => of > 0)
      .map((field) => ({ ...field, name: tables.length > 1 ? `${table}.${field.name}` : field.name })),
  );
  if (fields.length === 0) return <Empty title="No records" />;
  return (
    <ul className="fill-rates">
      {fields.map(({ name, filled, of }) => (
        <li key={name} title={`${count(filled)} of ${count(of)}`} className={filled < of * 0.9 ? 'low' : ''}>
          <span className="clip">{name}</span>
          <progress value={filled} max={of} aria-label={name} />
          <span className="number">{Math.floor((filled / of) * 100)}%</span>
        </li>
      ))}
    </ul>
  );
}

const KINDS = [
  ['failures', 'bad', 'failed'],
  ['flaws', 'warn', 'value'],
  ['warnings', 'warn', 'output'],
  ['skipped', '', 'skipped'],
  ['listEnds', '', 'list ended'],
] as const;

export function Causes({
  report,
  onUrl,
}: {
  report: (PassReport & { warnings?: Group[] }) | undefined;
  onUrl(url: string): void;
}) {
  const groups = KINDS.flatMap(([key, tone, label]) =>
    (report?.[key] ?? []).map((group) => ({ ...group, tone, label })),
  );
  if (groups.length === 0) return <Empty title="Nothing has failed" />;
  return groups.map(({ cause, count: times, samples, tone, label }) => (
    <details key={label + cause} className="cause">
      <summary>
        <span className={`status ${tone}`}>{label}</span>
        <span className="grow clip" title={cause}>
          {cause}
        </span>
        <span className="number">{count(times)}</span>
      </summary>
      {samples.map(({ url, message }) => (
        <p key={url + message} className="sample">
          <button type="button" className="link" title="Tell its fate" onClick={() => onUrl(url)}>
            {url}
          </button>{' '}
          <span className="quiet">{message}</span>
        </p>
      ))}
    </details>
  ));
}
