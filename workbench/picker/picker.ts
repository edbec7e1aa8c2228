// The only script in the frame that shows a fetched page. It reports where a person points, and paints what it is told.
import { FIELD_COLOURS, type Paint, type PickerEvent } from './messages';

const PLACE = 'data-windrow';
const SMALLEST_ZOOM = 0.55;
const STYLE = `
  [${PLACE}] { cursor: crosshair !important; animation: none !important; scroll-behavior: auto !important }
  [${PLACE}-row] { outline: 1.5px dashed #17795e !important; outline-offset: -1px !important }
  [${PLACE}-link] { outline: 2px dotted #17795e !important; outline-offset: 1px !important }
  ${FIELD_COLOURS.map((colour, index) => `[${PLACE}-field="${index}"] { outline: 1.5px solid ${colour} !important; outline-offset: -1px !important; box-shadow: inset 0 0 0 100vmax ${colour}1f !important }`).join('')}
  [${PLACE}][${PLACE}-focus] { outline: 2.5px solid #f5a700 !important; box-shadow: inset 0 0 0 100vmax #ffc40040 !important }
  [${PLACE}][${PLACE}-aim] { outline: 2.5px solid #17795e !important; outline-offset: 0 !important }
  [${PLACE}][${PLACE}-hidden] { display: none !important }`;

// A page can shadow the members of `document` with named elements, so those that are needed are taken first.
const root = document.documentElement;
const sheet = new CSSStyleSheet();
sheet.replaceSync(STYLE);
document.adoptedStyleSheets = [sheet];

const elements = new Map<number, HTMLElement>();
const painted = new Map<string, HTMLElement[]>();
let aimed: HTMLElement | undefined;
let last: Paint | undefined;

const tell = (event: PickerEvent) => parent.postMessage(event, location.origin);
const placeOf = (element: Element) => Number(element.getAttribute(PLACE));

function mark(kind: string, groups: number[][]): HTMLElement[] {
  const attribute = `${PLACE}-${kind}`;
  for (const element of painted.get(kind) ?? []) element.removeAttribute(attribute);
  const marked = groups.flatMap((places, index) => {
    const found = places.flatMap((place) => elements.get(place) ?? []);
    for (const element of found) element.setAttribute(attribute, String(index % FIELD_COLOURS.length));
    return found;
  });
  painted.set(kind, marked);
  return marked;
}

function paint(wanted: Paint): void {
  const differs = (key: keyof Paint) => JSON.stringify(wanted[key]) !== JSON.stringify(last?.[key]);
  if (differs('rows')) mark('row', [wanted.rows]);
  if (differs('fields')) mark('field', wanted.fields);
  if (differs('links')) mark('link', [wanted.links]);
  if (differs('focus')) {
    const focused = mark('focus', [wanted.focus]);
    if (!focused.some(isInView)) focused[0]?.scrollIntoView({ block: 'center' });
  }
  if (differs('hasStyles')) {
    for (const own of root.querySelectorAll<HTMLStyleElement>('style, link')) own.disabled = !wanted.hasStyles;
    fitWidth();
  }
  last = wanted;
}

function isInView(element: Element): boolean {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** Many sites are laid out for a wider window than the frame. */
function fitWidth(): void {
  root.style.zoom = '1';
  root.style.zoom = String(Math.min(1, Math.max(SMALLEST_ZOOM, root.clientWidth / root.scrollWidth)));
}

function aim(element: HTMLElement | null | undefined): void {
  if ((element ?? undefined) === aimed) return;
  aimed = element ?? undefined;
  mark('aim', [aimed ? [placeOf(aimed)] : []]);
  const name = aimed ? [aimed.localName, ...aimed.classList].slice(0, 3).join('.') : '';
  const text = (aimed?.getAttribute('alt') ?? aimed?.textContent ?? '').slice(0, 400).replace(/\s+/g, ' ').trim();
  tell({ kind: 'aim', description: `${name}  ${text}`.trim().slice(0, 120) });
}

function pickable(target: EventTarget | null): HTMLElement | null {
  return target instanceof Element
    ? Element.prototype.closest.call<Element, [string], HTMLElement | null>(
        target,
        last?.wantsLinks ? `a[href][${PLACE}]` : `body [${PLACE}]`,
      )
    : null;
}

function hasOwnContent(element: HTMLElement): boolean {
  if (last?.wantsLinks) return element.matches('a[href]');
  return (
    element.localName === 'img' ||
    [...element.childNodes].some((child) => child instanceof Text && child.data.trim() !== '')
  );
}

function neighbour(step: 1 | -1): HTMLElement | undefined {
  const all = [...elements.values()];
  const isStop = (element: HTMLElement) => hasOwnContent(element) && element.checkVisibility();
  if (aimed === undefined) return all.find((element) => isStop(element) && isInView(element));
  const at = all.indexOf(aimed);
  return step === 1 ? all.slice(at + 1).find(isStop) : all.slice(0, at).findLast(isStop);
}

function moveTo(element: HTMLElement | null | undefined): void {
  if (!element) return;
  aim(element);
  element.scrollIntoView({ block: 'nearest' });
}

const pick = () => aimed && tell({ kind: 'pick', place: placeOf(aimed) });

const KEYS: Record<string, () => unknown> = {
  ArrowDown: () => moveTo(neighbour(1)),
  ArrowUp: () => moveTo(neighbour(-1)),
  ArrowLeft: () => moveTo(pickable(aimed?.parentElement ?? null)),
  ArrowRight: () => moveTo(pickable(aimed?.firstElementChild ?? null)),
  Enter: pick,
  // A banner that a script would have closed may cover the page.
  Delete: () => aimed?.setAttribute(`${PLACE}-hidden`, ''),
  Backspace: () => KEYS.Delete?.(),
  'Ctrl+z': () => tell({ kind: 'undo' }),
  'Ctrl+s': () => tell({ kind: 'save' }),
};

addEventListener('keydown', (event) => {
  const act = KEYS[(event.ctrlKey || event.metaKey ? 'Ctrl+' : '') + event.key];
  if (act) event.preventDefault();
  act?.();
});
addEventListener(
  'mousemove',
  ({ target, movementX, movementY }) => (movementX || movementY || !aimed) && aim(pickable(target)),
);
addEventListener('mouseout', ({ relatedTarget }) => relatedTarget || aim(undefined));
addEventListener('mousedown', (event) => {
  event.preventDefault();
  focus();
});
addEventListener(
  'click',
  (event) => {
    event.preventDefault();
    aim(pickable(event.target));
    pick();
  },
  true,
);
addEventListener('message', ({ source, data }) => source === parent && paint(data));
addEventListener('resize', fitWidth);
addEventListener('load', fitWidth);
addEventListener('DOMContentLoaded', () => {
  for (const element of root.querySelectorAll<HTMLElement>(`body [${PLACE}]`)) elements.set(placeOf(element), element);
  // The frame is one stop for Tab.
  for (const control of root.querySelectorAll<HTMLElement>(
    'a, area, button, input, select, textarea, summary, iframe, [tabindex]',
  ))
    control.tabIndex = -1;
  root.tabIndex = 0;
  tell({ kind: 'ready' });
});
