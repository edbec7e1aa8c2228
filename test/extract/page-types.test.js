import { describe, expect, test } from 'vitest';
import { extract } from '../../dist/index.js';
import { bytes } from '../support/site.js';
import { PAGE_URL, withoutUrl } from '../support/windrow.js';

const on = (rule, page, options) => extract(rule, page, { url: PAGE_URL, ...options });

test('a record has its fields in rule order, then _url, then _table if tables are mixed', async () => {
  const rule = {
    name: 'top',
    fields: { b: 'p', constructor: 'p' },
    pages: { all: { match: '.', fields: { a: 'p' } } },
  };
  const { records } = await on(rule, '<p>x');
  expect(records.map((record) => JSON.stringify(record))).toEqual([
    `{"b":"x","constructor":"x","_url":"${PAGE_URL}","_table":"top"}`,
    `{"a":"x","_url":"${PAGE_URL}","_table":"all"}`,
  ]);
});

test.each([
  [{ match: '/dir/' }, true],
  [{ match: '/other/' }, false],
  [{ match: '/dir/', when: 'h2' }, false],
  [{ when: 'hr' }, true],
  [{ when: { get: 'h1', contains: 'NEWS' } }, true],
  [{ when: { get: 'h1', contains: 'NEWS', caseSensitive: true } }, false],
  [{ when: { get: 'h1', equals: 'news' } }, false],
  [{ when: { get: 'h1', matches: '^daily' } }, true],
  [{ when: { get: 'h2', not: true } }, true],
  [{ when: { contains: '<hr>' } }, true],
  [{}, false],
])('a type with %j applies: %s', async (selection, applies) => {
  const { records } = await on({ pages: { t: { ...selection, fields: { title: 'h1' } } } }, '<h1>Daily news</h1><hr>');
  expect(records).toHaveLength(Number(applies));
});

test('`as` gives that type alone, and `table: false` gives no records', async () => {
  const rule = {
    fields: { top: 'p' },
    table: false,
    pages: { one: { fields: { one: 'p' } }, two: { match: '.', fields: { two: 'p' } } },
  };
  expect(withoutUrl((await on(rule, '<p>x', { as: 'one' })).records)).toEqual([{ one: 'x', _table: 'one' }]);
  expect(withoutUrl((await on(rule, '<p>x')).records)).toEqual([{ two: 'x', _table: 'two' }]);
});

test('rows that are blank, lack a required field or lack their key give no record', async () => {
  const rule = {
    rows: 'li',
    key: 'id',
    fields: { id: 'i', name: { get: ['b', { regex: '>(\\w+)' }], required: true } },
  };
  const { records, failures } = await on(
    rule,
    '<li><i>1</i><b>a</b><li><i>2</i><b>-</b><li><b>c</b><li><i>1</i><b>again</b>',
  );
  expect(withoutUrl(records)).toEqual([{ id: '1', name: 'a' }]);
  expect(failures).toMatchObject([
    { url: PAGE_URL, cause: 'required field missing', type: 'rule', field: 'name', step: 'regex: >(\\w+)' },
    { cause: 'key missing', field: 'id' },
  ]);
  expect((await on({ rows: 'li', fields: { a: 'b', c: { get: 'i', default: 0 } } }, '<li>x')).records).toEqual([]);
});

describe('otherwise', () => {
  const title = (get) => ({ table: 'posts', fields: { title: { get, required: true } } });

  test('tries layouts in order and names the winner', async () => {
    const rule = {
      pages: {
        a: { match: '.', ...title('h1'), otherwise: 'b' },
        b: { match: '.', ...title('h2'), otherwise: 'c' },
        c: title('h3'),
      },
    };
    expect(await on(rule, '<h1>1</h1><h2>2</h2>')).toMatchObject({
      records: [{ title: '1', _type: 'a' }],
      failures: [],
    });
    expect(await on(rule, '<h3>3</h3>')).toMatchObject({ records: [{ title: '3', _type: 'c' }], failures: [] });
    expect((await on(rule, '<p>')).failures.map(({ type }) => type)).toEqual(['a', 'b', 'c']);
  });

  test.each([{}, { rows: 'li' }])('keeps mixed rows in order, once each, with the fallback having %j', async (rows) => {
    const rule = { rows: 'li', ...title('b'), otherwise: 'plain', pages: { plain: { ...rows, ...title('i') } } };
    const { records, failures } = await on(rule, '<li><i>1</i><li><b>2</b><i>no</i><li><i>3</i>');
    expect(records.map((record) => `${record.title} ${record._type}`)).toEqual(['1 plain', '2 rule', '3 plain']);
    expect(failures).toEqual([]);
  });

  test('goes to the page when there are no rows', async () => {
    const rule = { rows: 'li', ...title('b'), otherwise: 'single', pages: { single: title('h1') } };
    expect((await on(rule, '<h1>only</h1>')).records).toMatchObject([{ title: 'only', _type: 'single' }]);
  });
});

