import { escapeRegex } from '../../rule/regex.js';

export interface Filter {
  /** Words that a record must all have, in any case, somewhere in its values. */
  q?: string | undefined;
  table?: string | undefined;
}

/** Lines are searched as bytes, one a character: a million of them are neither decoded nor parsed. */
const asBytes = (text: string) => escapeRegex(Buffer.from(text).toString('latin1'));
const NOT_IN_A_KEY = '(?![^"\\\\\\n]*":)';

const NOT_IN_AN_ESCAPE = '(?<!(?<!\\\\)\\\\)';
/** Such a word may match the JSON around the values, so the lines that have it are parsed after all. */
const LIKE_SYNTAX = /[{}[\]:,"\\]|^n?u?l{0,2}$/i;

const valuesIn = (data: unknown): unknown[] =>
  typeof data === 'object' ? Object.values(data ?? {}).flatMap(valuesIn) : [data];

function wordPattern(word: string): string {
  const spellings = Array.from(word, (char) => {
    const cases = new Set([char, char.toLowerCase(), char.toUpperCase()].filter((one) => one.length === char.length));
    return `(?:${Array.from(cases, (one) => asBytes(JSON.stringify(one).slice(1, -1))).join('|')})`;
  });
  return NOT_IN_AN_ESCAPE + spellings.join('') + NOT_IN_A_KEY;
}

/** Gives what finds the lines that pass, in whole lines of JSON. Each comes with its line break. */
export function compileFilter({ q = '', table }: Filter): (bytes: Buffer) => [start: number, end: number][] {
  const words = (q.match(/\S+/g) ?? []).sort((a, b) => b.length - a.length);
  const inTable = table === undefined ? [] : [asBytes(`"_table":${JSON.stringify(table)}`)];
  const [first = '[^]', ...others] = [...words.map(wordPattern), ...inTable];
  const finder = new RegExp(first, 'g');
  const tests = others.map((pattern) => new RegExp(pattern));
  const doubtful = words.filter((word) => LIKE_SYNTAX.test(word)).map((word) => word.toLowerCase());
  const isInValues = (line: Buffer) => {
    const values = valuesIn(JSON.parse(line.toString())).join('\n').toLowerCase();
    return doubtful.every((word) => values.includes(word));
  };
  return (bytes) => {
    const text = bytes.toString('latin1');
    const spans: [number, number][] = [];
    for (finder.lastIndex = 0; finder.test(text); ) {
      const at = finder.lastIndex - 1;
      const [start, end] = [text.lastIndexOf('\n', at - 1) + 1, text.indexOf('\n', at) + 1];
      const hasAll = tests.every((test) => test.test(text.slice(start, end)));
      if (hasAll && (doubtful.length === 0 || isInValues(bytes.subarray(start, end)))) spans.push([start, end]);
      finder.lastIndex = end;
    }
    return spans;
  };
}
