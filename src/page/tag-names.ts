import { html } from 'parse5';
import { lowerCaseByte, type Source } from './source.js';

export interface TagName {
  readonly name: string;
  readonly id: html.TAG_ID;
}

/** A fixed table in which a newcomer evicts its rival, so that invented names cannot make it grow. */
const SLOTS = 4096;
const LONGEST_KEPT = 64;
const known: (TagName | null)[] = new Array(SLOTS).fill(null);

/** The one object for the tag name at these offsets. `hash` is any function of its bytes that ignores case. */
export function internTagName(source: Source, start: number, end: number, hash: number): TagName {
  const slot = hash & (SLOTS - 1);
  const candidate = known[slot];
  if (candidate && spells(source.bytes, start, end, candidate.name)) return candidate;
  // As a property key the name becomes V8's own unique copy, which compares by address.
  const [name = ''] = Object.keys({ [source.decodeName(start, end)]: true });
  const tag = { name, id: html.getTagID(name) };
  if (name.length === end - start && name.length <= LONGEST_KEPT) known[slot] = tag;
  return tag;
}

/** Whether the bytes spell this lower-case ASCII word, in any case. */
export function spells(bytes: Buffer, start: number, end: number, word: string): boolean {
  if (end - start !== word.length) return false;
  for (let i = 0; i < word.length; i++) {
    if (lowerCaseByte(bytes[start + i] as number) !== word.charCodeAt(i)) return false;
  }
  return true;
}
