import { escapeRegex } from '../../rule/regex.js';

export interface Filter {
  /** Words that a record must all have, in any case, somewhere in its values. */
  q?: string | undefined;
  table?: string | undefined;
}

/** Lines are searched as bytes, one a character: a million of them are neither decoded nor parsed. */
const asBytes = (text: string) => escapeRegex(Buffer.from(text).toString('latin1'));
const NOT_IN_A_KEY = '(?![^"\\\\\\n]*":)';

function wordPattern(word: string): string {
  const spellings = Array.from(word, (char) => {
    const cases = new Set([char, char.toLowerCase(), char.toUpperCase()].filter((one) => one.length === char.length));
    return `(?:${Array.from(cases, (one) => asBytes(JSON.stringify(one).slice(1, -1))).join('|')})`;
  });
  return spellings.join('') + NOT_IN_A_KEY;
}

/** Gives what finds the lines that pass, in whole lines of JSON. Each comes with its line break. */
export function compileFilter({ q = '', table }: Filter): (bytes: Buffer) => [start: number, end: number][] {
  const words = (q.match(/\S+/g) ?? []).sort((a, b) => b.length - a.length);
  const inTable = table === undefined ? [] : [asBytes(`"_table":${JSON.stringify(table)}`)];
  const [first = '[^]', ...others] = [...words.map(wordPattern), ...inTable];
  const finder = new RegExp(first, 'g');
  const tests = others.map((pattern) => new RegExp(pattern));
  return (bytes) => {
    const text = bytes.toString('latin1');
    const spans: [number, number][] = [];
    for (finder.lastIndex = 0; finder.test(text); ) {
      const at = finder.lastIndex - 1;
      const [start, end] = [text.lastIndexOf('\n', at - 1) + 1, text.indexOf('\n', at) + 1];
      if (tests.every((test) => test.test(text.slice(start, end)))) spans.push([start, end]);
      finder.lastIndex = end;
    }
    return spans;
  };
}
