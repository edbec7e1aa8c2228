import { Byte, isSpace, type Source } from './source.js';

/** The offset of the end tag that closes a `<style>`, `<title>` or the like; the source's length if there is none. */
export function rawTextEnd(source: Source, from: number, name: string): number {
  let at = source.find(Byte.LessThan, from);
  while (at < source.length && !isEndTag(source, at, name)) at = source.find(Byte.LessThan, at + 1);
  return at;
}

/** As `rawTextEnd`, but inside `<!-- -->` a script may write a whole `<script></script>` without ending itself. */
export function scriptEnd(source: Source, from: number): number {
  /** Where the `-->` of the open comment is, or the source's length. */
  let commentEnd = 0;
  let inInnerScript = false;
  let at = source.find(Byte.LessThan, from);
  for (; at < source.length; at = source.find(Byte.LessThan, at + 1)) {
    if (at > commentEnd) inInnerScript = false;
    if (isEndTag(source, at, 'script')) {
      if (!inInnerScript) break;
      inInnerScript = false;
    } else if (at < commentEnd) {
      inInnerScript ||= isName(source, at + 1, 'script');
    } else if (source.spells(at + 1, '!--')) {
      commentEnd = source.bytes.indexOf('-->', at + 2);
      if (commentEnd === -1) commentEnd = source.length;
    }
  }
  return at;
}

function isEndTag(source: Source, at: number, name: string): boolean {
  return source.spells(at + 1, '/') && isName(source, at + 2, name);
}

function isName(source: Source, at: number, name: string): boolean {
  if (at + name.length >= source.length || !source.spells(at, name)) return false;
  const after = source.bytes[at + name.length] as number;
  return after === Byte.GreaterThan || after === Byte.Slash || isSpace(after);
}
