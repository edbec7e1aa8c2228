// Edits that have not been saved. They outlast a reload, a refusal and a lost connection.
import { api, rulePath } from '../api';
import { go } from '../route';
import type { RuleDetails } from '../types';

export interface Draft {
  text: string;
  /** The one that it began from; 0 for a new rule. */
  version: number;
}

const PREFIX = 'windrow draft ';

/** Each tab keeps its own. The one that was last typed in any is also kept for new tabs. */
export function draftOf(name: string): Draft | undefined {
  const key = PREFIX + name;
  return JSON.parse(sessionStorage.getItem(key) ?? localStorage.getItem(key) ?? 'null') ?? undefined;
}

export const draftNames = () =>
  Object.keys(localStorage).flatMap((key) => (key.startsWith(PREFIX) ? key.slice(PREFIX.length) : []));

export function keepDraft(name: string, draft: Draft | undefined): void {
  const key = PREFIX + name;
  if (draft) for (const storage of [sessionStorage, localStorage]) storage.setItem(key, JSON.stringify(draft));
  else {
    if (localStorage.getItem(key) === sessionStorage.getItem(key)) localStorage.removeItem(key);
    sessionStorage.removeItem(key);
  }
}

/** Opens a new rule in the editor, under a free name like `wanted`. */
export async function beginRule(wanted: string, textFor: (name: string) => Promise<{ text: string }>): Promise<void> {
  const { rules } = await api<{ rules: RuleDetails[] }>('GET', '/rules');
  const taken = [...rules.map(({ name }) => name), ...draftNames()].map((name) => name.toLowerCase());
  const base =
    wanted
      .replace(/[^\p{L}\p{N}_]+/gu, '-')
      .slice(0, 40)
      .replace(/^-|-$/g, '') || 'rule';
  let name = base;
  for (let number = 2; taken.includes(name.toLowerCase()); number++) name = `${base}-${number}`;
  keepDraft(name, { text: (await textFor(name)).text, version: 0 });
  go(rulePath(name));
}

/** `input` is a URL or a cURL line. With the `query` that it searches for, the rule is an engine's profile. */
export function beginAt(input: string, query?: string): Promise<void> {
  const host = (/https?:\/\/(?:[^/@\s]*@)?([^/:\s'"^]+)/i.exec(input) ?? /^\s*([^/:\s]+)/.exec(input))?.[1] ?? '';
  const wanted = /^[\d.[\]]*$/.test(host) ? (query ? 'engine' : 'site') : host.replace(/^www\.|\.[a-z]+$/gi, '');
  return beginRule(wanted, (name) => api('POST', '/edit', { name, text: '', action: { kind: 'start', input, query } }));
}
