// Splits a pasted command into its words. Nothing is expanded or run.
import { bytesToText } from '../page/charset.js';
import { UsageError } from '../rule/errors.js';

const CONTROLS: Record<string, string> = { a: '\x07', b: '\b', e: '\x1b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };
const BASH_PIECE =
  /(\s+)|\\\r?\n|\$'((?:[^'\\]|\\.)*)'|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|(['"])|([|;&<>`]|\$\()|./gsy;
const WINDOWS_PIECE = /(\\*)"|\s+|./gsy;

const unclosed = () => new UsageError('a quote in the command is never closed; was all of it pasted?');

/** The inside of `$'…'`. A run of `\x` or octal escapes is the bytes of UTF-8. */
function unescapeAnsi(text: string): string {
  const toByte = (digits: string) =>
    digits[0] === 'x' ? Number.parseInt(digits.slice(1), 16) : Number.parseInt(digits, 8);
  return text.replace(
    /((?:\\(?:x[\da-fA-F]{1,2}|[0-7]{1,3}))+)|\\(?:u([\da-fA-F]{1,4})|U(00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|(.))/gs,
    (whole, bytes, short, long, char) => {
      if (bytes) return bytesToText(Buffer.from(bytes.split('\\').slice(1).map(toByte)), 'windows-1252');
      if (char === undefined) return String.fromCodePoint(Number.parseInt(short ?? long, 16));
      return CONTROLS[char] ?? (/['"\\?]/.test(char) ? char : whole);
    },
  );
}

function bashWords(line: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  for (const [piece, space, ansi, single, double, escaped, open, operator] of `${line} `.matchAll(BASH_PIECE)) {
    if (open) throw unclosed();
    // An unquoted address keeps its `&`, as the person meant it to.
    if (operator && !(operator === '&' && word !== undefined))
      throw new UsageError(`the command goes on with "${operator}"; paste one cURL command, with nothing after it`);
    if (space) {
      if (word !== undefined) words.push(word);
      word = undefined;
    } else if (!/^\\\r?\n$/.test(piece)) {
      const inDouble = double?.replace(/\\(?:\r?\n|([$`"\\]))/g, '$1');
      word = (word ?? '') + (ansi === undefined ? (single ?? inDouble ?? escaped ?? piece) : unescapeAnsi(ansi));
    }
  }
  return words;
}

/** cmd takes the carets out, and then the program's own start-up code reads the quotes. */
function cmdWords(line: string): string[] {
  const plain = line.replace(/"[^"]*"|\^\r?\n(\r?\n)?|\^(.)/gs, (whole, blank, char) =>
    whole[0] === '"' ? whole : blank ? '\n' : (char ?? ''),
  );
  const words: string[] = [];
  let [word, isQuoted, justClosed]: [string | undefined, boolean, boolean] = [undefined, false, false];
  for (const [piece, slashes] of `${plain} `.matchAll(WINDOWS_PIECE)) {
    const closes: boolean = slashes !== undefined && slashes.length % 2 === 0 && isQuoted;
    if (slashes !== undefined) {
      const isPlainQuote = slashes.length % 2 === 1;
      word =
        (word ?? '') + '\\'.repeat(slashes.length >> 1) + (isPlainQuote || (justClosed && slashes === '') ? '"' : '');
      if (!isPlainQuote) isQuoted = !isQuoted;
    } else if (isQuoted || piece.trim() !== '') word = (word ?? '') + piece;
    else {
      if (word !== undefined) words.push(word);
      word = undefined;
    }
    justClosed = closes;
  }
  if (isQuoted) throw unclosed();
  return words;
}

export function shellWords(line: string): string[] {
  const isForCmd = /^\s*curl\.exe\s[^']*?"|^[^'"]*\^"|^[^']*\s\^\r?\n/i.test(line);
  return (isForCmd ? cmdWords : bashWords)(line.trim());
}
