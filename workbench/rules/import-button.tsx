import { useRef } from 'react';
import { api } from '../api';
import { Icon } from '../parts/icon';
import { beginRule } from './drafts';

/** The server decides the charset, so it gets the bytes. */
async function importFile(file: File): Promise<void> {
  const base64 = btoa(
    Array.from(new Uint8Array(await file.arrayBuffer()), (byte) => String.fromCharCode(byte)).join(''),
  );
  await beginRule(file.name.replace(/\.\w+$/, ''), (name) => api('POST', '/import', { name, base64 }));
}

const MOST_BYTES = 1 << 20;

export function ImportButton({ run }: { run(work: () => Promise<void>): void }) {
  const input = useRef<HTMLInputElement>(null);
  const onChange = () => {
    const chooser = input.current as HTMLInputElement;
    const [file] = chooser.files ?? [];
    if (file)
      run(() =>
        file.size > MOST_BYTES ? Promise.reject(new Error(`${file.name} is larger than 1 MB`)) : importFile(file),
      );
    chooser.value = '';
  };
  return (
    <>
      <button
        type="button"
        title="A rule, or a file of Windbell, HtmlExtractor, snoics-reptile, JaniSearch or Web Scraper"
        onClick={() => input.current?.click()}
      >
        <Icon name="upload" />
        Import a file
      </button>
      <input ref={input} type="file" hidden onChange={onChange} />
    </>
  );
}
