import { rulePath, withQuery } from '../api';
import { counted } from '../format';
import { Empty, Loaded, Status } from '../parts/states';
import { useRemote } from '../remote';
import type { Explanation } from '../types';

type Encounter = Explanation['encounters'][number];

export function Fate({ rule, url, onUrl }: { rule: string; url: string; onUrl(url: string): void }) {
  const remote = useRemote<Explanation>(url === '' ? undefined : withQuery(`${rulePath(rule)}/why`, { url }));
  return (
    <div className="stack padded">
      <form
        className="row"
        onSubmit={(event) => {
          event.preventDefault();
          onUrl(String(new FormData(event.currentTarget).get('url')).trim());
          remote.reload();
        }}
      >
        <input
          key={url}
          className="grow"
          name="url"
          aria-label="URL"
          placeholder="https://example.com/the-page-that-is-missing"
          defaultValue={url}
          required
          spellCheck={false}
        />
        <button type="submit">Look up</button>
      </form>
      {url === '' ? (
        <Empty title="Where did a page go?">
          Enter its address to see where the rule’s latest run found it, and what became of it.
        </Empty>
      ) : (
        <Loaded remote={remote}>
          {({ encounters, wouldRefuse }) =>
            encounters.length > 0 ? (
              encounters.map((encounter, index) => <Story key={index} {...encounter} />)
            ) : (
              <Empty title="The latest run never met this address">
                It is no start, and the rule took no link to it.{' '}
                {wouldRefuse ? `The scope would refuse it: ${wouldRefuse.reason}.` : 'The scope would let it in.'}
              </Empty>
            )
          }
        </Loaded>
      )}
    </div>
  );
}

function Story({ way, foundBy, decidedBy, fate, note, tries, redirects, readAs, flaws }: Encounter) {
  const place = (at: Encounter['foundBy']) =>
    at && (
      <>
        {' '}
        <code>{at.path}</code>
        {at.line && <span className="quiet"> line {at.line}</span>}
      </>
    );
  const lines = {
    Found:
      way.length === 0 ? (
        <>
          As a start{foundBy && ', by'}
          {place(foundBy)}
        </>
      ) : (
        <>
          On {way.at(-1)}
          {foundBy && ', by'}
          {place(foundBy)}
        </>
      ),
    'The way there': way.length > 1 && (way.length > 7 ? way.toSpliced(3, way.length - 6, '…') : way).join(' → '),
    [fate === 'refused' ? 'Refused by' : 'Admitted by']: place(decidedBy),
    Redirected: redirects.map(({ status, to }) => `${status} to ${to}`).join(', '),
    Fate: (
      <>
        <Status of={fate} /> {note} {tries > 1 && `after ${tries} tries`}
      </>
    ),
    Gave: readAs
      .map(
        ({ type, records, rows, links }) =>
          `as ${type}: ${counted(records + rows, 'record')}, ${counted(links, 'link')}`,
      )
      .join('; '),
    Flaws: [...new Set(flaws.map(({ field, message }) => `${field}: ${message}`))].slice(0, 10).join('\n'),
  };
  return (
    <dl className="record">
      {Object.entries(lines).map(
        ([term, text]) =>
          text && (
            <div key={term}>
              <dt>{term}</dt>
              <dd>{text}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
