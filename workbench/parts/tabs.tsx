import type { KeyboardEvent, ReactNode } from 'react';

interface Props<Key> {
  label: string;
  tabs: [key: Key, content: ReactNode][];
  current: Key;
  onChange(key: Key): void;
  look?: 'tabs' | 'segments';
}

/** One stop for Tab; the arrows move within it. */
export function Tabs<Key>({ label, tabs, current, onChange, look = 'tabs' }: Props<Key>) {
  const at = Math.max(
    0,
    tabs.findIndex(([key]) => key === current),
  );
  const onKeyDown = ({ key, currentTarget }: KeyboardEvent<HTMLElement>) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (step === undefined) return;
    const tab = currentTarget.children[(at + step + tabs.length) % tabs.length] as HTMLElement;
    tab.focus();
    tab.click();
  };
  return (
    <div className={look} role="tablist" aria-label={label} onKeyDown={onKeyDown}>
      {tabs.map(([key, content], index) => (
        <button
          key={String(key)}
          type="button"
          role="tab"
          aria-selected={index === at}
          tabIndex={index === at ? 0 : -1}
          onClick={() => onChange(key)}
        >
          {content}
        </button>
      ))}
    </div>
  );
}
