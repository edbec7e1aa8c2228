import { useState } from 'react';
import { saveAs } from '../api';
import { useTask } from '../remote';
import { Icon } from './icon';
import { Problem } from './states';

const FORMATS = { csv: 'CSV', xlsx: 'Excel', json: 'JSON', jsonl: 'JSON Lines' };

export function Downloads({
  name,
  isEmpty,
  fetchAs,
}: {
  name: string;
  isEmpty: boolean;
  fetchAs(format: string): Promise<Response>;
}) {
  const task = useTask();
  const [chosen, setChosen] = useState('');
  const download = (format: string) =>
    task.run(async () => {
      setChosen(format);
      saveAs(await (await fetchAs(format)).blob(), `${name}.${format}`);
    });
  return (
    <>
      {Object.entries(FORMATS).map(([format, label]) => (
        <button
          key={format}
          type="button"
          aria-label={`Download ${label}`}
          disabled={isEmpty}
          aria-busy={task.isBusy && chosen === format}
          onClick={() => download(format)}
        >
          <Icon name="download" />
          {label}
        </button>
      ))}
      <Problem error={task.error} />
    </>
  );
}
