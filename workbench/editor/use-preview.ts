import { useEffect, useRef, useState } from 'react';
import { type ApiError, api } from '../api';
import type { Preview } from '../types';

export interface Asked {
  name: string;
  text: string;
  page: string | undefined;
  as: string | undefined;
  /** Changes when something that the server keeps has, such as a secret. */
  round: number;
}

/** While the rule is bad, `outline` and `extraction` are those of the last good text. */
export type Previewed = Preview & { asked?: Asked; error?: ApiError };

/** Asks at once, and never has two requests out: what is typed meanwhile goes in the next. */
export function usePreview({ name, text, page, as, round }: Asked): Previewed {
  const [state, setState] = useState<Previewed>({ problems: [] });
  const queue = useRef<{ next?: Asked | undefined; isBusy?: boolean }>({});
  useEffect(() => {
    const pending = queue.current;
    pending.next = { name, text, page, as, round };
    if (pending.isBusy) return;
    pending.isBusy = true;
    void (async () => {
      for (let asked = pending.next; asked !== undefined; asked = pending.next) {
        pending.next = undefined;
        const reply = await api<Preview>('POST', '/preview', { ...asked, round: undefined }).catch(
          (error: ApiError) => ({ problems: [], error }),
        );
        setState(({ outline, extraction, asked: before }) => ({
          ...(outline && { outline }),
          ...(extraction && !('outline' in reply) && before?.page === asked.page && { extraction }),
          ...reply,
          asked,
        }));
      }
      pending.isBusy = false;
    })();
  }, [name, text, page, as, round]);
  return state.asked?.page === page || !state.extraction ? state : { ...state, extraction: undefined };
}
