import { useState } from 'react';
import { IconButton } from '../parts/icon';

interface Props {
  name: string;
  colour: string;
  onRename(to: string): void;
  onRemove(): void;
  onFocus(isFocused: boolean): void;
}

export function FieldHeading({ name, colour, onRename, onRemove, onFocus }: Props) {
  const [typed, setTyped] = useState<string>();
  return (
    <span className="field-heading">
      <span className="swatch" style={{ background: colour }} />
      <input
        aria-label={`Name of the field ${name}`}
        title="Rename"
        spellCheck={false}
        value={typed ?? name}
        size={Math.max(4, (typed ?? name).length)}
        onChange={({ target }) => setTyped(target.value)}
        onFocus={() => onFocus(true)}
        onBlur={() => {
          if (typed?.trim() && typed.trim() !== name) onRename(typed);
          setTyped(undefined);
          onFocus(false);
        }}
        onKeyDown={({ key, currentTarget, nativeEvent }) => {
          if (key === 'Enter' && !nativeEvent.isComposing) currentTarget.blur();
          if (key === 'Escape') setTyped(undefined);
        }}
      />
      <IconButton icon="close" label={`Remove the field ${name}`} onClick={onRemove} />
    </span>
  );
}
