import { type ReactNode, useEffect, useId, useRef } from 'react';
import { useTask } from '../remote';
import { Problem } from './states';

interface Props {
  title: string;
  /** The label of the button that submits. */
  action: string;
  /** The dialog closes unless this rejects. */
  onSubmit(values: Record<string, string>): unknown;
  onClose(): void;
  isWide?: boolean;
  /** The label of the button that only closes it. */
  wayOut?: string;
  isDangerous?: boolean;
  otherButtons?: ReactNode;
  children: ReactNode;
}

export function Dialog({
  title,
  action,
  onSubmit,
  onClose,
  wayOut = 'Cancel',
  isWide,
  isDangerous,
  otherButtons,
  children,
}: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [task, heading] = [useTask(), useId()];
  useEffect(() => dialog.current?.showModal(), []);
  const close = () => dialog.current?.close();
  return (
    <dialog ref={dialog} className={isWide ? 'wide' : ''} aria-labelledby={heading} onClose={onClose}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          const values = Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>;
          void task.run(async () => {
            await onSubmit(values);
            close();
          });
        }}
      >
        <h2 id={heading}>{title}</h2>
        {children}
        <Problem error={task.error} />
        <div className="row end">
          <button type="button" onClick={close}>
            {wayOut}
          </button>
          {otherButtons}
          <button type="submit" className={isDangerous ? 'danger' : 'primary'} aria-busy={task.isBusy}>
            {action}
          </button>
        </div>
      </form>
    </dialog>
  );
}
