import { describe, expect, test } from 'vitest';
import { fromCurl } from '../../dist/import/curl.js';
import { extract } from '../../dist/index.js';
import { curlPath } from '../support/environment.js';
import { NOT_FOUND, serve } from '../support/site.js';
import { crawl, folder } from '../support/windrow.js';

/** By what it shows: the words after the address, and what the server is to get. */
const COMMANDS = {
  'headers, cookies and continued lines': [
    `\\\n  -H 'X-Csrf-Token: t0ken-value' \\\n  -H 'X-Note: \${a} {cookie}' -b 'a=1; b=2' -A 'Agent/1' -e http://s.test/ -u 'ann:p w' --compressed`,
    {
      method: 'GET',
      'x-csrf-token': 't0ken-value',
      'x-note': '${a} {cookie}',
      cookie: 'a=1; b=2',
      'user-agent': 'Agent/1',
      referer: 'http://s.test/',
      authorization: `Basic ${btoa('ann:p w')}`,
    },
  ],
  'a form': [
    `-d a=1 -d 'a=%24%7Bx%7D' --data-urlencode 'q=新闻 &'`,
    {
      method: 'POST',
      body: 'a=1&a=%24%7Bx%7D&q=新闻+%26'.replace('新闻', encodeURI('新闻')),
      'content-type': 'application/x-www-form-urlencoded',
    },
  ],
  'a form in GBK': [`--data-raw 'q=%D0%C2%CE%C5&flag'`, { body: 'q=%D0%C2%CE%C5&flag' }],
  'JSON in ANSI quotes': [
    `-XPUT -H 'Content-Type: application/json;charset=UTF-8' --data-raw $'{"q":"it\\'s \\xe6\\x96\\xb0\\u0021 \${v} {1..3}","f":{}}'`,
    { method: 'PUT', body: `{"q":"it's 新! \${v} {1..3}","f":{}}`, 'content-type': 'application/json;charset=UTF-8' },
  ],
  'long numbers': [
    `--json '{"id":1234567890123456789012,"n":1.10,"t":"\${v}"}'`,
    {
      body: '{"id":1234567890123456789012,"n":1.10,"t":"${v}"}',
      'content-type': 'application/json',
      accept: 'application/json',
    },
  ],
  XML: [
    `-H "Content-Type: text/xml" --data-binary "<q a=\\"1\\"/>"`,
    { body: '<q a="1"/>', 'content-type': 'text/xml' },
  ],
  'data in the query': ['-sG -d q=1 -d r=2', { method: 'GET', url: '/p?x=1&q=1&r=2', body: '' }],
};

describe.each(Object.keys(COMMANDS))('%s', (name) => {
  const [words, expected] = COMMANDS[name];
  async function requestBy(send) {
    const site = await serve(({ url }) => (url === '/robots.txt' ? NOT_FOUND : 'ok'));
    await send(`curl '${site.url}/p?x=1' ${words}`);
    const { url, method, headers, body } = site.requests.at(-1);
    return { url, method, body: Buffer.from(body, 'latin1').toString(), ...headers };
  }

  test('the rule sends the request', async () => {
    const request = await requestBy((line) => {
      const { secrets, notes: _notes, ...rule } = fromCurl(line);
      return crawl(rule, { vars: secrets });
    });
    expect(request).toMatchObject(expected);
  });

  test.skipIf(!curlPath)('and so does curl', async () => {
    expect(await requestBy((line) => folder().start('bash', ['-c', line], { no_proxy: '*' }))).toMatchObject(expected);
  });
});

test('secrets become vars, and what a browser says of itself is dropped', () => {
  const line = `curl --url 'https://ann:pw@s.test/?f=\\{a,b\\}\${c}' -H 'cookie: s=1' -H 'x-api-key: k' -H 'sec-ch-ua: "A"' -H 'Accept-Encoding: br' -H 'If-None-Match: e' -H 'Content-Length: 0' -H 'Accept: */*' -k`;
  expect(fromCurl(line)).toEqual({
    start: 'https://s.test/?f=%7Ba,b%7D$%7Bc%7D',
    http: {
      cookies: '${cookie}',
      headers: { 'x-api-key': '${api_key}', Accept: '*/*', Authorization: '${authorization}' },
    },
    vars: { api_key: null, cookie: null, authorization: null },
    secrets: { api_key: 'k', cookie: 's=1', authorization: `Basic ${btoa('ann:pw')}` },
    notes: ['--insecure is left out.'],
  });
});

test.each([
  'curl ^"https://s.test/?a=1^&b=^%^41^" ^\r\n  -H ^"content-type: application/json^" ^\r\n  --data-raw ^"^{^\\^"q^\\^":^\\^"it\'s a^&b^\\^"^}^"',
  'curl "https://s.test/?a=1&b="%"41" ^\n  -H "content-type: application/json" --data-raw "{""q"":""it\'s a&b""}"',
])('a command for cmd is read: %j', (line) => {
  expect(fromCurl(line).start).toEqual({ url: 'https://s.test/?a=1&b=%41', json: { q: "it's a&b" } });
});

test.each([
  ['curl s.test -d @data.txt', /names a file/],
  ['curl s.test --data-urlencode q@data.txt', /names a file/],
  ['curl s.test -b cookies.txt', /names a file/],
  ['curl s.test -H @headers.txt', /names a file/],
  ['curl s.test -F a=1', /multipart/],
  ["curl 's.test", /never closed/],
  ['curl s.test | jq .', /goes on with "\|"/],
  ['curl s.test -H', /ends before/],
  ['curl -s', /no address/],
  ['curl file:///page.html', /no http/],
  ['wget s.test', /no cURL command/],
])('%s is refused', (line, message) => {
  expect(() => fromCurl(line)).toThrow(message);
});

test.each([
  ['{"q":"${value}"}', '{"q":"a\\"<&"}'],
  ['<q>${value}</q>', '<q>a&#34;&#60;&#38;</q>'],
  ['q=${value}', 'q=a%22%3C%26'],
])('a value is escaped for the body %s', async (body, sent) => {
  const { links } = await extract({ next: { get: ['p', 'text'], body } }, '<p>a"&lt;&amp;</p>', {
    url: 'http://s.test/',
  });
  expect(links).toMatchObject([{ method: 'POST', body: sent }]);
});
