import { existsSync, mkdirSync, statSync } from 'node:fs';
import { type FileHandle, open, rename, rm } from 'node:fs/promises';
import { dirname, extname } from 'node:path';
import type { RecordShape } from '../extract/shape.js';
import { fileErrorCause, InvalidValue, UsageError } from '../rule/errors.js';
import { csv } from './csv.js';
import { jsonArray, jsonLines } from './json.js';
import type { Format, Output } from './output.js';
import { xlsx } from './xlsx/workbook.js';

const FORMATS: Record<string, (shape: RecordShape, folder: string) => Format> = {
  '.jsonl': jsonLines,
  '.ndjson': jsonLines,
  '.json': jsonArray,
  '.csv': csv,
  '.xlsx': xlsx,
};

export const FILE_ENDINGS = Object.keys(FORMATS);

/** Syncing along the way leaves little to wait for at the end. */
const SYNC_EVERY_BYTES = 16 << 20;

export function formatFor(path: string): (shape: RecordShape) => Format {
  const format = /^\w\w+:\/\//.test(path) ? undefined : FORMATS[extname(path).toLowerCase()];
  if (format === undefined)
    throw new InvalidValue(`cannot write ${path}: an output is a file that ends in ${FILE_ENDINGS.join(', ')}`);
  return (shape) => format(shape, dirname(path));
}

/** Grows as NAME.partial and takes its name only when published, so an earlier file is never spoilt. */
export class FileOutput implements Output {
  private isEmpty = true;
  private unsyncedBytes = 0;
  /** Once one write has failed, this stays rejected. */
  private writing = Promise.resolve();
  private readonly partial: string;
  readonly awaitFields: Output['awaitFields'];
  readonly warnings: NonNullable<Output['warnings']>;

  private constructor(
    readonly name: string,
    private readonly file: FileHandle,
    private readonly format: Format,
    mayGainFields: boolean,
  ) {
    this.partial = `${name}.partial`;
    this.awaitFields = mayGainFields ? format.addFields : undefined;
    this.warnings = format.warnings?.list ?? [];
  }

  static async open(path: string, shape: RecordShape): Promise<FileOutput> {
    const format = formatFor(path)(shape);
    try {
      if (existsSync(path) && statSync(path).isDirectory()) throw new Error('it is a folder');
      mkdirSync(dirname(path), { recursive: true });
      // Removed first, in case it is a link to somewhere else.
      await rm(`${path}.partial`, { force: true });
      const file = await open(`${path}.partial`, 'ax');
      return new FileOutput(path, file, format, shape.mayGainFields);
    } catch (error) {
      throw new UsageError(`cannot write ${path}: ${fileErrorCause(error)}`);
    }
  }

  async reopen(shape: RecordShape): Promise<FileOutput> {
    this.isEmpty = true;
    await this.close(false);
    return FileOutput.open(this.name, shape);
  }

  write(lines: Buffer): Promise<void> {
    if (lines.length > 0) this.writing = this.writing.then(() => this.addRecords(lines));
    return this.writing;
  }

  async close(publish: boolean): Promise<string | undefined> {
    const isIntact = await this.writing.then(
      () => true,
      () => false,
    );
    const isWanted = publish || (isIntact && !this.isEmpty);
    let isJunk = false;
    try {
      if ((await this.file.stat()).nlink === 0)
        throw new Error(`another run, or someone, has replaced ${this.partial}`);
      // A file that breaks off is of no use, and on a full disk the state needs its room.
      isJunk = true;
      if (!isWanted) return undefined;
      await this.writing;
      await this.finish();
      if (publish) await this.file.datasync();
      isJunk = false;
    } finally {
      await Promise.all([this.file.close(), this.format.release?.()]);
      if (isJunk) await rm(this.partial, { force: true });
    }
    if (!publish) return this.partial;
    await rename(this.partial, this.name);
    await syncFolder(dirname(this.name));
    return this.name;
  }

  private async addRecords(lines: Buffer): Promise<void> {
    if (this.isEmpty) await this.append(this.format.heading?.());
    this.isEmpty = false;
    await this.append(await this.format.encode(lines));
  }

  private async finish(): Promise<void> {
    if (this.isEmpty) await this.append(this.format.heading?.());
    for await (const piece of this.format.ending?.() ?? []) await this.append(piece);
  }

  private async append(piece: Buffer | string | undefined): Promise<void> {
    if (piece === undefined) return;
    await this.file.appendFile(piece);
    this.unsyncedBytes += piece.length;
    if (this.unsyncedBytes < SYNC_EVERY_BYTES) return;
    this.unsyncedBytes = 0;
    await this.file.datasync();
  }
}

/** A rename outlasts a power cut only once its folder is synced. */
async function syncFolder(path: string): Promise<void> {
  let folder: FileHandle | undefined;
  try {
    folder = await open(path, 'r');
    await folder.sync();
  } catch (error) {
    // Windows, some network file systems and folders that cannot be listed do not allow it.
    if (!/^E(?:ACCES|BADF|INVAL|ISDIR|NOTSUP|PERM)$/.test((error as NodeJS.ErrnoException).code ?? '')) throw error;
  } finally {
    await folder?.close();
  }
}
