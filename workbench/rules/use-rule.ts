import { useEffect, useState } from 'react';
import { type ApiError, api, rulePath } from '../api';
import { useRemote } from '../remote';
import type { RuleDetails } from '../types';
import { type Draft, draftOf, keepDraft } from './drafts';

/** A rule as it is saved, and as it is being edited. `saved` is undefined for a new one. */
export function useRule(name: string, first: RuleDetails | undefined) {
  const [saved, setSaved] = useState(first);
  const [draft, setDraft] = useState<Draft>(() => {
    const kept = draftOf(name);
    // From now on it is this tab's to drop.
    if (kept) keepDraft(name, kept);
    return first && (!kept || kept.text === first.text)
      ? first
      : { text: kept?.text ?? '', version: first ? (kept?.version ?? 0) : 0 };
  });
  /** What someone else has saved since the draft began. */
  const [conflict, setConflict] = useState<RuleDetails>();
  const isChanged = draft.text !== saved?.text;
  useEffect(
    () => keepDraft(name, isChanged ? { text: draft.text, version: draft.version } : undefined),
    [name, draft, isChanged],
  );

  const adopt = (rule: RuleDetails) => {
    setSaved(rule);
    setDraft(rule);
    setConflict(undefined);
  };

  const { data: latest } = useRemote<RuleDetails>(saved && rulePath(name), () => 3_000);
  if (latest && saved && latest.version > saved.version) {
    setSaved(latest);
    if (!isChanged) setDraft(latest);
  }

  /** Gives false if it was refused as stale. */
  const save = async ({ version = draft.version, as = name } = {}): Promise<boolean> => {
    const { text } = draft;
    try {
      const rule = await (version === 0
        ? api<RuleDetails>('POST', '/rules', { name: as, text, draft: name })
        : api<RuleDetails>('PUT', rulePath(name), { text, version }));
      if (as !== name) keepDraft(name, undefined);
      else {
        setSaved(rule);
        // Typing may have gone on meanwhile.
        setDraft((now) => (now.text === text ? rule : { text: now.text, version: rule.version }));
      }
      return true;
    } catch (caught) {
      const { status, current } = caught as ApiError;
      if (status === 409 && current === undefined) {
        setSaved(undefined);
        setDraft((now) => ({ text: now.text, version: 0 }));
      }
      if (current?.name !== name) throw caught;
      setSaved(current);
      setConflict(current);
      return false;
    }
  };

  const setText = (text: string) => setDraft(({ version }) => ({ text, version }));
  return {
    saved,
    text: draft.text,
    isChanged,
    conflict,
    setText,
    save,
    adopt,
    dismissConflict: () => setConflict(undefined),
  };
}

export type EditedRule = ReturnType<typeof useRule>;