describe('links', () => {
  const linksOf = async (rule, page) => (await on(rule, page)).links.map(({ kind: _kind, ...link }) => link);

  test('only web addresses count, once each and without fragments', async () => {
    const page =
      '<a href="a#1"></a><a href="./a#2"></a><a href="#"></a><a href="mailto:x@s.test"></a><a href="javascript:f()"></a><a>b</a><a href="http://[">';
    expect(await linksOf({ follow: 'a' }, page)).toEqual([{ url: 'http://s.test/dir/a' }]);
  });

  test('a query-only link belongs to its own page, not to another in the folder', async () => {
    for (const name of ['one', 'two']) {
      const { links } = await on({ follow: 'a' }, '<a href="?p=2">', { url: `http://s.test/${name}` });
      expect(links[0].url).toBe(`http://s.test/${name}?p=2`);
    }
  });

  test('inserted text is escaped for where it lands', async () => {
    const follow = {
      get: 'p',
      url: '/s/${value}?q=${value}&v=${v}',
      json: { text: '"${value}"', page: '${page}', v: '${v}' },
      headers: { 'X-Q': '${value}' },
    };
    expect(await linksOf({ vars: { v: 5 }, follow }, bytes('<meta charset=gbk><p><D6 D0>/&amp;"?'))).toEqual([
      {
        url: 'http://s.test/s/%E4%B8%AD%2F%26%22%3F?q=%D6%D0%2F%26%22%3F&v=5',
        method: 'POST',
        body: '{"text":"\\"中/&\\"?\\"","page":1,"v":5}',
        headers: { 'content-type': 'application/json', 'x-q': '中/&"?' },
      },
    ]);
    expect(await linksOf({ follow: { get: 'p', url: '/a/${value}/b' } }, '<p>..')).toEqual([]);
  });

  test('a form gives its submission, with the rule’s fields laid over it', async () => {
    const form = (
      method,
    ) => `<meta charset=gbk><form action="go?old=1" method=${method}><input type=hidden name=t value="a b"><input name=user>
      <input type=checkbox name=off><input type=checkbox name=on checked><input name=no disabled><select name=s><option>1<option selected>2</select>
      <textarea name=x>y</textarea><input type=submit name=ok value=1><input type=submit name=cancel></form><input name=outside>`;
    const rule = { follow: { get: 'form', form: { user: '张三', more: [1, 2] } } };
    const fields = 't=a+b&user=%D5%C5%C8%FD&on=on&s=2&x=y&ok=1&more=1&more=2';
    expect(await linksOf(rule, bytes(form('post')))).toMatchObject([
      { url: 'http://s.test/dir/go?old=1', method: 'POST', body: fields },
    ]);
    expect(await linksOf(rule, bytes(form('get')))).toEqual([{ url: `http://s.test/dir/go?${fields}` }]);
  });

  test('a form owns the controls that name it, and those of the table rows that it wraps', async () => {
    const page =
      '<table><form action=a id=f><tr><td><input name=x value=1></td></tr></form></table><input name=no><input form=f name=y>';
    expect(await linksOf({ follow: 'form' }, page)).toEqual([{ url: 'http://s.test/dir/a?x=1&y=' }]);
  });

  test.each([['{"more": false}'], ['{"more": ""}'], ['{"more": null}'], ['{}']])(
    '%s gives no next page',
    async (page) => {
      expect(await linksOf({ next: { get: '$.more', url: '?p=${page}' } }, page)).toEqual([]);
    },
  );
});
