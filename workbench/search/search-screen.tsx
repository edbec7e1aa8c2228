import { useState } from 'react';
import { request, withQuery } from '../api';
import { counted } from '../format';
import { Downloads } from '../parts/downloads';
import { Icon } from '../parts/icon';
import { Empty, Loaded, Loading, Outlink, Problem, Status } from '../parts/states';
import { useRemote } from '../remote';
import { go } from '../route';
import type { Engine } from '../types';
import { useSearch } from './use-search';

export function SearchScreen({ query }: { query: URLSearchParams }) {
  const remote = useRemote<{ engines: Engine[] }>('/engines');
  return (
    <div className="sheet">
      <Loaded remote={remote}>
        {({ engines }) =>
          engines.length > 0 ? (
            <Search engines={engines} query={query} />
          ) : (
            <div className="card">
              <Empty title="There is no engine yet">
                <a href="#/engines">Add one</a>
              </Empty>
            </div>
          )
        }
      </Loaded>
    </div>
  );
}

function Search({ engines, query }: { engines: Engine[]; query: URLSearchParams }) {
  const categories = [...new Set(engines.flatMap((one) => one.categories))].sort(
    (a, b) => Number(b === 'general') - Number(a === 'general') || a.localeCompare(b),
  );
  const [q = '', engine, pages] = ['q', 'engine', 'pages'].map((name) => query.get(name) ?? undefined);
  const category = engine === undefined ? (query.get('category') ?? categories[0]) : undefined;
  const asked = engines.filter((one) => one.name === engine || one.categories.includes(category as string));
  const [round, setRound] = useState(0);
  const { answer, error, isDone } = useSearch(
    q === '' ? undefined : withQuery('/search', { q, engine, category, pages, stream: 1 }),
    round,
  );
  const change = (values: Record<string, string | undefined>) =>
    go(withQuery('/search', { q, engine, category, pages, ...values }));

  return (
    <>
      <form
        className="card hero stack"
        onSubmit={(event) => {
          event.preventDefault();
          const typed = String(new FormData(event.currentTarget).get('q')).trim();
          if (typed === q) setRound(round + 1);
          else change({ q: typed });
        }}
      >
        <div className="row">
          <input
            key={q}
            className="grow"
            type="search"
            name="q"
            aria-label="Query"
            placeholder="Search several engines at once"
            defaultValue={q}
            required
          />
          <select
            aria-label="Pages from each engine"
            value={pages ?? 1}
            onChange={({ target }) => change({ pages: target.value })}
          >
            {[1, 2, 3, 5, 10].map((number) => (
              <option key={number} value={number}>
                {counted(number, 'page')}
              </option>
            ))}
          </select>
          <button type="submit" className="primary">
            Search
          </button>
        </div>
        <div className="row wrap">
          {engine && (
            <button type="button" className="chip" aria-pressed="true" onClick={() => change({ engine: undefined })}>
              only {engine}
              <Icon name="close" />
            </button>
          )}
          {categories.map((name) => (
            <button
              key={name}
              type="button"
              className="chip"
              aria-pressed={name === category}
              onClick={() => change({ category: name, engine: undefined })}
            >
              {name}
            </button>
          ))}
        </div>
      </form>
      <Problem error={error} />
      <div className="search">
        <section className="card" aria-label="Results" aria-busy={q !== '' && !isDone}>
          {q === '' && (
            <Empty title="Ask them all at once">
              Results are merged by address, and ranked by how the engines agree.
            </Empty>
          )}
          {q !== '' &&
            !answer?.results.length &&
            (isDone ? (
              <Empty title="No results">Each engine’s status says why.</Empty>
            ) : (
              <Loading what="Asking the engines" />
            ))}
          <ol className="hits">
            {answer?.results.map(({ url, title, snippet, ranks }) => (
              <li key={url}>
                <h2>
                  <Outlink url={url}>{title ?? url}</Outlink>
                </h2>
                <div className="quiet clip">{url}</div>
                {snippet && <p>{snippet}</p>}
                <div className="row wrap">
                  {Object.entries(ranks).map(([name, rank]) => (
                    <span key={name} className="tag">
                      {name} #{rank}
                    </span>
                  ))}
                </div>
              </li>
            ))}
          </ol>
        </section>
        <aside className="card stack" aria-label="Engines">
          <h2>Engines</h2>
          {asked.map(({ name }) => {
            const report = answer?.engines.find((one) => one.name === name);
            return (
              <div key={name}>
                <div className="row">
                  <span className="grow clip">{name}</span>
                  {report ? <Status of={report.status} /> : q !== '' && !isDone && <Status of="asking" />}
                </div>
                {report && (
                  <div className="quiet small">
                    {report.message ?? `${counted(report.results, 'result')} in ${report.elapsedMs} ms`}
                  </div>
                )}
              </div>
            );
          })}
          <div className="row wrap">
            <Downloads
              name="results"
              isEmpty={!isDone || !answer?.results.length}
              fetchAs={(format) => request('POST', '/search/export', { ...answer, engines: undefined, format })}
            />
          </div>
        </aside>
      </div>
    </>
  );
}
