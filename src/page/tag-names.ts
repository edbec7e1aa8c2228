import { html } from '#parse5';
import type { Source } from './source.js';

export interface TagName {
  readonly name: string;
  readonly id: html.TAG_ID;
  readonly hash: number;
}

/** The names that tree construction knows, by their ids. */
export const KNOWN_NAMES: string[] = [''];
for (const name of Object.values(html.TAG_NAMES)) KNOWN_NAMES[html.getTagID(name)] = name;

/**
 * What each byte adds to a name's hash, in six bits: 0 if it ends the name, and a code of its own for each letter and digit.
 * So the hash of a short name made of those is the name itself, and needs no check.
 */
export const NAME_CODES = Uint8Array.from({ length: 256 }, (_, byte) => {
  const char = String.fromCharCode(byte);
  if (/[\t\n\f\r />]/.test(char)) return 0;
  return /[a-z\d]/i.test(char) ? 1 + Number.parseInt(char, 36) : 63;
});
const LONGEST_EXACT = 5;

/** A fixed table in which a newcomer evicts its rival, so that invented names cannot make it grow. */
const SLOT_BITS = 11;
const LONGEST_KEPT = 64;
const NONE: TagName = { name: '', id: html.TAG_ID.UNKNOWN, hash: 0 };
const known: TagName[] = new Array(1 << SLOT_BITS).fill(NONE);

/** The one object for the tag name at these offsets. */
export function internTagName(source: Source, start: number, end: number, hash: number): TagName {
  const slot = Math.imul(hash, 0x9e3779b1) >>> (32 - SLOT_BITS);
  const candidate = known[slot] as TagName;
  const isAlike = candidate.hash === hash && candidate.name.length === end - start;
  if (isAlike && (end - start <= LONGEST_EXACT || source.spells(start, candidate.name))) return candidate;
  return learn(source.decodeName(start, end), hash, slot);
}

function learn(written: string, hash: number, slot: number): TagName {
  const id = html.getTagID(written);
  const tag = { name: id === html.TAG_ID.UNKNOWN ? written : (KNOWN_NAMES[id] as string), id, hash };
  const isKept = written.length > LONGEST_EXACT ? written.length <= LONGEST_KEPT : /^[a-z\d]+$/.test(written);
  if (isKept) known[slot] = tag;
  return tag;
}
