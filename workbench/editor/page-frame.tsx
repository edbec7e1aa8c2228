import { useEffect, useRef, useState } from 'react';
import { Loading } from '../parts/states';
import type { Paint, PickerEvent } from '../picker/messages';

export function PageFrame({ id, paint, onEvent }: { id: string; paint: Paint; onEvent(event: PickerEvent): void }) {
  const frame = useRef<HTMLIFrameElement>(null);
  const [isReady, setReady] = useState(false);
  useEffect(() => {
    const onMessage = ({ source, data }: MessageEvent<PickerEvent>) => {
      if (source !== frame.current?.contentWindow) return;
      if (data.kind !== 'ready') return onEvent(data);
      setReady(true);
      // What had the focus has gone with the screen or the page before.
      if (document.activeElement === document.body) frame.current?.focus();
    };
    addEventListener('message', onMessage);
    return () => removeEventListener('message', onMessage);
  }, [onEvent]);
  useEffect(() => {
    // The frame's origin has no name to give.
    if (isReady) frame.current?.contentWindow?.postMessage(paint, '*');
  }, [isReady, paint]);
  return (
    <>
      <iframe
        ref={frame}
        title="The fetched page. Arrow keys move, Enter picks."
        src={`/view/${id}/`}
        sandbox="allow-scripts"
        aria-busy={!isReady}
      />
      {!isReady && <Loading what="Laying out the page" />}
    </>
  );
}
