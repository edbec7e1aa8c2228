// The parts of a rule's schema that hold no steps.
import * as v from 'valibot';
import { isCharset } from '../page/charset.js';
import type { Json } from '../page/json.js';
import { DEFAULTS } from './defaults.js';
import {
  atLeast,
  block,
  byShape,
  byteSize,
  duration,
  looseText,
  named,
  oneOrMore,
  optional,
  share,
  text,
  withDefault,
} from './shapes.js';

export const anyJson = v.any() as v.GenericSchema<Json>;
export const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const headers = v.pipe(
  named('header names to values', v.pipe(looseText, v.regex(/^[^\r\n\0]*$/, 'a header cannot hold a line break'))),
  v.check((map) => Object.keys(map).every((name) => HEADER_NAME.test(name)), 'a header has a bad name'),
);

export const requestEntries = {
  as: optional('The page type that reads the response.', text),
  method: optional(
    'GET by default; POST with `form`, `json` or `body`.',
    v.pipe(text, v.regex(/^[a-z]+$/i, 'expected a method')),
  ),
  form: optional('Form fields to submit.', named('form fields', oneOrMore(looseText))),
  json: optional('A JSON body.', anyJson),
  body: optional('A body as it is written, for what `form` and `json` cannot say.', v.string()),
  headers: optional('Headers for this request.', headers),
};

export const start = byShape('a URL, or a map with url, file, sitemap or feed', {
  scalar: text,
  map: block({
    url: optional('A URL, with ranges such as {1..50}.', text),
    file: optional('A file with one URL a line.', text),
    sitemap: optional('The URL of a sitemap, a sitemap index or a robots.txt that lists them.', text),
    feed: optional('The URL of an RSS or Atom feed.', text),
    ...requestEntries,
  }),
});

export const scope = block({
  allow: optional('Regexes; a link must match one.', oneOrMore(text)),
  deny: optional('Regexes; a URL that matches one is never fetched.', oneOrMore(text)),
  hosts: optional('Hosts to crawl: example.com, *.example.com or *.', oneOrMore(text)),
  depth: optional('How many links away from a start URL to go.', atLeast(0)),
  pages: optional('The most pages to fetch.', atLeast(1)),
  ignoreParams: optional('Query parameters that do not make a page different; * is any text.', oneOrMore(text)),
  traps: optional('false turns off the guard against endless URLs.', v.boolean()),
  identity: optional(
    'Regex rewrites of the address by which repeats are known.',
    oneOrMore(block({ regex: text, with: v.optional(looseText, '') })),
  ),
});

export const httpEntries = {
  delay: withDefault('The mean gap between requests to one host.', duration, DEFAULTS.http.delay),
  jitter: withDefault('How far a gap may be from `delay`, as a share of it.', share, DEFAULTS.http.jitter),
  concurrency: withDefault('Requests at a time to one host.', atLeast(1), DEFAULTS.http.concurrency),
  timeout: withDefault(
    'The time for a whole response.',
    v.pipe(duration, v.minValue(1, 'cannot be 0')),
    DEFAULTS.http.timeout,
  ),
  retries: withDefault('Further tries after a passing failure.', atLeast(0), DEFAULTS.http.retries),
  robots: withDefault('Whether to obey robots.txt.', v.boolean(), DEFAULTS.http.robots),
  userAgent: withDefault('The User-Agent header; a list rotates.', oneOrMore(text), DEFAULTS.http.userAgent),
  headers: optional('Headers for the hosts that the rule names.', headers),
  referer: withDefault(
    'true for the linking page, self for the page itself, false for none, or a URL.',
    v.union([v.boolean(), text]),
    DEFAULTS.http.referer,
  ),
  charset: optional(
    'The charset of pages, and of text put into start requests.',
    v.pipe(
      text,
      v.check(isCharset, ({ input }) => `"${input}" is not a charset that browsers know; try utf-8, gbk or big5`),
    ),
  ),
  redirects: withDefault('The most redirects in a row.', atLeast(0), DEFAULTS.http.redirects),
  refuseRedirects: optional(
    'The kinds of redirect not to follow.',
    oneOrMore(v.picklist(['all', 'relative', 'circular'])),
  ),
  maxBytes: optional('The largest page or download, once decompressed.', byteSize),
  cookies: optional(
    'Cookies to begin with: as a header has them, as a map, or in a cookies.txt file. false keeps none.',
    byShape('text, a map or false', { scalar: v.union([text, v.boolean()]), map: named('names to values', looseText) }),
  ),
  proxy: optional('The URL of an HTTP or SOCKS proxy; a list rotates.', oneOrMore(text)),
};

export const render = byShape('true, or a map with waitFor, scroll or click', {
  scalar: v.boolean(),
  map: block({
    waitFor: optional('A selector to wait for, or a number of milliseconds.', v.union([text, atLeast(0)])),
    scroll: optional('Scroll down this often; true for as long as more comes.', v.union([v.boolean(), atLeast(0)])),
    click: optional('Selectors to click, for as long as that brings more.', oneOrMore(text)),
    clickEach: optional('A selector whose matches are each clicked once, such as tabs or page numbers.', text),
    keep: optional('A selector for the rows to keep when a click or a scroll replaces them.', text),
  }),
});

export const expect = block({
  records: optional('The least number of records; 1 if the rule has fields.', atLeast(0)),
  filled: optional('By field, the least share of records that have it.', named('fields to shares', share)),
  failures: withDefault('The largest share of pages that may fail.', share, DEFAULTS.expect.failures),
  collapse: withDefault(
    "The share of the last good pass's records, or of a field's fill rate, that must remain; false for no alarm.",
    byShape('a share from 0 to 1, or false', {
      scalar: v.union([share, v.literal(false)], 'expected a share from 0 to 1, or false'),
    }),
    DEFAULTS.expect.collapse,
  ),
});

const fileTypes = oneOrMore(
  v.pipe(looseText, v.regex(/^\*?\.?[a-z\d]+(?:\.[a-z\d]+)?$/i, 'expected the ending of a file, such as pdf')),
);

export const mirror = block({
  dir: withDefault('The folder of the copy.', text, DEFAULTS.mirror.dir),
  types: optional('The only file types, other than pages, to fetch; wherever they lie.', fileTypes),
  leaveRemote: optional('File types whose links stay on the site.', fileTypes),
  index: optional('Pages to save as index.html: the ends of their URLs, or regexes.', oneOrMore(text)),
  nameLength: withDefault(
    'The most bytes in the name of a file or folder.',
    v.pipe(atLeast(8), v.maxValue(DEFAULTS.mirror.nameLength, `the most is ${DEFAULTS.mirror.nameLength}`)),
    DEFAULTS.mirror.nameLength,
  ),
  patterns: optional('Regexes for further URLs to fetch and rewrite; group 1 if there is one.', oneOrMore(text)),
  warc: optional(
    'Keep the responses in a WARC file too: true, or its path.',
    v.union([v.boolean(), v.pipe(text, v.regex(/\.warc(?:\.gz)?$/i, 'its name must end in .warc.gz or .warc'))]),
  ),
});

export const changes = block({
  ignore: optional('Fields whose values may differ without the record counting as changed.', oneOrMore(text)),
});
