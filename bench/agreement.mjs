import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';

/**
 * The peers take all text, scripts included, and two of them do not build the browser's tree.
 * So whitespace is ignored, and a small share of pages may differ; the share is printed.
 */
const LEAST_SAME_TEXT = { small: 0.99, large: 0.99, news: 0.9 };

/** By URL, a digest of each record's text. Throws if a URL comes twice. */
export async function digestRecords(file) {
  const digests = new Map();
  for await (const line of createInterface({ input: createReadStream(file) })) {
    const { _url, url = _url, title, heading, paragraphs } = JSON.parse(line);
    if (digests.has(url)) throw new Error(`${file} has ${url} twice`);
    const text = [title, heading, paragraphs?.join('')]
      .map((part) => (part ?? '').replace(/[\s\x85]+/g, ''))
      .join('\n');
    digests.set(url, createHash('sha256').update(text).digest('base64'));
  }
  return digests;
}

/** `agrees` needs the very same URLs, and enough pages with the same text. */
export function compareRecords(site, ours, theirs) {
  const hasSameUrls = ours.size === theirs.size && [...ours.keys()].every((url) => theirs.has(url));
  const sameText = [...ours].filter(([url, digest]) => theirs.get(url) === digest).length / ours.size;
  return { sameText, agrees: hasSameUrls && sameText >= LEAST_SAME_TEXT[site] };
}
