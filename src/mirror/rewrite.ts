import { hash } from 'node:crypto';
import { posix } from 'node:path';
import { borrow, giveBack } from '../fetch/body-buffer.js';
import { unpinned } from '../page/source.js';
import { percentEscape, withoutQuery } from '../page/url.js';
import { charsetPatches, hasBom } from './legible.js';
import type { Document, Scan } from './links/document.js';
import { Form, isInString, type Link, type Patch, type Spot, Use } from './links/link.js';

/** What was changed in a file: for each place, where it now begins, how long it is, and its bytes as served. */
export type Edits = [start: number, length: number, served: string][];

export interface Rewritten {
  bytes: Buffer;
  edits: Edits;
  /** Optional, and at most once. `bytes` must not be read afterwards. */
  release(): void;
}

export interface Placing {
  /** The file's own path in the copy. */
  path: string;
  /** Null for what is not in the copy. */
  pathOf(url: string, use: Use): string | null;
  /** The path of the page that a script's addresses count from. */
  pagePath: string;
  /** See `charsetPatches`. */
  isMarked: boolean;
  /** It must have been used with no other `pathOf`. */
  texts: LinkTexts;
}

/** By a link as it was served. */
type Texts = Map<string, Pick<Link, 'url' | 'use' | 'form'> & { text: string | undefined }>;

const TEXTS_KEPT = 20_000;

/** How links have been written lately. The files of a folder repeat one another's. */
export class LinkTexts {
  private readonly byFolder = new Map<string, Texts>();
  count = 0;

  in(folder: string): Texts {
    if (this.count > TEXTS_KEPT) {
      this.byFolder.clear();
      this.count = 0;
    }
    const texts = this.byFolder.get(folder) ?? new Map();
    if (texts.size === 0) {
      this.byFolder.set(folder, texts);
      this.count++;
    }
    return texts;
  }
}

