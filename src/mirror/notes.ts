// What passes between the two halves of a mirror: the copier on each thread, and the keeper with the coordinator.
import { crc32 } from 'node:zlib';
import { withoutQuery } from '../page/url.js';
import type { Bearing } from './legible.js';
import type { Document } from './links/document.js';
import type { Surroundings, Use } from './links/link.js';

/** What the file that has the link says of it. */
export interface Need extends Surroundings {
  use: Use;
  /** How many assets in a row led to it, and how many of those were pages. */
  depth?: number;
  frames?: number;
}

export interface Brief {
  /** Which responses the rule's page types read. */
  reads: 'any' | 'html' | undefined;
  /** If not, a page that comes is an error page in the place of a file. */
  mayBePage: boolean;
}

/** With the bytes as served, this is the `Document` again. */
export type Reading = Omit<Document, 'url' | 'bytes'> & {
  /** What its assets are told, if that differs from the page's own address and UTF-8. */
  passesOn?: Surroundings;
  /** A script whose bytes stay as served whether or not its links are in the copy, as a search index's do. */
  isInert?: true;
};

/** A file that lies whole in the staging folder. The rest is as in `CopyEntry`. */
export interface FileNote {
  url: string;
  staged: string;
  wanted: string;
  version: string;
  size: number;
  validators: string | null;
  bearing: Bearing;
  holds: number | null;
  reading: string | null;
  links: string | null;
  edits: string | null;
  /** The links with their secrets, if they have any. They are followed, and never kept. */
  live?: { url: string; links: string } | undefined;
}

export interface CopyNote {
  file?: FileNote;
  /** WARC records in the staging folder. */
  exchange?: { url: string; staged: string; digest: string };
}

export const isPage = ({ reading }: { reading: string | null }) => reading?.startsWith('{"kind":"html"') === true;

export const versionOf = (checksum: number, size: number) => `${size} ${checksum}`;

/** Stands for all that a file's links were written by. `surprises` are the links that did not go as guessed. */
export function checksumOf(stamp: string, path: string, surprises: Set<string>): number {
  return crc32(stamp + path.slice(0, path.lastIndexOf('/')) + [...surprises].sort().join(''));
}

export const surpriseOf = (url: string, path: string | null) => `\n${url} ${path}`;

export const folderOf = (url: string) => url.slice(0, withoutQuery(url).lastIndexOf('/'));

/** Each link once, on a line of its own: its use, and its URL without the folder of the file if it lies below that. */
export function packLinks(url: string, ...lists: { url: string; use: Use }[][]): string {
  const folder = `${folderOf(url)}/`;
  const uses = new Map<string, string>();
  let lines = '';
  for (const list of lists) {
    for (const { url: link, use } of list) {
      const known = uses.get(link) ?? '';
      if (known === use || known.includes(use)) continue;
      uses.set(link, known + use);
      lines += `\n${use}${link.startsWith(folder) ? link.slice(folder.length - 1) : link}`;
    }
  }
  return lines.slice(1);
}

export const linesOf = (links: string | null) => (links ? links.split('\n') : []);
export const useIn = (line: string) => line.charAt(0) as Use;
export const urlIn = (line: string, folder: string) => (line[1] === '/' ? folder + line.slice(1) : line.slice(1));
