import { type KeyboardEvent, type PointerEvent, useState } from 'react';

const [LEAST, MOST, STEP] = [20, 85, 5];

/** Where a divider stands, in percent. It is remembered. */
export function useSplit(name: string, usual: number) {
  const key = `windrow split ${name}`;
  const [at, setAt] = useState(() => Number(localStorage.getItem(key) ?? usual));
  const move = (wanted: number) => {
    const within = Math.min(MOST, Math.max(LEAST, wanted));
    localStorage.setItem(key, String(within));
    setAt(within);
  };
  return { at, move };
}

export function Splitter({
  label,
  isUpright,
  at,
  move,
}: { label: string; isUpright: boolean } & ReturnType<typeof useSplit>) {
  const onPointerMove = ({ currentTarget, pointerId, clientX, clientY }: PointerEvent<HTMLElement>) => {
    if (!currentTarget.hasPointerCapture(pointerId)) return;
    const { x, y, width, height } = (currentTarget.parentElement as HTMLElement).getBoundingClientRect();
    move(100 * (isUpright ? (clientX - x) / width : (clientY - y) / height));
  };
  const onKeyDown = ({ key }: KeyboardEvent) =>
    key.startsWith('Arrow') && move(at + (/Left|Up/.test(key) ? -STEP : STEP));
  return (
    <hr
      className="splitter"
      tabIndex={0}
      aria-label={label}
      aria-orientation={isUpright ? 'vertical' : 'horizontal'}
      aria-valuenow={Math.round(at)}
      onPointerDown={({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId)}
      {...{ onPointerMove, onKeyDown }}
    />
  );
}
