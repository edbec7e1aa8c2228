import { useSyncExternalStore } from 'react';

function onHashChange(listener: () => void) {
  addEventListener('hashchange', listener);
  return () => removeEventListener('hashchange', listener);
}

export function useRoute(): { parts: string[]; query: URLSearchParams } {
  const [path = '', query] = useSyncExternalStore(onHashChange, () => location.hash)
    .slice(1)
    .split('?');
  // Unlike decodeURIComponent, this does not throw on a mistyped address.
  const decoded = (part: string) => new URLSearchParams(`part=${part}`).get('part') ?? '';
  return { parts: path.split('/').filter(Boolean).map(decoded), query: new URLSearchParams(query) };
}

export function go(path: string): void {
  location.hash = path;
}
