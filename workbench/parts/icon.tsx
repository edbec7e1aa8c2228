const PATHS = {
  pointer: 'M3.5 2.5l9 4.5-4 1.5-1.5 4z',
  through: 'M6.5 3.5h-3v9h9v-3M9 3h4v4M13 3L7.5 8.5',
  next: 'M4 4l4 4-4 4M8.5 4l4 4-4 4',
  spark: 'M8 2l1.5 4.5L14 8l-4.5 1.5L8 14 6.5 9.5 2 8l4.5-1.5z',
  reload: 'M13 8a5 5 0 1 1-1.5-3.6M12.5 2v3h-3',
  play: 'M4.5 3l8 5-8 5z',
  pause: 'M5.5 3.5v9M10.5 3.5v9',
  stop: 'M4 4h8v8H4z',
  close: 'M4 4l8 8M12 4l-8 8',
  download: 'M8 2.5v8M4.5 7.5L8 11l3.5-3.5M3 13.5h10',
  upload: 'M8 11V3M4.5 6L8 2.5 11.5 6M3 13.5h10',
  key: 'M7.5 8.5L13 3M11 5l2 2M8 10.5a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0z',
  theme: 'M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11v11M8 5l4-.5M8 8h5.5M8 11l4 .5',
  trash: 'M3 4.5h10M6.5 4.5v-2h3v2M4.5 4.5l.5 9h6l.5-9',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg className="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function IconButton({ icon, label, onClick }: { icon: IconName; label: string; onClick(): void }) {
  return (
    <button type="button" className="plain square" aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}
