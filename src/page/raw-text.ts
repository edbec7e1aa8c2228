import { isSpace, type Source } from './source.js';
import { spells } from './tag-names.js';

const SLASH = 47;
const GREATER_THAN = 62;

/** The offset of the end tag that closes a `<style>`, `<title>` or the like; the source's length if there is none. */
export function rawTextEnd(source: Source, from: number, name: string): number {
  const { view } = source;
  for (let at = view.indexOf('<', from); at !== -1; at = view.indexOf('<', at + 1)) {
    if (isEndTag(source, at, name)) return at;
  }
  return view.length;
}

const IN_SCRIPT_COMMENT = /-->|<\/?script[\t\n\f\r />]/gi;

/** As `rawTextEnd`, but inside `<!-- -->` a script may write a whole `<script></script>` without ending itself. */
export function scriptEnd(source: Source, from: number): number {
  const { view } = source;
  for (let at = view.indexOf('<', from); at !== -1; at = view.indexOf('<', at + 1)) {
    if (isEndTag(source, at, 'script')) return at;
    if (!view.startsWith('!--', at + 1)) continue;

    let inInnerScript = false;
    IN_SCRIPT_COMMENT.lastIndex = at + 2;
    for (;;) {
      const match = IN_SCRIPT_COMMENT.exec(view);
      if (match === null) return view.length;
      at = match.index;
      if (match[0] === '-->') break;
      const closes = match[0][1] === '/';
      if (closes && !inInnerScript) return at;
      inInnerScript = !closes;
    }
  }
  return view.length;
}

function isEndTag({ bytes }: Source, at: number, name: string): boolean {
  const nameEnd = at + 2 + name.length;
  if (nameEnd >= bytes.length || bytes[at + 1] !== SLASH || !spells(bytes, at + 2, nameEnd, name)) return false;
  const after = bytes[nameEnd] as number;
  return after === GREATER_THAN || after === SLASH || isSpace(after);
}
