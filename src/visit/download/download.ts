import { readFileSync } from 'node:fs';
import { dirname, posix, relative, sep } from 'node:path';

import type { FileOrder } from '../../extract/file-tokens.js';
import { cannotWrite } from '../../fetch/failure.js';
import type { HttpResponse } from '../../fetch/http.js';
import { isConfined } from '../../rule/confinement.js';
import { InvalidValue } from '../../rule/errors.js';
import { pathInFolder } from '../../rule/files.js';
import { type Ending, failed } from '../messages.js';
import { withReadOnly } from '../plugins/request.js';
import type { Trip } from '../trip.js';
import { namesBinaryFile, pathFor } from './names.js';
import { PartialFile } from './partial-file.js';
import { receiveFile } from './receive.js';

/** A ban or a login form that comes in place of a file is no larger than this. */
const LARGEST_NOTICE_BYTES = 2 << 20;

const STAND_IN = { cause: 'not the file', message: 'a web page came in its place', isPassing: false };

/** Streams one file to disk. */
export class Download {
  private readonly order: FileOrder;
  private readonly folder: string;
  /** What a plugin chose. */
  private chosen: { path?: string | undefined; shown?: string | undefined; offered?: string } = {};

  constructor(private readonly trip: Trip) {
    this.order = trip.request.file as FileOrder;
    this.folder = trip.plan.rule.folder;
  }

  async run(): Promise<Ending> {
    if (this.trip.hooks?.has('beforeDownload') && !(await this.askPlugins()))
      return { kind: 'file', bytes: 0, path: null };
    try {
      return await this.save();
    } catch (error) {
      if (error instanceof InvalidValue || (error as NodeJS.ErrnoException).syscall)
        return failed(cannotWrite(error as Error));
      throw error;
    }
  }

  private pathFor(headers: Record<string, string>): string {
    const { request, vault } = this.trip;
    const path = this.chosen.path ?? pathFor(this.order, request.url, headers, vault.hide);
    if (isConfined() && /^[^/]*\.ya?ml(?:\/|$)/i.test(posix.normalize(path)))
      throw new InvalidValue('a server would take that file for a rule; download into a folder');
    return path;
  }

  /** Gives false if one cancels. */
  private async askPlugins(): Promise<boolean> {
    const { trip, order } = this;
    const { request, wire } = trip;
    const url = request.asked === undefined ? wire.url : trip.askedUrl;
    const path = this.pathFor({});
    const file = withReadOnly(
      { url, path, replaceWith: path, cancel: false },
      {
        finalUrl: wire.url,
        field: order.field,
        pageUrl: request.forPlugins?.from ?? '',
        recordId: request.recordId ?? 0,
      },
    );
    await trip.editRequest(async (outgoing, hooks) => {
      await hooks.beforeDownload(outgoing, file, (chosen) => pathInFolder(this.folder, chosen));
      // After a redirect, the same change would lead back to where it began.
      if (file.url !== url && request.asked === undefined) outgoing.url = file.url;
    });
    this.chosen = {
      path: file.path === path ? undefined : file.path,
      shown: file.replaceWith === path ? undefined : file.replaceWith,
      offered: file.path,
    };
    return !file.cancel;
  }

  private async save(): Promise<Ending> {
    const { trip, folder } = this;
    const { partsDir = dirname(pathInFolder(folder, this.pathFor({}))), fileKey } = trip.request;
    const partial = new PartialFile(partsDir, fileKey as string);
    const response = await receiveFile(trip, partial);
    if ('kind' in response) return response;
    if (!response.isOnDisk) return trip.withoutPage(response);
    return (await this.noticeIn(partial, response)) ?? this.finish(partial, response);
  }

  private async noticeIn(partial: PartialFile, response: HttpResponse): Promise<Ending | undefined> {
    if (!/html|json/.test(response.headers['content-type'] ?? '') || partial.size > LARGEST_NOTICE_BYTES)
      return undefined;
    const body = readFileSync(partial.path);
    const { order } = this;
    const isPage = /^\W*<(?:!doctype html|html|head|body|script|meta|title|h1|div)/i.test(
      body.toString('latin1', 0, 256),
    );
    const isStandIn =
      isPage && (order.isImage || namesBinaryFile(order.url)) && !response.headers['content-disposition'];
    const notice = (await this.trip.alarmFor({ ...response, body })) ?? (isStandIn ? failed(STAND_IN) : undefined);
    if (notice) partial.discard();
    return notice;
  }

  private async finish(partial: PartialFile, { headers }: HttpResponse): Promise<Ending> {
    const { folder, chosen } = this;
    const bytes = partial.size;
    const path = relative(folder, await partial.finishAs(pathInFolder(folder, this.pathFor(headers)))).replaceAll(
      sep,
      '/',
    );
    // A plugin's text holds the name that it was shown, which the response or a collision may have changed.
    const offered = posix.basename(chosen.offered ?? '');
    const shown =
      offered && chosen.shown?.endsWith(offered)
        ? chosen.shown.slice(0, -offered.length) + posix.basename(path)
        : chosen.shown;
    return { kind: 'file', bytes, path, shown };
  }
}
