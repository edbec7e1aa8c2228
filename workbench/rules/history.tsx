import { useState } from 'react';
import { api, rulePath } from '../api';
import { moment } from '../format';
import { Loaded, Problem } from '../parts/states';
import { Tabs } from '../parts/tabs';
import { useRemote, useTask } from '../remote';
import type { RuleDetails, RuleVersion } from '../types';
import { Diff } from './diff';
import type { EditedRule } from './use-rule';

export default function History({ name, rule }: { name: string; rule: EditedRule }) {
  const remote = useRemote<{ versions: RuleVersion[] }>(`${rulePath(name)}/versions`, () => 2_000);
  return (
    <div className="scroll">
      <div className="sheet">
        <Loaded remote={remote}>
          {({ versions }) => <Versions name={name} rule={rule} versions={versions} onRestored={remote.reload} />}
        </Loaded>
      </div>
    </div>
  );
}

function Versions({
  name,
  rule,
  versions,
  onRestored,
}: {
  name: string;
  rule: EditedRule;
  versions: RuleVersion[];
  onRestored(): void;
}) {
  const numbers = versions.map(({ version }) => version);
  const [latest] = numbers;
  const [picked, setPicked] = useState<number>();
  const [against, setAgainst] = useState('before');
  const chosen = picked ?? latest;
  const other = against === 'latest' ? latest : numbers[numbers.indexOf(chosen as number) + 1];
  const pathOf = (version: number | undefined) =>
    version === undefined ? undefined : `${rulePath(name)}/versions/${version}`;
  const [shown, compared] = [useRemote<RuleVersion>(pathOf(chosen)), useRemote<RuleVersion>(pathOf(other))];
  const task = useTask();
  const restore = async () => {
    const restored = await api<RuleDetails>('PUT', rulePath(name), { text: shown.data?.text, version: latest });
    // An unsaved edit stays, and is then one of a stale version.
    if (!rule.isChanged) rule.adopt(restored);
    setPicked(undefined);
    onRestored();
  };
  return (
    <div className="history">
      <ol className="card" aria-label="Versions">
        {versions.map(({ version, savedAt, origin }) => (
          <li key={version}>
            <button
              type="button"
              className="plain"
              aria-pressed={version === chosen}
              onClick={() => setPicked(version)}
            >
              <strong>
                Version {version} {version === latest && <span className="tag">current</span>}
              </strong>
              <span className="quiet">
                {moment(savedAt)}
                {origin === 'file' && ' · in the file'}
              </span>
            </button>
          </li>
        ))}
      </ol>
      <section className="card stack">
        <div className="row">
          <h2 className="grow">Version {chosen}</h2>
          <Tabs
            look="segments"
            label="Compare"
            current={against}
            onChange={setAgainst}
            tabs={[
              ['before', 'What it changed'],
              ['latest', 'Against the current one'],
            ]}
          />
          <button
            type="button"
            className="primary"
            disabled={chosen === latest || shown.isStale}
            onClick={() => task.run(restore)}
          >
            Restore
          </button>
        </div>
        <Problem error={task.error ?? compared.error} />
        <Loaded remote={shown}>
          {({ text }) => <Diff from={(other === undefined ? text : compared.data?.text) ?? ''} to={text ?? ''} />}
        </Loaded>
      </section>
    </div>
  );
}
