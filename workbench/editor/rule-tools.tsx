import { useState } from 'react';
import { api, rulePath } from '../api';
import { Dialog } from '../parts/dialog';
import { Icon } from '../parts/icon';
import type { Action, Outline } from '../types';

interface Props {
  name: string;
  outline: Outline | undefined;
  /** Rejects if the edit is refused. */
  onEdit(action: Action): Promise<void>;
  onSecrets(): void;
}

/** The edits that need a form. */
export function RuleTools({ name, outline, onEdit, onSecrets }: Props) {
  const [open, setOpen] = useState<'curl' | 'secrets' | 'categories'>();
  const close = () => setOpen(undefined);
  const secrets = Object.entries(outline?.secrets ?? {});
  const giveSecrets = async (typed: Record<string, string>) => {
    const values = Object.fromEntries(Object.entries(typed).filter(([, value]) => value !== ''));
    await api('PUT', `${rulePath(name)}/secrets`, { values });
    onSecrets();
  };
  return (
    <>
      {outline?.isProfile && (
        <button type="button" className="plain clip" onClick={() => setOpen('categories')}>
          Categories: {outline.categories.join(', ')}
        </button>
      )}
      {secrets.length > 0 && (
        <button type="button" className="plain" onClick={() => setOpen('secrets')}>
          <Icon name="key" />
          Secrets{secrets.some(([, isSet]) => !isSet) && <span className="badge warn">needed</span>}
        </button>
      )}
      <button type="button" className="plain" onClick={() => setOpen('curl')}>
        Paste cURL
      </button>

      {open === 'curl' && (
        <Dialog
          isWide
          title="Make the start from a cURL line"
          action="Use it"
          onClose={close}
          onSubmit={({ input = '', query }) => onEdit({ kind: 'start', input, query })}
        >
          <p className="quiet">
            In your browser’s developer tools, choose “Copy as cURL” on a request. Cookies, tokens and passwords become
            secrets. A comment names any value that looks like one and stays in the rule.
          </p>
          <textarea
            name="input"
            rows={8}
            aria-label="cURL line"
            placeholder="curl 'https://example.com/api/items' -H 'accept: application/json'"
            required
            spellCheck={false}
          />
          {outline?.isProfile && (
            <label>
              The words that it searches for
              <input name="query" defaultValue={outline.sample} required />
            </label>
          )}
        </Dialog>
      )}
      {open === 'secrets' && (
        <Dialog title="Secrets" action="Use them" onClose={close} onSubmit={giveSecrets}>
          <p className="quiet">
            The server keeps them in memory, and never shows them. To outlast a restart, set{' '}
            <code>WINDROW_VAR_NAME</code> in its environment.
          </p>
          {secrets.map(([secret, isSet]) => (
            <label key={secret}>
              {secret}
              <input name={secret} type="password" autoComplete="off" placeholder={isSet ? 'Has a value' : ''} />
            </label>
          ))}
        </Dialog>
      )}
      {open === 'categories' && (
        <Dialog
          title="Categories"
          action="Set them"
          onClose={close}
          onSubmit={({ list = '' }) =>
            onEdit({ kind: 'set', path: ['search', 'categories'], value: list.match(/[^\s,，、]+/g) ?? undefined })
          }
        >
          <label>
            A search in any of these asks this engine
            <input name="list" defaultValue={outline?.categories.join(', ')} />
          </label>
        </Dialog>
      )}
    </>
  );
}
