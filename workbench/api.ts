import type { RuleDetails } from './types';

const TOKEN = 'windrow token';

export class ApiError extends Error {
  /** `status` is 0 if the server did not answer. */
  constructor(
    readonly status: number,
    message: string,
    readonly current?: RuleDetails,
  ) {
    super(message);
  }
}

/** It is no cookie: the browser would send one to every other program on this host. */
export function keepToken(token: string): void {
  localStorage.setItem(TOKEN, token);
}

/** Tells of a token that was refused. */
export const locks = new EventTarget();

export async function request(method: string, path: string, body?: object, signal?: AbortSignal): Promise<Response> {
  const response = await fetch(`/api${path}`, {
    method,
    headers: {
      authorization: `Bearer ${encodeURI(localStorage.getItem(TOKEN) ?? '')}`,
      'content-type': 'application/json',
    },
    body: body ? JSON.stringify(body) : null,
    signal: signal ?? null,
  }).catch(() => {
    throw new ApiError(0, 'The server does not answer. Is "windrow serve" still running?');
  });
  if (response.ok) return response;
  if (response.status === 401) locks.dispatchEvent(new Event('locked'));
  const { error = response.statusText, current } = await response.json().catch(() => ({}));
  throw new ApiError(response.status, error, current);
}

export async function api<Reply>(...parts: Parameters<typeof request>): Promise<Reply> {
  return (await request(...parts)).json();
}

/** Leaves out what is empty. */
export function withQuery(path: string, values: Record<string, string | number | undefined>): string {
  const given = Object.entries(values).flatMap(([name, value]) =>
    value === undefined || value === '' ? [] : [[name, String(value)]],
  );
  return given.length === 0 ? path : `${path}?${new URLSearchParams(given)}`;
}

/** Both in the API and in the workbench. */
export const rulePath = (name: string) => `/rules/${encodeURIComponent(name)}`;

export function saveAs(blob: Blob, name: string): void {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
