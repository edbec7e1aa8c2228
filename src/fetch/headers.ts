import { percentEscape, resolveUrl } from '../page/url.js';

/** Where a redirect leads. Bytes outside ASCII go back to the server as they came, whatever their charset. */
export function redirectTarget(location: string, from: string): string | null {
  const escaped = location.replace(/[\x80-\xff]/g, percentEscape);
  return resolveUrl(escaped, from, 'utf-8');
}

/** A Retry-After header, as milliseconds from now. */
export function retryAfterMs(headers: Record<string, string>): number | undefined {
  const value = headers['retry-after']?.trim() ?? '';
  // Counting from the server's own Date makes up for a clock that is wrong at either end.
  const wait = /^\d+$/.test(value)
    ? Number(value) * 1000
    : Date.parse(value) - (Date.parse(headers.date ?? '') || Date.now());
  return wait >= 0 ? wait : undefined;
}

/** A value from a rule or a page, as a header can carry it: one line, in UTF-8. */
export function toHeaderValue(text: string): string {
  return /[^ -~]/.test(text) ? Buffer.from(text.replace(/[^\t -~\u0080-\uffff]+/g, ' ')).toString('latin1') : text;
}
