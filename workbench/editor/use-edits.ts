import { useRef, useState } from 'react';
import { api } from '../api';
import type { Action, Outcome } from '../types';

interface Setting {
  name: string;
  text: string;
  page: string | undefined;
  as: string | undefined;
  onEdited(outcome: Outcome & { text: string }, action: Action): void;
}

export interface LastEdit {
  action: Action;
  before: string;
  /** The text that it left. Once that has changed, there is nothing to say of it. */
  text: string;
  outcome?: Outcome;
  error?: Error;
}

/** Has the server change the text. Quick clicks are made in turn, each on what the one before gave. */
export function useEdits(setting: Setting) {
  const [last, setLast] = useState<LastEdit>();
  const latest = useRef(setting);
  latest.current = setting;
  const queue = useRef<Promise<unknown>>(Promise.resolve());

  /** `from` is a text to begin with, in place of the current one. */
  const edit = (action: Action, from?: string): Promise<void> => {
    const { name, page, as } = setting;
    const done = queue.current.then(async () => {
      const { text: found } = latest.current;
      const before = from ?? found;
      try {
        const outcome = await api<Outcome & { text: string }>('POST', '/edit', {
          name,
          text: before,
          page,
          as,
          action,
        });
        if (latest.current.text !== found) throw new Error('The rule was typed in meanwhile, so that was not done.');
        latest.current = { ...latest.current, text: outcome.text };
        setLast({ action, before, text: outcome.text, outcome });
        latest.current.onEdited(outcome, action);
      } catch (error) {
        setLast({ action, before, text: latest.current.text, error: error as Error });
        throw error;
      }
    });
    queue.current = done.catch(() => {});
    return done;
  };
  return { edit, last: last?.text === setting.text ? last : undefined };
}
