import { type ReactNode, useMemo, useState } from 'react';
import { counted } from '../format';
import { Icon, IconButton } from '../parts/icon';
import { Empty, Loading, Problem } from '../parts/states';
import { Tabs } from '../parts/tabs';
import type { PickerEvent } from '../picker/messages';
import type { Action, FieldChoices, Marks, Outline } from '../types';
import { PageFrame } from './page-frame';
import { pathOfType, placesOf, type Spot } from './spot';
import type { Shown, Wanted } from './use-pages';

interface Props {
  shown: Shown | undefined;
  as: string | undefined;
  outline: Outline | undefined;
  marks: Marks[] | undefined;
  spot: Spot | undefined;
  /** What the last action came to. */
  message: ReactNode;
  onType(as: string | undefined): void;
  onOpen(url: Wanted): void;
  onAction(action: Action): void;
  onKey(command: 'undo' | 'save'): void;
}

type Tool = 'field' | 'link' | 'next';

const READINGS: Record<string, FieldChoices> = {
  'its text': {},
  'its link': { read: 'link' },
  'its image': { read: 'image' },
  'its HTML': { read: 'html' },
  'all like it': { all: true },
};

export function PagePane({ shown, as, outline, marks, spot, message, onType, onOpen, onAction, onKey }: Props) {
  const [tool, setTool] = useState<Tool>('field');
  const [reading, setReading] = useState('its text');
  const [hasStyles, setStyles] = useState(true);
  const [aim, setAim] = useState('');
  const types = outline?.types;
  const type = types?.find((one) => one.as === as);
  const paint = useMemo(() => {
    const places = (field: string, of = type, step?: string) => placesOf(marks ?? [], of?.name, field, step);
    return {
      rows: places('rows'),
      fields: (type?.fields ?? []).map((field) => places(field)),
      links: ['next', 'follow', 'merge', 'continue'].flatMap((field) => places(field)),
      focus: spot ? places(spot.field, types?.find((one) => one.as === spot.as) ?? type, spot.step) : [],
      wantsLinks: tool !== 'field',
      hasStyles,
    };
  }, [marks, types, type, spot, tool, hasStyles]);

  const onEvent = (event: PickerEvent) => {
    if (event.kind === 'aim') setAim(event.description);
    else if (event.kind === 'undo' || event.kind === 'save') onKey(event.kind);
    else if (event.kind === 'pick') {
      onAction(
        tool === 'field'
          ? { kind: tool, place: event.place, ...READINGS[reading] }
          : { kind: tool, place: event.place },
      );
      setTool('field');
      setReading('its text');
    }
  };
  const { page, error } = shown ?? {};
  const address = page?.url ?? (typeof shown?.url === 'object' ? shown.url.url : shown?.url) ?? '';
  const tools: [Tool, ReactNode][] = [
    [
      'field',
      <>
        <Icon name="pointer" />
        Field
      </>,
    ],
    [
      'link',
      <>
        <Icon name="through" />
        Go through a link
      </>,
    ],
    [
      'next',
      <>
        <Icon name="next" />
        Next page
      </>,
    ],
  ];
  return (
    <section className="pane page-pane" aria-label="Page">
      <form
        className="pane-bar"
        onSubmit={(event) => {
          event.preventDefault();
          onOpen(String(new FormData(event.currentTarget).get('url')).trim() || undefined);
        }}
      >
        {types && types.length > 1 && (
          <Tabs
            look="segments"
            label="Page types"
            current={as}
            onChange={onType}
            tabs={types.map((one) => [one.as, one.as ?? 'start'])}
          />
        )}
        <input
          key={address}
          className="grow address"
          name="url"
          aria-label="Address of the page"
          placeholder={shown ? 'The rule’s first start' : 'Address of a page'}
          defaultValue={address}
          spellCheck={false}
        />
        <IconButton icon="reload" label="Fetch the page again" onClick={() => onOpen(shown?.url)} />
        <label className="check">
          <input type="checkbox" checked={hasStyles} onChange={() => setStyles(!hasStyles)} />
          Styles
        </label>
        <label className="check" title="Load pages of this type in a browser, for a site whose scripts fill them in">
          <input
            type="checkbox"
            checked={type?.renders ?? false}
            disabled={!type}
            onChange={({ target }) =>
              onAction({ kind: 'set', path: [...pathOfType(as), 'render'], value: target.checked || undefined })
            }
          />
          Render
        </label>
      </form>
      <fieldset className="pane-bar" disabled={!page}>
        <Tabs
          look="segments"
          label="What a click does"
          current={tool}
          onChange={setTool}
          tabs={tools.filter(([key]) => key !== 'link' || !outline?.isProfile)}
        />
        {tool === 'field' && (
          <select
            aria-label="What to take from the element"
            value={reading}
            onChange={({ target }) => setReading(target.value)}
          >
            {Object.keys(READINGS).map((label) => (
              <option key={label}>{label}</option>
            ))}
          </select>
        )}
        <span className="grow" />
        <button type="button" onClick={() => onAction({ kind: 'suggest' })}>
          <Icon name="spark" />
          Suggest
        </button>
      </fieldset>
      {page && as === undefined && outline?.firstStart && page.start !== outline.firstStart && (
        <div className="notice warn">
          <span className="grow clip">The rule starts at another page: {outline.firstStart}</span>
          <button type="button" className="link" onClick={() => onOpen(undefined)}>
            Open that
          </button>
          {outline.startUrls === 1 && !outline.isProfile && (
            <button type="button" className="link" onClick={() => onAction({ kind: 'start', input: page.url })}>
              Start here instead
            </button>
          )}
        </div>
      )}
      <div className="stage">
        {page && <PageFrame key={page.id} id={page.id} paint={paint} onEvent={onEvent} />}
        {error && (
          <div className="empty">
            <strong>The page could not be fetched</strong>
            <Problem error={error} />
            <button type="button" onClick={() => onOpen(shown?.url)}>
              Try again
            </button>
          </div>
        )}
        {shown && !page && !error && <Loading what="Fetching the page" />}
        {!shown && <Empty title="No page is open">Enter the address of a page of this type above.</Empty>}
      </div>
      <div className="pane-foot">
        <div className="row grow" role="status">
          {spot && page ? (
            <span>
              <code>{spot.step ?? spot.field}</code> matches {counted(paint.focus.length, 'element')}
            </span>
          ) : (
            (tool === 'field' && message) ||
            (page && (page.warning ?? hintFor(tool, page.format, type?.fields.length ?? 0, paint.rows.length, as)))
          )}
        </div>
        <code className="aim clip" aria-live="polite">
          {page && aim}
        </code>
      </div>
    </section>
  );
}

function hintFor(tool: Tool, format: string, fields: number, rows: number, as: string | undefined): string {
  if (format !== 'html') return 'This is data, not a web page: press Suggest, or write the selectors.';
  if (tool === 'link') return 'Click a link. The page behind it opens, as a new page type.';
  if (tool === 'next') return 'Click the link that leads to the next page of the list.';
  if (fields === 0) return 'Click a value that you want, or press Suggest.';
  if (rows === 0 && as === undefined) return 'For a list, click the same thing in another row.';
  return '↑ ↓ move, ← widens, Enter picks, Delete hides a banner.';
}
