import type { ReactNode } from 'react';
import { sentence } from '../format';
import type { Remote } from '../remote';

export function Empty({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <strong>{title}</strong>
      {children && <div>{children}</div>}
    </div>
  );
}

export function Loading({ what = 'Loading' }: { what?: string }) {
  return (
    <div className="empty loading" role="status">
      <span className="spinner" />
      {what}…
    </div>
  );
}

export function Problem({ error, children }: { error: Error | undefined; children?: ReactNode }) {
  return (
    error && (
      <div className="notice bad" role="alert">
        <span className="grow">{sentence(error.message)}</span>
        {children}
      </div>
    )
  );
}

/** What has been loaded stays in sight when a later request fails. */
export function Loaded<Data>({ remote, children }: { remote: Remote<Data>; children(data: Data): ReactNode }) {
  const { data, error } = remote;
  return (
    <>
      <Problem error={error} />
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}

const TONES: Record<string, string> = {
  ...{ running: 'live', asking: 'live', finished: 'good', ok: 'good', read: 'good' },
  ...{ paused: 'warn', draining: 'warn', interrupted: 'warn', unmet: 'warn', 'timed out': 'warn', refused: 'warn' },
  ...{ failed: 'bad', blocked: 'bad', 'layout not recognised': 'bad' },
};

export function Status({ of }: { of: string }) {
  return <span className={`status ${TONES[of] ?? ''}`}>{of === 'unmet' ? 'not as expected' : of}</span>;
}

/** Text from a page is a link only if it is a web address. */
export function Outlink({ url, children = url }: { url: string; children?: ReactNode }) {
  return /^https?:\/\/\S+$/i.test(url) ? (
    <a href={url} target="_blank" rel="noreferrer">
      {children}
    </a>
  ) : (
    children
  );
}
