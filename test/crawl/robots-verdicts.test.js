import { describe, expect, test } from 'vitest';
import { RobotsRules } from '../../dist/crawl/robots.js';
import { corpus, hasCorpora } from '../support/environment.js';

function allows(text, userAgent, address) {
  const url = new URL(address, 'http://s.test');
  return RobotsRules.parse(url.origin, text, userAgent, 0).allows(url.href);
}

test.each([
  ['User-agent: *\nDisallow: /%7Ejoe', '/~joe/a', false],
  ['User-agent: *\nDisallow: /~joe', '/%7ejoe/a', false],
  ['User-agent: *\nDisallow: /a/b', '/a%2Fb', true],
  ['User-agent: *\nDisallow: /*?filter[', '/list?filter[size]=1', false],
  ["User-agent: *\nDisallow: /*?q='a|b", "/?q='a|b", false],
  ['User-agent: *\nDisallow: /新闻 # news', '/新闻/1', false],
  ['User-agent: *\nDisallow: /', '/robots.txt', true],
  ['User-agent: Windrow\nSitemap: http://s.test/map\nUser-agent: other\nDisallow: /', '/a', false],
  ['User-agent: Windrow*\nDisallow: /', '/a', false],
  ['User-agent: Windrower\nDisallow: /', '/a', true],
])('%j on %s allows: %s', (text, path, verdict) => {
  expect(allows(text, 'Windrow/1.0', path)).toBe(verdict);
});

/** The verdicts that Windrow reverses: how many there are, and how to tell them. */
const DEPARTURES = [
  {
    reason: 'RFC 9309, 2.2.2: /robots.txt is implicitly allowed',
    count: 4,
    holds: ({ url, outcome }) => url.endsWith('/robots.txt') && outcome === 'DISALLOWED',
  },
  {
    reason: 'RFC 9309, 2.2.2: characters beyond ASCII are percent-encoded before the comparison',
    count: 2,
    holds: ({ url }) => url.endsWith('/foo/bar/ツ'),
  },
  {
    reason: 'RFC 9309, 2.2.2: escapes of unreserved characters are decoded before the comparison',
    count: 1,
    holds: ({ url, text }) => url.endsWith('/foo/bar/baz') && text.includes('%62%61%7A'),
  },
  {
    reason: 'RFC 9309 has no names with digits, but a bot that has one should obey the group that names it',
    count: 2,
    holds: ({ url, userAgent }) => userAgent === 'AB42bot' && !url.endsWith('/robots.txt'),
  },
];

describe.skipIf(!hasCorpora)('Google’s test suite', () => {
  const verdicts = corpus('robots', 'cases.json')
    .flatMap(({ bytes }) => JSON.parse(bytes))
    .flatMap(({ file, robotstxtBase64, expectations }) =>
      expectations.map((verdict) => ({ file, text: Buffer.from(robotstxtBase64, 'base64').toString(), ...verdict })),
    )
    .filter(({ type }) => type !== 'GOOGLE_SPECIFIC');

  test.each(verdicts.filter((verdict) => !DEPARTURES.some(({ holds }) => holds(verdict))))(
    '$file: $url is $outcome for $userAgent',
    ({ text, userAgent, url, outcome }) => {
      expect(allows(text, userAgent, url)).toBe(outcome === 'ALLOWED');
    },
  );

  test.each(DEPARTURES)('departs from it: $reason', ({ count, holds }) => {
    const reversed = verdicts
      .filter(holds)
      .map(({ text, userAgent, url, outcome }) => allows(text, userAgent, url) !== (outcome === 'ALLOWED'));
    expect(reversed).toEqual(Array(count).fill(true));
  });
});
