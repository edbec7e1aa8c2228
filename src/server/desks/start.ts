import { fromCurl } from '../../import/curl.js';
import { plainUrl } from '../../import/draft.js';
import { encodeUrlComponent, isWebUrl } from '../../page/url.js';
import { UsageError } from '../../rule/errors.js';
import { firstUrlIn } from '../../rule/load.js';
import { escapeRegex } from '../../rule/regex.js';
import { mapStrings } from '../../rule/secrets.js';
import { originIn } from '../secrets.js';
import type { Outcome } from './edits.js';
import type { RuleText } from './rule-text.js';

/** A profile is not valid without a `url`, so this holds its place until something is clicked. */
export const STAND_IN_URL = 'pageUrl';

/** The charsets in which an engine's address may have the query. */
const QUERY_CHARSETS = ['utf-8', 'gbk', 'big5', 'shift_jis', 'euc-kr'];

/** `input` is a URL or a cURL line. With `query`, the words that it searches for, the rule becomes an engine's profile. */
export function setStart(text: RuleText, input: string, query: string | undefined): Outcome {
  const request = /^\s*curl(?:\.exe)?\s/i.test(input) ? fromCurl(input) : undefined;
  const start = request?.start ?? plainUrl(webAddressIn(input.trim()));
  const origin = originAt(start);
  if (text.get('start') !== undefined && originAt(text.get('start')) !== origin) forgetCredentials(text);
  text.set(['start'], query === undefined ? start : asProfile(text, start, query));
  text.noteAt('start', request?.notes ?? []);
  for (const block of ['vars', 'http'] as const)
    for (const [key, value] of Object.entries(request?.[block] ?? {})) text.set([block, key], value);
  return {
    summary: ['Set the start.', ...(request?.notes ?? [])].join(' '),
    secrets: { values: request?.secrets ?? {}, origin },
  };
}

const originAt = (start: unknown) => originIn(firstUrlIn(start));

/** They were meant for another site. */
function forgetCredentials(text: RuleText): void {
  for (const path of [['http', 'headers'], ['http', 'cookies'], ['login']]) text.set(path, undefined);
  const written = text.toString().replace(/^start:.*/m, '');
  for (const name of text.keysOf('vars'))
    if (text.get('vars', name) == null && !written.includes(`\${${name}}`)) text.set(['vars', name], undefined);
}

/** As a person types it, perhaps with no scheme. */
export function webAddressIn(input: string): string {
  const isLocal = /^(?:localhost|[\d.]+|\[.*\])(?:[:/]|$)/.test(input);
  const url = /^[a-z][a-z\d+.-]*:\/\//i.test(input) ? input : `${isLocal ? 'http' : 'https'}://${input}`;
  if (!URL.canParse(url) || !isWebUrl(new URL(url).href))
    throw new UsageError('this is neither a web address nor a cURL line');
  return url;
}

function asProfile<Start>(text: RuleText, start: Start, query: string): Start {
  for (const charset of QUERY_CHARSETS) {
    const spellings = Array.from(query, (char) =>
      char === ' ' ? '(?: |\\+|%20)' : `(?:${escapeRegex(char)}|${escapeRegex(encodeUrlComponent(char, charset))})`,
    );
    // Only a whole value or path segment: a short query may also be a part of the host's name.
    const asked = new RegExp(`(?<=^|=|[^/]/)${spellings.join('')}(?=$|[&/#;]|\\.[a-z]+$)`, 'gi');
    const templated = mapStrings(start, (part) => part.replace(asked, () => '${query}'));
    if (JSON.stringify(templated) === JSON.stringify(start)) continue;
    text.set(['search'], { categories: ['general'], ...(text.get('search') as object), sample: query });
    if (charset !== 'utf-8') text.set(['http', 'charset'], charset);
    if (text.get('fields') === undefined) text.set(['fields', 'url'], STAND_IN_URL);
    return templated;
  }
  throw new UsageError(
    `"${query}" is not in that request: search for it on the engine, and copy the address of the results`,
  );
}
