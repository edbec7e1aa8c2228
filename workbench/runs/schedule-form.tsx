import { useState } from 'react';
import { api, rulePath } from '../api';
import { moment } from '../format';
import { Loaded, Problem } from '../parts/states';
import { useRemote, useTask } from '../remote';
import type { RuleDetails } from '../types';

const PRESETS = {
  Hourly: '0 * * * *',
  'Every night': '0 3 * * *',
  'Weekday mornings': '0 8 * * 1-5',
  Weekly: '0 3 * * 1',
};

export function ScheduleForm({ name }: { name: string }) {
  const remote = useRemote<RuleDetails>(rulePath(name), () => 2_000);
  return (
    <Loaded remote={remote}>
      {({ schedule }) => <Form name={name} schedule={schedule} onChanged={remote.reload} />}
    </Loaded>
  );
}

function Form({ name, schedule, onChanged }: { name: string; schedule: RuleDetails['schedule']; onChanged(): void }) {
  const [cron, setCron] = useState(schedule?.cron ?? '');
  const [zone, setZone] = useState(schedule?.zone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone);
  const task = useTask();
  const send = (method: string, body?: object) =>
    task.run(() => api(method, `${rulePath(name)}/schedule`, body).then(onChanged));
  return (
    <form
      className="card stack"
      onSubmit={(event) => {
        event.preventDefault();
        void send('PUT', { cron, zone });
      }}
    >
      <div className="row">
        <h2 className="grow">Schedule</h2>
        <span className={schedule ? 'status good' : 'status'} role="status">
          {schedule?.nextAt ? `next run: ${moment(schedule.nextAt)}` : 'off'}
        </span>
      </div>
      <div className="row bottom wrap">
        <label>
          Cron pattern
          <input
            className="mono"
            placeholder="0 3 * * *"
            required
            value={cron}
            onChange={({ target }) => setCron(target.value)}
          />
        </label>
        <label>
          Time zone
          <input list="zones" required value={zone} onChange={({ target }) => setZone(target.value)} />
        </label>
        <datalist id="zones">
          {Intl.supportedValuesOf('timeZone').map((one) => (
            <option key={one} value={one} />
          ))}
        </datalist>
        <button type="submit" className="primary">
          Set schedule
        </button>
        {schedule && (
          <button type="button" onClick={() => send('DELETE')}>
            Turn off
          </button>
        )}
        <span className="grow" />
        {Object.entries(PRESETS).map(([label, pattern]) => (
          <button
            key={label}
            type="button"
            className="chip"
            aria-pressed={cron === pattern}
            onClick={() => setCron(pattern)}
          >
            {label}
          </button>
        ))}
      </div>
      {schedule?.skipped && (
        <div className="notice warn">
          Skipped at {moment(schedule.skipped.at)}: {schedule.skipped.reason}.
        </div>
      )}
      <Problem error={task.error} />
    </form>
  );
}
