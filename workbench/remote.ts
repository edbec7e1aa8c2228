import { useCallback, useEffect, useRef, useState } from 'react';
import { type ApiError, api } from './api';

export interface Remote<Data> {
  /** While a new path loads, that of the one before. */
  data: Data | undefined;
  error: ApiError | undefined;
  isStale: boolean;
  reload(): void;
}

const RETRY_MS = 2_000;

/** `againIn` says how soon to ask again, if at all. */
export function useRemote<Data>(path: string | undefined, againIn?: (data: Data) => number | undefined): Remote<Data> {
  const [state, setState] = useState<{ path?: string; data?: Data | undefined; error?: ApiError }>({});
  const [round, setRound] = useState(0);
  const pace = useRef(againIn);
  pace.current = againIn;
  useEffect(() => {
    if (path === undefined) return undefined;
    const ended = new AbortController();
    let timer: ReturnType<typeof setTimeout>;
    const load = async () => {
      let waitMs: number | undefined;
      try {
        const data = await api<Data>('GET', path, undefined, ended.signal);
        if (!ended.signal.aborted) setState({ path, data });
        waitMs = pace.current?.(data);
      } catch (caught) {
        const error = caught as ApiError;
        if (!ended.signal.aborted) setState((old) => ({ path, error, data: old.path === path ? old.data : undefined }));
        if (error.status === 0 || error.status >= 429) waitMs = RETRY_MS;
      }
      if (waitMs !== undefined && !ended.signal.aborted) timer = setTimeout(load, waitMs);
    };
    void load();
    return () => {
      ended.abort();
      clearTimeout(timer);
    };
  }, [path, round]);
  const reload = useCallback(() => setRound((count) => count + 1), []);
  return { data: state.data, error: state.error, isStale: state.path !== path, reload };
}

/** Something that a button does. One is done at a time, and its failure is kept for showing. */
export function useTask() {
  const [state, setState] = useState<{ isBusy: boolean; error?: ApiError }>({ isBusy: false });
  const isTaken = useRef(false);
  const run = async (work: () => Promise<unknown>) => {
    if (isTaken.current) return;
    isTaken.current = true;
    setState({ isBusy: true });
    const failure = await work().then(
      () => ({}),
      (error: ApiError) => ({ error }),
    );
    isTaken.current = false;
    setState({ isBusy: false, ...failure });
  };
  return { ...state, run, clear: () => setState({ isBusy: false }) };
}
