import { isWebUrl, resolveUrl } from '../page/url.js';
import { InvalidValue } from './errors.js';
import { readUserFile } from './files.js';

const MAX_BYTES = 500 << 20;

/** Reads one URL a line. Blank lines and `#` comments are passed over, as are a spreadsheet's heading and quotes. */
export function readUrlList(path: string, charset: string): string[] {
  const urls = [];
  for (const [index, line] of readUserFile(path, MAX_BYTES)
    .split(/\r\n|[\r\n]/)
    .entries()) {
    const cell = line
      .replace(/^[\s,;]+|(?<![\s,;])[\s,;]+$/g, '')
      .replace(/^"\s*(.*?)\s*"$/, (_all, inner) => inner.replaceAll('""', '"'));
    if (cell === '' || cell.startsWith('#')) continue;
    const hasMoreColumns = /\t|["\s][,;]|[,;]["\s]|[,;\s]https?:\/\//i.test(cell.replace(/\?.*=https?:/i, ''));
    const url = hasMoreColumns ? null : resolveUrl(cell, undefined, charset);
    const isHeading = urls.length === 0 && !/\w\.[a-z]{2}|:\/|\d\.\d+\.\d+\.\d/i.test(cell);
    if (url !== null && isWebUrl(url)) urls.push(url);
    else if (!isHeading) {
      const fix = hasMoreColumns ? 'the file must have one column' : 'it must start with http:// or https://';
      throw new InvalidValue(`line ${index + 1} of ${path} is not a URL (${fix}): ${cell.slice(0, 100)}`);
    }
  }
  if (urls.length === 0) throw new InvalidValue(`${path} holds no URLs`);
  return urls;
}
