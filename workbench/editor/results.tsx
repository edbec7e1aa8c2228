import { useState } from 'react';
import { count } from '../format';
import { RecordTable } from '../parts/record-table';
import { Empty } from '../parts/states';
import { Tabs } from '../parts/tabs';
import { colourOf } from '../picker/messages';
import type { Action, Link, Preview } from '../types';
import { FieldHeading } from './field-heading';
import { pathOfType, type Spot } from './spot';
import { Steps } from './steps';

interface Props extends Pick<Preview, 'outline' | 'extraction'> {
  as: string | undefined;
  /** The rule is bad now, so these come from an earlier text. */
  isStale: boolean;
  onSpot(spot: Spot | undefined): void;
  onAction(action: Action): void;
  onOpen(link: Link, as: string | undefined): void;
}

export function Results({ outline, extraction, as, isStale, onSpot, onAction, onOpen }: Props) {
  const [tab, setTab] = useState('Records');
  const { records = [], links = [], failures = [], trace = [], refusals = {}, counts } = extraction ?? {};
  const fields = outline?.types.find((type) => type.as === as)?.fields ?? [];
  const columns = [...new Set([...fields, ...records.flatMap(Object.keys)])].filter(
    // Fields of merged pages are null until those are fetched.
    (name) => fields.includes(name) || (name !== '_url' && records.some((record) => record[name] !== null)),
  );
  const hover = (field: string | undefined) => onSpot(field === undefined ? undefined : { as, field });
  const heading = (name: string) =>
    fields.includes(name) ? (
      <FieldHeading
        name={name}
        colour={colourOf(fields.indexOf(name))}
        onFocus={(isFocused) => hover(isFocused ? name : undefined)}
        onRename={(to) => onAction({ kind: 'rename', field: name, to })}
        onRemove={() => onAction({ kind: 'set', path: [...pathOfType(as), 'fields', name] })}
      />
    ) : (
      name
    );
  const emptyChains = new Set(
    trace.filter(({ steps }) => steps.findLast(({ depth }) => depth === 0)?.count === 0).map(({ field }) => field),
  );
  const badge = (number = 0, tone = '', suffix = '') =>
    number > 0 && (
      <span className={`badge ${tone}`}>
        {count(number)}
        {suffix}
      </span>
    );

  const panels = {
    Records: () =>
      columns.length === 0 || !extraction ? (
        <Empty title="No records yet">They appear here as soon as there is a page, and a field to read on it.</Empty>
      ) : (
        <>
          <RecordTable columns={columns} records={records} heading={heading} onHover={hover} />
          {records.length === 0 && (
            <Empty title="The rule finds nothing on this page">Steps shows where it went empty.</Empty>
          )}
          {counts && counts.records > records.length && (
            <p className="quiet more">
              These are the first {records.length} of {count(counts.records)}.
            </p>
          )}
        </>
      ),
    Steps: () => (
      <Steps
        trace={trace}
        onHover={(chain, step) =>
          onSpot(chain && { as: outline?.types.find(({ name }) => name === chain.type)?.as, field: chain.field, step })
        }
      />
    ),
    Links: () =>
      links.length === 0 ? (
        <Empty title="No links">The pages that the rule would go on to are listed here.</Empty>
      ) : (
        <table className="records" aria-label="Links">
          <tbody>
            {links.map(({ kind, ...link }, index) => (
              <tr key={index}>
                <td className="snug">
                  <span className="tag">{kind}</span> {link.as && `as ${link.as}`}{' '}
                  {refusals[link.url] && <span className="status warn">left out: {refusals[link.url]}</span>}
                </td>
                <td className="whole">
                  {kind === 'download' ? (
                    link.url
                  ) : (
                    <button type="button" className="link" onClick={() => onOpen(link, link.as)}>
                      {[link.method, link.url, link.body].join(' ').trim()}
                    </button>
                  )}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      ),
    Failures: () =>
      failures.length === 0 ? (
        <Empty title="No failures">Missing required fields and unreadable values would be listed here.</Empty>
      ) : (
        <table className="records" aria-label="Failures">
          <tbody>
            {failures.map(({ cause, field, message }, index) => (
              <tr key={index}>
                <td className="snug">
                  <span className="status bad">{cause}</span> {field}
                </td>
                <td className="whole">{message}</td>
              </tr>
            ))}
          </tbody>
        </table>
      ),
  };
  const badges = {
    Records: badge(counts?.records),
    Steps: badge(emptyChains.size, 'warn', ' empty'),
    Links: badge(counts?.links),
    Failures: badge(counts?.failures, 'bad'),
  };
  return (
    <section className="pane results" aria-label="Preview">
      <div className="pane-bar flush">
        <Tabs
          label="Preview"
          current={tab}
          onChange={setTab}
          tabs={Object.entries(badges).map(([name, mark]) => [
            name,
            <>
              {name}
              {mark}
            </>,
          ])}
        />
      </div>
      <div key={tab} className={`scroll ${isStale ? 'stale' : ''}`} role="tabpanel">
        {panels[tab as keyof typeof panels]()}
      </div>
    </section>
  );
}
