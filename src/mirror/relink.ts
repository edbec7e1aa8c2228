import { readFileSync, writeFileSync } from 'node:fs';
import { setImmediate as yieldToEvents } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import { RecentMap } from '../crawl/recent-map.js';
import type { CopyFile, Linking, Meeting } from '../store/copy-queries.js';
import type { Addresses } from './addresses.js';
import type { Layout } from './layout.js';
import { Bearing } from './legible.js';
import { type Document, scan } from './links/document.js';
import { isFetched, isGuess, Use } from './links/link.js';
import { checksumOf, folderOf, linesOf, type Reading, surpriseOf, urlIn, useIn, versionOf } from './notes.js';
import { LinkTexts, restore, rewrite } from './rewrite.js';
import type { Shelf } from './shelf.js';

const LINKS_KEPT = 20_000;
/** Files come in the order of their URLs, so a folder is only ever interrupted by those inside it. */
const FOLDERS_KEPT = 8;

/** What has become of a link. */
interface Outcome {
  use: Use;
  path: string | null;
  /** Empty if it went as guessed. */
  surprise: string;
  failure: Meeting | undefined;
}

/** Writes again the files whose links no longer hold. It can be stopped and repeated at any point. */
export class Relinker {
  private readonly byUrl = new RecentMap<string, Outcome>(LINKS_KEPT);
  /** By folder, and then by the lines of its files. */
  private readonly outcomes = new RecentMap<string, Map<string, Outcome>>(FOLDERS_KEPT);
  private readonly texts = new LinkTexts();
  private isMisled: boolean | undefined;

  constructor(
    private readonly shelf: Shelf,
    private readonly layout: Layout,
    private readonly addresses: Addresses,
    private readonly onBroken: (link: Meeting, page: string) => void,
  ) {}

  async run(signal: AbortSignal): Promise<void> {
    const { catalog, disk } = this.shelf;
    for (const files of catalog.batches(catalog.sql.linking)) {
      for (const file of files) {
        const isMarked = file.bearing === Bearing.Follows && this.misleads();
        const surprises = this.surprisesIn(file);
        if (isMarked) surprises.add('marked');
        const holds = checksumOf(this.layout.stamp, file.path, surprises);
        if (holds === file.holds) continue;
        const whole = catalog.get(file.key) as CopyFile;
        if (!this.isUnmovedBy(surprises, whole)) this.relink(whole, holds, isMarked);
      }
      disk.settle();
      await yieldToEvents();
      signal.throwIfAborted();
    }
  }

  private isUnmovedBy(surprises: Set<string>, { reading, holds, path }: CopyFile): boolean {
    const isAsGuessed = holds === checksumOf(this.layout.stamp, path, new Set());
    const areAbsences = [...surprises].every((surprise) => surprise.endsWith(' null'));
    return isAsGuessed && areAbsences && (JSON.parse(reading as string) as Reading).isInert === true;
  }

  private misleads(): boolean {
    this.isMisled ??= this.shelf.catalog.sql.hasBearing.get(Bearing.Misleads) !== undefined;
    return this.isMisled;
  }

  private surprisesIn({ url, links }: Linking): Set<string> {
    const folder = folderOf(url);
    const byLine = this.outcomes.get(folder) ?? new Map<string, Outcome>();
    if (byLine.size > LINKS_KEPT) byLine.clear();
    this.outcomes.set(folder, byLine);
    const surprises = new Set<string>();
    const broken = new Set<string>();
    for (const line of linesOf(links)) {
      let outcome = byLine.get(line);
      if (outcome === undefined) {
        outcome = this.outcomeOf(urlIn(line, folder), useIn(line));
        byLine.set(line, outcome);
      }
      const { surprise, failure } = outcome;
      if (surprise) surprises.add(surprise);
      if (failure && broken.size < broken.add(failure.key).size) this.onBroken(failure, url);
    }
    return surprises;
  }

  private outcomeOf(url: string, use: Use): Outcome {
    const known = this.byUrl.get(url);
    if (known?.use === use) return known;
    const { catalog } = this.shelf;
    const guess = this.layout.guess(url, use);
    const key = use === Use.Folder ? null : this.addresses.keyOfLink(url);
    const path = use === Use.Folder ? guess : catalog.pathOf(key);
    const meeting =
      key !== null && path === null && isFetched(use) && !isGuess(use) ? catalog.sql.meeting.get(key) : undefined;
    const failure = meeting?.fate === 'failed' || meeting?.fate === 'missing' ? meeting : undefined;
    const outcome = { use, path, surprise: path === guess ? '' : surpriseOf(url, path), failure };
    this.byUrl.set(url, outcome);
    return outcome;
  }

  private readonly pathOf = (url: string, use: Use): string | null => this.outcomeOf(url, use).path;

  private relink(file: CopyFile, holds: number, isMarked: boolean): void {
    const { catalog, disk } = this.shelf;
    const current = disk.isIntact(file) ? readFileSync(disk.at(file.path)) : undefined;
    const served = current && restore(current, JSON.parse(file.edits ?? '[]'));
    // Someone has changed it. The next pass fetches it again.
    if (!current || !served || versionOf(crc32(served), served.length) !== file.version) {
      if (file.asking !== null) catalog.put({ ...file, asking: null });
      return;
    }
    const document: Document = { ...(JSON.parse(file.reading as string) as Reading), url: file.url, bytes: served };
    const { pathOf, texts } = this;
    const placing = { path: file.path, pathOf, pagePath: this.layout.pagePathOf(document), isMarked, texts };
    const { bytes, edits, release } = rewrite(document, scan(document), placing);
    if (!bytes.equals(current)) {
      const staged = disk.newStagedPath();
      writeFileSync(disk.at(staged), bytes);
      disk.move(staged, file.path);
    }
    catalog.put({ ...file, holds, size: bytes.length, edits: edits.length > 0 ? JSON.stringify(edits) : null });
    release();
  }
}
