import { crc32 } from 'node:zlib';
import { decodeBytes, labelIn } from '../page/charset.js';
import type { PageInput } from '../page/page.js';
import { isWebUrl, withoutFragment } from '../page/url.js';
import { type Ending, failed } from '../visit/messages.js';
import type { PageVisit } from '../visit/page-visit.js';
import { toPluginResponse } from '../visit/plugins/request.js';
import type { Trip } from '../visit/trip.js';
import type { Kind } from './file-types.js';
import type { Forecast } from './forecast.js';
import { asUtf8, bearingOf, readable } from './legible.js';
import { type Document, type Scan, scan } from './links/document.js';
import { type Claimed, findExtras } from './links/extras.js';
import { type Surroundings, Use } from './links/link.js';
import { type FileNote, type Need, packLinks, type Reading, versionOf } from './notes.js';

import { type Rewritten, remoteText } from './rewrite.js';

const USES_IN_BROWSER: Record<string, Use> = { Document: Use.Frame, Stylesheet: Use.Style, Script: Use.Script };

export interface MadeText extends Pick<Rewritten, 'bytes' | 'release'> {
  /** As served, unless that would show a secret. */
  archived: Buffer;
  note: Pick<FileNote, 'version' | 'bearing' | 'holds' | 'reading' | 'links' | 'edits' | 'live'>;
}

type Links = { url: string; use: Use }[];

/** Finds the links of a page, a style sheet or a script, and writes them as they will most likely have to be. */
export class TextCopy {
  private readonly requested: Links = [];

  constructor(
    private readonly trip: Trip,
    private readonly forecast: Forecast,
    private readonly file: { kind: Kind; need: Need; url: string; wanted: string },
  ) {
    if (trip.plan.renders)
      trip.onRequest = (url, type) => {
        if (isWebUrl(url))
          this.requested.push({ url: withoutFragment(url), use: USES_IN_BROWSER[type] ?? Use.Runtime });
      };
  }

  /** `visit`: what plugins and the browser have made of it, if they have seen it. */
  async make(input: PageInput, visit: PageVisit | undefined): Promise<MadeText | Ending> {
    const { trip } = this;
    const served = this.documentOf(input, visit?.servedText);
    const claimed = await this.claimedIn(served, input, visit);
    const reading = trip.reading(input);
    const work = () => this.work(input.body, served, claimed, visit?.rendered);
    return trip.outfit.queue.run<MadeText | Ending>(reading.timeoutMs, work, () =>
      failed({ ...reading.timedOut(), message: `stopped after ${reading.timeoutMs / 1000}s of looking for links` }),
    );
  }

  private documentOf({ body, headers = {}, charset }: PageInput, editedText: string | undefined): Document {
    const { kind, need, url } = this.file;
    const type = headers['content-type'] ?? '';
    const label = kind === 'html' ? (charset ?? labelIn(type)) : labelIn(type);
    const { page, isBased, imports } = need;
    const surroundings: Surroundings =
      kind === 'html' ? {} : { ...(page && { page }), ...(isBased && { isBased }), ...(imports && { imports }) };
    const document: Document = { kind, url, surroundings, ...readable(body, kind, label, need.charset) };
    if (kind === 'svg' || type.includes('xhtml')) document.isXml = true;
    if (need.use === Use.Module) document.isModule = true;
    return editedText === undefined || editedText === textOf(document)
      ? document
      : { ...document, ...asUtf8(editedText) };
  }

  private async claimedIn(document: Document, input: PageInput, visit: PageVisit | undefined): Promise<Claimed[]> {
    const { hooks } = this.trip;
    // Offsets into what the browser made say nothing of the bytes that are saved.
    if (visit) return visit.rendered ? visit.found.map(({ link }) => ({ href: link.url })) : visit.found;
    if (!hooks?.has('findLinks')) return [];
    const decoded = { utf8: Buffer.from(textOf(document)), charset: document.charset };
    const response = toPluginResponse({ ...input, decoded }, this.trip.pluginRequest, this.trip.askedUrl);
    return hooks.findLinks(response, document.url);
  }

