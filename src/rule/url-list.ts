import { isWebUrl, resolveUrl } from '../page/url.js';
import { InvalidValue } from './errors.js';
import { readUserFile } from './files.js';

const MAX_BYTES = 500 << 20;
const LOOKS_LIKE_ADDRESS = /\w\.[a-z]{2}|:\/|\d\.\d+\.\d+\.\d/i;
/** Signs of a second column that no URL has. */
const COLUMN_BREAK = /\t|["\s][,;]|[,;]["\s]|^[^?]*[,;\s]https?:\/\//i;

/** Reads one URL a line. Blank lines and `#` comments are passed over, as are a spreadsheet's heading and quotes. */
export function readUrlList(path: string, charset: string): string[] {
  const urls = [];
  // Commas are common in URLs, so they divide columns only in a CSV file, or under a heading that has them.
  let divider = /\.csv$/i.test(path) ? /[,;]/ : undefined;
  const lines = readUserFile(path, MAX_BYTES).split(/\r\n|[\r\n]/);
  for (const [index, line] of lines.entries()) {
    const trimmed = line.replace(/^[\s,;]+|(?<![\s,;])[\s,;]+$/g, '');
    const quoted = /^"((?:[^"]|"")*)"$/.exec(trimmed)?.[1];
    const cell = quoted?.replaceAll('""', '"').trim() ?? trimmed;
    if (cell === '' || cell.startsWith('#')) continue;
    if (urls.length === 0 && !LOOKS_LIKE_ADDRESS.test(cell)) {
      divider = /[,;]/.test(cell) && quoted === undefined && !cell.startsWith('sep=') ? /[,;]/ : undefined;
      continue;
    }
    const hasMoreColumns = quoted === undefined && (COLUMN_BREAK.test(cell) || divider?.test(cell));
    const url = hasMoreColumns ? null : resolveUrl(cell, undefined, charset);
    if (url === null || !isWebUrl(url)) {
      const fix = hasMoreColumns ? 'the file must have one column' : 'it must start with http:// or https://';
      throw new InvalidValue(`line ${index + 1} of ${path} is not a URL (${fix}): ${cell.slice(0, 100)}`);
    }
    urls.push(url);
  }
  if (urls.length === 0) throw new InvalidValue(`${path} holds no URLs`);
  return urls;
}
