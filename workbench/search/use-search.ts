import { useEffect, useState } from 'react';
import { request } from '../api';
import type { SearchAnswer } from '../types';

export interface Searching {
  /** What is known so far. */
  answer?: SearchAnswer;
  error?: Error;
  isDone: boolean;
}

export function useSearch(path: string | undefined, round: number): Searching {
  const [state, setState] = useState<Searching>({ isDone: false });
  useEffect(() => {
    setState({ isDone: false });
    if (path === undefined) return undefined;
    const ended = new AbortController();
    const update = (change: Partial<Searching>) => ended.signal.aborted || setState((old) => ({ ...old, ...change }));
    const read = async () => {
      const { body } = await request('GET', path, undefined, ended.signal);
      const reader = (body as NonNullable<typeof body>).pipeThrough(new TextDecoderStream()).getReader();
      let rest = '';
      for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
        const lines = (rest + piece.value).split('\n');
        rest = lines.pop() as string;
        for (const line of lines) update({ answer: JSON.parse(line) });
      }
    };
    read().then(
      () => update({ isDone: true }),
      (error) => update({ isDone: true, error }),
    );
    return () => ended.abort();
  }, [path, round]);
  return state;
}
