import { randomBytes } from 'node:crypto';
import { createReadStream, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { cannotWrite } from '../fetch/failure.js';
import type { HttpResponse } from '../fetch/http.js';
import type { PageInput } from '../page/page.js';
import type { Copier, CopierSource } from '../visit/copier.js';
import { offeredName } from '../visit/download/names.js';
import { PartialFile } from '../visit/download/partial-file.js';
import { receiveFile } from '../visit/download/receive.js';
import { keepPage } from '../visit/kept-page.js';
import { type Ending, failed } from '../visit/messages.js';
import type { PageVisit, Reading } from '../visit/page-visit.js';
import { isSuccess, type Trip } from '../visit/trip.js';
import type { Program } from '../visit/visit.js';
import { Bulletin } from './bulletin.js';
import { endingOf, endingToAdd, expectedKind, type Kind, kindOf } from './file-types.js';
import { Forecast } from './forecast.js';
import { type CopySettings, Layout } from './layout.js';
import { Bearing } from './legible.js';
import { Use } from './links/link.js';
import { type Brief, type CopyNote, type FileNote, type Need, versionOf } from './notes.js';
import { TextCopy } from './text-copy.js';
import { writeExchange } from './warc.js';

/** Any larger file that need not be read goes straight to the disk. */
const MOST_BUFFERED_BYTES = 1 << 20;
const NOT_THE_FILE = { cause: 'not the file', message: 'a web page came in its place', isPassing: false };
const UNREAD = { bearing: Bearing.None, holds: null, reading: null, links: null, edits: null };

export function createCopier(program: Program, settings: CopySettings): Copier {
  const layout = new Layout(program.plan.rule, settings);
  const forecast = new Forecast(layout, new Bulletin(settings.bulletin));
  const source: CopierSource = { module: new URL('./copier.js', import.meta.url).href, settings };
  // A folder for each thread, since they would wait for one another's lock on it.
  const prefix = randomBytes(4).toString('hex');
  mkdirSync(`${layout.staging}/${prefix}`, { recursive: true });
  let count = 0;
  const newName = () => `${prefix}/${count++}`;
  return { source, copy: (trip, visitOf, onAnswer) => new FileCopy(trip, forecast, newName).run(visitOf, onAnswer) };
}

/** One response on its way into the staging folder. */
class FileCopy {
  private readonly note: CopyNote = {};
  private readonly brief: Brief;
  private readonly need: Need;
  private readonly url: string;
  private readonly layout: Layout;

  constructor(
    private readonly trip: Trip,
    private readonly forecast: Forecast,
    private readonly newName: () => string,
  ) {
    this.brief = trip.request.forCopy as Brief;
    this.need = (trip.request.need as Need | undefined) ?? { use: Use.Page };
    this.layout = forecast.layout;
    this.url = this.layout.publicUrl(trip.request.url);
  }

  async run(visitOf: (input: PageInput) => PageVisit, onAnswer?: (id: number) => void): Promise<Reading | Ending> {
    const { trip, layout } = this;
    try {
      const partial = new PartialFile(
        trip.request.partsDir ?? layout.staging,
        this.url,
        !/(?:\/|\.html?)$/.test(this.url),
      );
      const response = await receiveFile(trip, partial, {
        isStreamed: (headers) => this.isStreamed(headers),
        wantsBody: (status, headers) =>
          isSuccess(status) ? this.isWanted(headers) : trip.seesErrors || Boolean(layout.spec.warc),
      });
      if ('kind' in response) return response;
      const result = response.isOnDisk
        ? await this.takeFile(response, partial)
        : await this.takeBody(response, visitOf(trip.inputOf(response)), onAnswer);
      trip.copy = this.note;
      return result;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).syscall) return failed(cannotWrite(error as Error));
      throw error;
    }
  }

  private kindOf(headers: Record<string, string>): Kind {
    return kindOf(headers['content-type'] ?? '', this.url, this.need.use);
  }

  private addedEnding(kind: Kind, headers: Record<string, string>): string {
    // A script asks for it by the name that it has.
    if (this.need.use === Use.Runtime && kind !== 'html') return '';
    const offered = offeredName(headers['content-disposition'], this.need.charset ?? 'utf-8');
    return endingToAdd(this.url, kind, headers['content-type'], offered?.replace(/[?#]/g, ''));
  }

  private isWanted(headers: Record<string, string>): boolean {
    const { types, leaveRemote } = this.layout.spec;
    if ((types ?? leaveRemote) === undefined || this.brief.reads === 'any') return true;
    const kind = this.kindOf(headers);
    return kind === 'html' || !this.layout.leavesRemote(this.addedEnding(kind, headers) || endingOf(this.url));
  }

  private isStreamed(headers: Record<string, string>): boolean {
    const { trip } = this;
    const kind = this.kindOf(headers);
    const length = Number(headers['content-length']);
    if (length <= MOST_BUFFERED_BYTES || !this.isWanted(headers)) return false;
    if (this.brief.reads === 'any' && trip.isPage(headers)) return false;
    return kind === 'other' || (kind !== 'html' && length > trip.plan.rule.http.maxBytes);
  }

  private async takeFile(response: HttpResponse, partial: PartialFile): Promise<Reading | Ending> {
    const { size } = partial;
    let checksum = 0;
    for await (const chunk of createReadStream(partial.path)) checksum = crc32(chunk, checksum);
    const staged = this.newName();
    const path = `${this.layout.staging}/${staged}`;
    renameSync(partial.path, path);
    partial.discard();
    const wanted = this.wantedPath(this.kindOf(response.headers), response.headers);
    this.noteFile({ ...UNREAD, staged, wanted, size, version: versionOf(checksum, size) });
    await this.archive(response, { path, size });
    return this.unread(response, size);
  }

  private async takeBody(response: HttpResponse, visit: PageVisit, onAnswer?: (id: number) => void) {
    const { trip, brief, need } = this;
    const { body, status, headers } = response;
    if (body === null || !isSuccess(status)) {
      const ending = await visit.withoutPage(response);
      const isLasting = ending.kind === 'redirect' || (ending.kind === 'failed' && !ending.failure.isPassing);
      if (isLasting && body) await this.archive(response, body);
      return ending;
    }
    let kind = this.kindOf(headers);
    // Programs that make scripts and images often leave their server to call them HTML.
    const isMislabelled = kind === 'html' && !brief.mayBePage && !/^\W*<[!a-z]/i.test(body.toString('latin1', 0, 512));
    if (isMislabelled) kind = expectedKind(this.url, need.use).replace('html', 'other') as Kind;
    if (kind === 'html' && !brief.mayBePage) {
      const skipped = { kind: 'skipped', status, contentType: 'a page that is not below the start' } as const;
      return (await trip.alarmFor(response)) ?? (need.use === Use.Claimed ? skipped : failed(NOT_THE_FILE));
    }
    if (trip.mayFreeHost(body)) onAnswer?.(trip.request.id);

    const served = isMislabelled ? { ...headers, 'content-type': '' } : headers;
    const wanted = this.wantedPath(kind, served);
    const text =
      kind === 'other' ? undefined : new TextCopy(trip, this.forecast, { kind, need, url: this.url, wanted });
    visit.isRead = brief.reads === 'any' ? trip.isPage(headers) : brief.reads === 'html' && kind === 'html';
    const isVisited = visit.isRead || (kind === 'html' && (trip.hooks || trip.isWatched || trip.plan.renders));
    if (visit.isRead && trip.request.keeps) trip.kept = keepPage(trip, trip.inputOf(response));
    const result = isVisited ? await visit.run() : this.unread(response, body.length);
    if (result.kind === 'failed' || result.kind === 'blocked' || result.kind === 'expired') return result;

    const made = text ? await text.make(trip.inputOf(response), isVisited ? visit : undefined) : undefined;
    if (made && 'kind' in made) return made;
    const { bytes, archived, note } = made ?? {
      bytes: body,
      archived: body,
      note: { ...UNREAD, version: versionOf(crc32(body), body.length) },
    };
    const staged = this.newName();
    writeFileSync(`${this.layout.staging}/${staged}`, bytes);
    this.noteFile({ ...note, staged, wanted, size: bytes.length });
    if (this.layout.spec.warc) await this.archive(response, archived);
    made?.release();
    response.release();
    return result;
  }

  private wantedPath(kind: Kind, headers: Record<string, string>): string {
    return this.layout.names.pathOf(this.url, this.addedEnding(kind, headers), kind === 'html');
  }

  private noteFile(file: Omit<FileNote, 'url' | 'validators'>): void {
    const { validators, vault } = this.trip;
    const json = validators && !file.live ? JSON.stringify(validators) : null;
    this.note.file = { ...file, url: this.url, validators: json && vault.mask(json) === json ? json : null };
  }

  private unread({ status, headers }: HttpResponse, bytes: number): Reading | Ending {
    const { url, purpose } = this.trip.request;
    if (purpose === 'merge' || purpose === 'continue')
      return { kind: 'skipped', status, contentType: headers['content-type'] ?? '' };
    return { kind: 'read', url, status, bytes, harvests: [], flaws: [] };
  }

  private async archive(response: HttpResponse, body: Buffer | { path: string; size: number }): Promise<void> {
    const { trip, url, layout } = this;
    if (!layout.spec.warc) return;
    const staged = this.newName();
    const exchange = { url, sent: trip.wire.headers, response, body, hide: trip.vault.hide };
    const digest = await writeExchange(`${layout.staging}/${staged}`, exchange, layout.spec.warc);
    this.note.exchange = { url, staged, digest };
  }
}