  private work(body: Buffer, served: Document, claimed: Claimed[], rendered: PageInput | undefined): MadeText {
    const { trip, forecast } = this;
    const { wanted } = this.file;
    const masked = this.withTokens(served);
    const document = masked ? { ...served, ...asUtf8(trip.plan.secrets.show(masked)) } : served;
    // Taking a secret out has moved the text.
    const claims = masked ? claimed.map(({ href }) => ({ href: trip.vault.hide(href) })) : claimed;
    const { scanned, links } = this.read(document, claims, rendered);
    const { bytes, edits, release, holds } = forecast.write(document, scanned, wanted);
    const { url: _url, bytes: _bytes, ...reading } = document;
    const passesOn = passedOn(document, scanned);
    const isInert =
      document.kind === 'script' &&
      edits.length === 0 &&
      !document.extras &&
      scanned.findings.links.every((link) => remoteText(link) === undefined);
    const note: MadeText['note'] = {
      version: versionOf(crc32(document.bytes), document.bytes.length),
      bearing: bearingOf(document, scanned),
      holds,
      reading: JSON.stringify({
        ...reading,
        ...(passesOn && { passesOn }),
        ...(isInert && { isInert }),
      } satisfies Reading),
      links,
      edits: edits.length > 0 ? JSON.stringify(edits) : null,
    };
    const { url } = trip.request;
    if (masked || url !== document.url || (rendered && !trip.plan.secrets.isEmpty)) {
      const live = { ...served, url, ...(masked && asUtf8(masked)) };
      note.live = {
        url,
        links: this.read(
          live,
          claimed.map(({ href }) => ({ href })),
          rendered,
          trip.vault.mask,
        ).links,
      };
    }
    return { bytes, release, archived: masked ? document.bytes : body, note };
  }

  private read(
    document: Document,
    claimed: Claimed[],
    rendered: PageInput | undefined,
    conceal = this.trip.vault.hide,
  ) {
    const { patterns } = this.forecast.layout;
    const scanned = scan(document);
    const { links, loose, baseUrl } = scanned.findings;
    const more: Links[] = [];
    if (patterns.length + claimed.length > 0) {
      const extras = findExtras(document, baseUrl, patterns, claimed);
      if (extras.spots.length > 0) document.extras = extras.spots;
      more.push(extras.links, extras.loose);
    }
    const ran = rendered?.decoded && scan({ ...document, ...asUtf8(rendered.decoded.utf8.toString()) }).findings;
    // In a steady order, so that the same page gives the same list.
    const late = ran ? [...this.requested.toSorted((a, b) => (a.url < b.url ? -1 : 1)), ...ran.links] : [];
    const hidden = late.map(({ url, use }) => ({ url: conceal(url), use }));
    return { scanned, links: packLinks(document.url, ...more, links, loose, hidden) };
  }

  /** The text with tokens for the secrets in it, if there are any. Short ones stand in code by chance. */
  private withTokens(document: Document): string | undefined {
    const { plan, vault, request } = this.trip;
    if (plan.secrets.isEmpty) return undefined;
    const text = textOf(document);
    const isCode = document.kind === 'script' || document.kind === 'css';
    const masked = isCode ? (vault.sourceMask(request.url)?.(text) ?? text) : vault.mask(text);
    return masked === text ? undefined : masked;
  }
}

const textOf = ({ bytes, charset }: Document) => decodeBytes(bytes, { label: charset }).utf8.toString();

function passedOn({ kind, charset, surroundings }: Document, { findings }: Scan): Surroundings | undefined {
  const { hasBase, baseUrl, imports } = findings;
  const passed = {
    ...(kind === 'html' ? hasBase && { page: baseUrl, isBased: true as const } : surroundings),
    ...(charset !== 'utf-8' && { charset }),
    ...(imports.length > 0 && { imports }),
  };
  return Object.keys(passed).length > 0 ? passed : undefined;
}