/** Comments, and then the directives that only count at the very start of a script. */
const PROLOGUE = /^(?:\xef\xbb\xbf)?(?:#!.*\n)?(?:(?:\s|\/\/.*\n|\/\*(?:[^*]|\*(?!\/))*\*\/)*(["'])use \w+\1;?)?/;
const PROLOGUE_BYTES = 16 << 10;

/** Points a file's links into the copy, or at the site. Bytes that can stay as they were served do. */
export function rewrite(document: Document, { findings, head }: Scan, placing: Placing): Rewritten {
  const linker = new Linker(document, placing, findings.hasBase);
  const { extras = [] } = document;
  const patches = charsetPatches(document, head, placing.isMarked);
  const { spots, links } = extras.length > 0 ? withExtras(findings.spots, extras) : findings;
  const texts = links.map((link) => linker.textFor(link));
  for (const { start, end, link } of spots) {
    const text = texts[link.index];
    if (text !== undefined) patches.push({ start, end, text });
  }
  for (const { start, end, text, url } of findings.patches)
    if (url === undefined || linker.checked(url, links)) patches.push({ start, end, text });
  if (linker.ownAddress?.startsWith('windrow'))
    patches.splice(Number(placing.isMarked), 0, prelude(document, linker.ownAddress));
  return applied(document.bytes, patches);
}

/** The bytes as they were before `rewrite`. */
export function restore(bytes: Buffer, edits: Edits): Buffer {
  const patches = edits.map(([start, length, text]) => ({ start, end: start + length, text }));
  return applied(bytes, patches, 'latin1').bytes;
}

function applied(bytes: Buffer, patches: Patch[], encoding: BufferEncoding = 'utf8'): Rewritten {
  if (patches.length === 0) return { bytes, edits: [], release() {} };
  patches.sort((a, b) => a.start - b.start || a.end - b.end);
  const result = borrow(patches.reduce((size, { text }) => size + 3 * text.length, bytes.length));
  const edits: Edits = [];
  let [read, written] = [0, 0];
  for (const { start, end, text } of patches) {
    if (start < read) continue;
    written += bytes.copy(result, written, read, start);
    const length = result.write(text, written, encoding);
    edits.push([written, length, bytes.toString('latin1', start, end)]);
    written += length;
    read = end;
  }
  written += bytes.copy(result, written, read);
  return { bytes: result.subarray(0, written), edits, release: () => giveBack(result) };
}

/** A guess gives way to what a pattern or a plugin says of the same bytes. */
function withExtras(spots: Spot[], extras: Spot[]): { spots: Spot[]; links: Link[] } {
  const found = spots.toSorted((a, b) => a.start - b.start);
  const kept: Spot[] = [];
  let next = 0;
  for (const extra of extras) {
    let { form } = extra.link;
    for (let spot = found[next]; spot !== undefined && spot.start < extra.end; spot = found[++next]) {
      if (spot.end <= extra.start) kept.push(spot);
      else if (spot.start === extra.start) form = spot.link.form;
    }
    kept.push({ ...extra, link: { ...extra.link, form } });
  }
  const all = kept.concat(found.slice(next)).map((spot, index) => ({ ...spot, link: { ...spot.link, index } }));
  return { spots: all, links: all.map(({ link }) => link) };
}

/** A script knows its own address only while it first runs. A worker's is its location. */
function prelude({ bytes }: Document, name: string): Patch {
  const at = (PROLOGUE.exec(bytes.toString('latin1', 0, PROLOGUE_BYTES)) as string[])[0]?.length ?? 0;
  const code = `self.${name}=self.document&&document.currentScript&&document.currentScript.src||location.href;`;
  return { start: at, end: at, text: at > (hasBom(bytes) ? 3 : 0) ? `;${code}` : code };
}

class Linker {
  /** The code for the script's own address, once a link has needed it. */
  ownAddress: string | undefined;
  private readonly folder: string;
  private readonly texts: Texts;
  private local: Set<string> | undefined;

  constructor(
    private readonly document: Document,
    private readonly placing: Placing,
    private readonly hasBase: boolean,
  ) {
    this.folder = placing.path.slice(0, placing.path.lastIndexOf('/') + 1);
    // Under a base, or in a script, the same link is written differently from file to file.
    const isShared = !hasBase && (document.kind === 'html' || document.kind === 'css');
    this.texts = isShared ? placing.texts.in(this.folder) : new Map();
  }

  /** Undefined if it can stay as it is. */
  textFor(link: Link): string | undefined {
    const { href, url, use, form } = link;
    const known = this.texts.get(href);
    if (known?.url === url && known.use === use && known.form === form) return known.text;
    const path = this.placing.pathOf(url, use);
    const text = path === null ? remoteText(link) : this.inCopy(link, path);
    this.texts.set(unpinned(href), { url, use, form, text });
    this.placing.texts.count += 1 + (url.length >> 7);
    return text;
  }

  /** Whether a link to it leads into the copy. */
  checked(url: string, links: Link[]): boolean {
    this.local ??= new Set(links.filter((link) => this.placing.pathOf(link.url, link.use)).map((link) => link.url));
    return this.local.has(url);
  }

  private inCopy(link: Link, path: string): string | undefined {
    const { form, use } = link;
    // Scripts and players read their own query, and a disk ignores it.
    const keepsQuery = use === Use.Script || (use === Use.Frame && !/\.x?html?$/i.test(path));
    const [href, query] = keepsQuery
      ? [withoutQuery(link.href), escaped(link.url.slice(withoutQuery(link.url).length), form)]
      : [link.href, ''];
    const { pagePath } = this.placing;
    const folder = form === Form.FromPage ? pagePath.slice(0, pagePath.lastIndexOf('/') + 1) : this.folder;
    const isKept = form !== Form.Specifier || href.startsWith('.');
    if (isKept && !this.hasBase && !isInString(form) && leadsTo(href, folder, path)) return undefined;
    const way = (wayTo(path, folder) || './') + query;
    if (form === Form.Specifier) return /^\.\.?\//.test(way) ? way : `./${way}`;
    if (!isInString(form)) return way;
    const { isModule, url } = this.document;
    this.ownAddress ??= isModule ? 'import.meta.url' : `windrow_${hash('sha256', url).slice(0, 8)}`;
    // A function may be sent to a worker as text, and must not throw there.
    const base = isModule ? this.ownAddress : `self.${this.ownAddress}||${form}file:///${form}`;
    const code = `new URL(${form}${way}${form},${base}).href`;
    return form === Form.InTemplate ? `\${${code}}` : `${form}+${code}+${form}`;
  }
}

/** For a link that is not in the copy. Undefined if it can stay as it is. */
export function remoteText({ href, url, use, form }: Link): string | undefined {
  // A script's relative link may mean another page wherever the script runs.
  const isUnsure = use === Use.AssetGuess || (use !== Use.Claimed && form === Form.FromPage);
  if (isUnsure || /^\s*https?:\/\//i.test(href)) return undefined;
  return escaped(url, form);
}

/** What is escaped here could end an attribute, a string, a `url()` or a member of a `srcset`. */
function escaped(url: string, form: Form): string {
  const text = url.replace(/["'()\\`{}]|,$/g, percentEscape);
  return form === Form.Markup ? text.replaceAll('&', '&amp;') : text;
}

/** Whether a browser, given the link as it is written, would open that file. */
function leadsTo(href: string, folder: string, path: string): boolean {
  if (/^\/|[?:\\]|%2f|%(?![\da-f]{2})/i.test(href)) return false;
  if (href.length + folder.length === path.length && folder + href === path && !href.includes('%')) return true;
  try {
    return posix.normalize(folder + decodeURIComponent(href)) === path;
  } catch {
    return false;
  }
}

/** A relative link, in characters that need no escape wherever it stands. */
export function wayTo(path: string, folder: string): string {
  let shared = 0;
  for (let at = 0; at < folder.length && folder[at] === path[at]; at++) if (folder[at] === '/') shared = at + 1;
  const up = '../'.repeat(folder.slice(shared).split('/').length - 1);
  const encode = (text: string) => encodeURIComponent(text).replace(/[!'()*]/g, percentEscape);
  return up + path.slice(shared).replace(/[^\w./@=~-]+/g, encode);
}
