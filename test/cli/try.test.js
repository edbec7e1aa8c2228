import { expect, test } from 'vitest';
import { deadUrl, redirect, serve } from '../support/site.js';
import { folder, parseLines } from '../support/windrow.js';

const PAGE = '<div class="list"><p class="item"><a href="/a">£1.50</a></p></div><a class="next" href="?p=2">more</a>';
const RULE = `
start: http://s.test/shop/
rows: .item
fields:
  price: [{ css: a }, { replace: ['£', ''] }, number]
follow: a
next: a.next`;

test('--json gives the records, links and failures of a saved page', async () => {
  const { code, stdout } = await folder({ 'r.yaml': RULE, 'p.html': PAGE }).windrow(
    'try',
    'r.yaml',
    'p.html',
    '--json',
  );
  expect([code, JSON.parse(stdout)]).toEqual([
    0,
    {
      records: [{ price: 1.5, _url: expect.stringMatching(/^file:.*p\.html$/) }],
      links: [
        { url: 'http://s.test/a', kind: 'follow' },
        { url: 'http://s.test/shop/?p=2', kind: 'next' },
      ],
      failures: [],
    },
  ]);
});

test('--trace shows the value after every step', async () => {
  const { stdout, stderr } = await folder({ 'r.yaml': RULE, 'p.html': PAGE }).windrow(
    'try',
    'r.yaml',
    'p.html',
    '--trace',
  );
  expect(stderr).toContain(
    'r.price (row 1)\n  css: a → <a href="/a">£1.50</a>\n  replace: ["£",""] → "1.50"\n  number → 1.5\n',
  );
  expect(parseLines(stdout)).toHaveLength(1);
});

test.each([
  ['div.list > p.itme a', PAGE, '"div.list > p" matches 1, but then ".itme" matches nothing\n    did you mean .item?'],
  ['//div/p[@id="x"]/a', PAGE, '"//div/p" matches 1, but then "[@id="x"]" matches nothing'],
  [
    '$.data.itmes[0]',
    '{"data": {"items": []}}',
    '"$.data" matches 1, but then ".itmes" matches nothing\n    the keys here are: items',
  ],
  [['a', { attr: 'src' }], PAGE, 'the attributes of the first <a> are: href'],
  ['//svg', '<svg></svg>', '*[local-name()="svg"]'],
  [['table', { css: '> tr' }], '<table><tr><td>1</table>', 'write > tbody> tr'],
])('--trace says where %j stopped matching', async (field, page, hint) => {
  const { stderr } = await folder({ 'r.json': { fields: { it: field } }, page }).windrow(
    'try',
    'r.json',
    'page',
    '--trace',
  );
  expect(stderr).toContain(hint);
});

test('a URL is fetched through its redirects, and --as picks the type', async () => {
  const site = await serve({ '/': redirect('/end'), '/end': '<h1>x</h1>' });
  const { windrow } = folder({
    'r.json': { start: { url: site.url, as: 'post' }, pages: { post: { fields: { title: 'h1' } } } },
  });
  const expected = [{ title: 'x', _url: `${site.url}/end` }];
  expect(parseLines((await windrow('try', 'r.json', `${site.url}/end`, '--as', 'post')).stdout)).toEqual(expected);
  expect(parseLines((await windrow('try', 'r.json')).stdout)).toEqual(expected);
  expect(await windrow('try', 'r.json', site.url, '--as', 'psot')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('did you mean "post"?'),
  });
  expect(await windrow('try', 'r.json', await deadUrl())).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('connection refused'),
  });
});

test('a page that a browser saved as UTF-8 is read as that, whatever its meta tag says', async () => {
  const { windrow } = folder({ 'r.yaml': 'fields: { a: p }', 'p.html': '<meta charset=gb2312><p>中文' });
  expect(parseLines((await windrow('try', 'r.yaml', 'p.html')).stdout)).toMatchObject([{ a: '中文' }]);
});

test('check says what a rule gives', async () => {
  const { windrow } = folder({ 'r.yaml': RULE });
  expect(await windrow('check', 'r.yaml')).toEqual({
    code: 0,
    stdout: '',
    stderr: 'r.yaml is valid: 1 start URL; r (price)\n',
  });
});
