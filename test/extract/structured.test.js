import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { extract } from '../../dist/index.js';
import { corporaDir, corpus, hasCorpora } from '../support/environment.js';
import { valueOn, withoutUrl } from '../support/windrow.js';

const ld = (data) =>
  `<script type="application/ld+json">${typeof data === 'string' ? data : JSON.stringify(data)}</script>`;
const itemsOn = (page, step = 'structured', options) => valueOn(page, { get: [step], all: true }, options);

const SHOP = `<meta property="og:title" content="Shop"><meta property="og:image" content="/a.png">
<meta name="og:image" content="b.png"><meta property="product:price:amount" content="3">
${ld({ '@type': 'WebPage', mainEntity: { '@type': ['Thing', 'Product'], name: 'Pot', offers: { price: 9.5 } } })}
<div itemscope itemtype="https://schema.org/Product"><h2 itemprop="name"> Pan </h2>
<p itemprop="offers" itemscope><b itemprop="price" content="12.00">£12</b></p></div>`;

test('gives one list of items, which JSONPath goes on from', async () => {
  expect((await itemsOn(SHOP)).slice(1)).toEqual([
    { '@type': 'Product', name: 'Pan', offers: { price: '12.00' } },
    {
      '@type': 'OpenGraph',
      title: 'Shop',
      image: ['http://s.test/a.png', 'http://s.test/dir/b.png'],
      'product:price:amount': '3',
    },
  ]);
  expect(await valueOn(SHOP, ['structured', '$.offers.price'])).toBe('12.00');
  expect(await valueOn(SHOP, [{ structured: 'OpenGraph' }, '$.title'])).toBe('Shop');
  expect(await valueOn(SHOP, ['div', 'structured', '$.name'])).toBe('Pan');
  expect(await valueOn(SHOP, [{ structured: 'Event' }])).toBe(null);
  expect(await itemsOn(SHOP, { structured: ['webpage', 'OpenGraph'] })).toHaveLength(2);
});

test('items of a type are rows, nested ones too', async () => {
  const rule = { rows: [{ structured: 'Product' }], fields: { name: '$.name', price: ['$.offers.price', 'number'] } };
  expect(withoutUrl((await extract(rule, SHOP)).records)).toEqual([
    { name: 'Pan', price: 12 },
    { name: 'Pot', price: 9.5 },
  ]);
});

describe('JSON-LD', () => {
  test.each([
    '[{"a": 1}, null, [{"a": 2}]]',
    '{"@context": "https://schema.org", "@graph": [{"a": 1}, {"a": 2}]}',
    '{"a": 1}, {"a": 2};',
    '<!--\n[{"a": 1}, {"a": 2}]\n-->',
    '<!-- a note -->[{"a": 1}, {"a": 2,}]',
    '//<![CDATA[\n[{"a": 1}, {"a": 2}]\n//]]>',
    '/*<![CDATA[*/[{"a": 1}, /* and */ {"a": 2}]/*]]>*/',
    '<![CDATA[[{"a": 1}, {"a": 2}]]]>',
    '[{"a": 1}, {"a": 2}]}',
  ])('reads %j', async (text) => {
    expect(await itemsOn(ld(text))).toEqual([{ a: 1 }, { a: 2 }]);
  });

  test('keeps control characters and long numbers', async () => {
    expect(await itemsOn(ld('<!--\n{"a": "x\ty\nz\x01", "id": 12345678901234567891}-->'))).toEqual([
      { a: 'x\ty\nz\x01', id: '12345678901234567891' },
    ]);
  });

  test('follows references within a graph, cycles included', async () => {
    const page = ld({
      '@graph': [
        { '@type': 'Article', '@id': '#a', author: { '@id': '#p' } },
        { '@type': 'Person', '@id': '#p', name: 'Li', subjectOf: { '@id': '#a' } },
      ],
    });
    expect(await valueOn(page, ['structured', '$.author.name'])).toBe('Li');
    expect(await itemsOn(page, { structured: 'Person' })).toHaveLength(1);
  });

  test('reports a broken script once, and reads the others', async () => {
    const fields = { a: ['structured', '$.a'], b: ['structured', '$.a'] };
    const { records, failures } = await extract({ fields }, ld('{"a": ') + ld('') + ld({ a: 1 }));
    expect(withoutUrl(records)).toEqual([{ a: 1, b: 1 }]);
    expect(failures).toMatchObject([{ message: expect.stringContaining('is not JSON-LD') }]);
  });
});

describe('microdata', () => {
  test('takes each value where its element keeps it', async () => {
    const page = `<base href="/b/"><div itemscope itemid="#me"><a itemprop="url sameAs" href="x">x</a><img itemprop=image src=i>
      <time itemprop=at datetime=2026-01-02>today</time><time itemprop=at>noon</time><data itemprop=n value=1>one</data>
      <meta itemprop=__proto__ content=m></div>`;
    const [item] = await itemsOn(page);
    expect(Object.entries(item)).toEqual([
      ['@id', 'http://s.test/b/#me'],
      ['url', 'http://s.test/b/x'],
      ['sameAs', 'http://s.test/b/x'],
      ['image', 'http://s.test/b/i'],
      ['at', ['2026-01-02', 'noon']],
      ['n', '1'],
      ['__proto__', 'm'],
    ]);
  });

  test('cuts cycles, and keeps an item whose owner is missing', async () => {
    const page = `<p id=a itemprop=a itemscope itemref="b a gone"><i itemprop=n>1</i></p>
      <p id=b itemprop=b itemscope itemref=a><i itemprop=n>2</i></p>`;
    expect(await itemsOn(page)).toEqual([{ n: '1', b: { n: '2' } }]);
  });

  test('references that multiply fail the page by name', async () => {
    const names = Array.from({ length: 50 }, (_, n) => `p${n}`).join(' ');
    const level = (n) => `<p id=l${n}>${`<i itemprop="${names}" itemscope itemref=l${n + 1}></i>`.repeat(2)}</p>`;
    const page = Array.from({ length: 40 }, (_, n) => level(n)).join('');
    expect((await extract({ fields: { it: ['structured'] } }, page)).failures).toMatchObject([
      { cause: 'too many nodes' },
    ]);
  });
});

describe.skipIf(!hasCorpora)('agrees with extruct', () => {
  const BASE = 'http://www.example.com/microdata/test';
  const read = (path) => readFileSync(join(corporaDir, 'structured', path), 'utf8');
  const ours = (name, url = BASE) => itemsOn(read(`${name}.html`), 'structured', { url });
  const named = (folder, ending) =>
    corpus(`structured/${folder}`, ending).map(({ name }) => `${folder}/${name.slice(0, -ending.length)}`);
  const single = (values) => (values.length === 1 ? values[0] : values);

  const jsonLd = ['schema.org', 'schema.org.invalid', 'custom.invalid', 'songkick', 'misc'].flatMap((folder) =>
    named(folder, '.jsonld'),
  );
  test.each(jsonLd)('on the JSON-LD of %s', async (name) => {
    const results = JSON.parse(read(`${name}.jsonld`));
    const expected = (results.items ?? results).flat();
    expect((await ours(name)).slice(0, expected.length)).toEqual(expected);
  });

  /** extruct's item in our shape. Its results keep relative addresses, and break lines at other places. */
  function reshape(value, base) {
    if (Array.isArray(value)) return single(value.map((one) => reshape(one, base)));
    if (typeof value === 'string') {
      const squeezed = (text) => String(text).replace(/\s+/g, ' ');
      return expect.toSatisfy((text) => squeezed(text) === squeezed(value) || text === URL.parse(value, base)?.href);
    }
    const types = [value.type ?? []].flat().map((type) => type.replace(/^https?:\/\/schema.org\//, ''));
    return {
      ...(types.length > 0 && { '@type': single(types) }),
      ...(value.id && { '@id': value.id }),
      ...Object.fromEntries(Object.entries(value.properties ?? {}).map(([key, one]) => [key, reshape(one, base)])),
    };
  }

  /** Where extruct goes beyond the HTML standard, what the standard gives. */
  const CORRECTIONS = {
    // It reads schema.org's annotations of form fields.
    'schema.org/SearchAction.001': ([site]) => {
      site.potentialAction['query-input'] = '';
    },
    // It takes the properties of another item that `itemref` names.
    'schema.org/product-ref': ([product]) => {
      delete product.prop3;
      [product.image] = product.image;
    },
  };

  const microdata = ['w3c', 'schema.org', 'websites'].flatMap((folder) =>
    named(folder, '.json').filter((name) => named(folder, '.html').includes(name)),
  );
  test.each(microdata)('on the microdata of %s', async (name) => {
    const base = name.endsWith('7.1') ? 'http://blog.example.com/progress-report' : BASE;
    const expected = JSON.parse(read(`${name}.json`)).map((item) => reshape(item, base));
    CORRECTIONS[name]?.(expected);
    const items = (await ours(name, base)).filter((item) => !('@context' in item) && item['@type'] !== 'OpenGraph');
    expect(items).toEqual(expected);
  });

  test.each(['misc/opengraph_test', 'misc/opengraph_ns_product_test', 'songkick/elysianfields', 'songkick/tovestyrke'])(
    'on the OpenGraph of %s',
    async (name) => {
      const results = JSON.parse(read(`${name}.json`));
      const expected = { '@type': ['OpenGraph'] };
      for (const [property, value] of (results.opengraph ?? results)[0].properties) {
        const key = property.replace(/^og:/, '');
        // Facebook's ids say nothing of the page.
        if (value !== '' && !key.startsWith('fb:')) expected[key] = [...(expected[key] ?? []), value];
      }
      const entries = Object.entries(expected).map(([key, values]) => [key, single(values)]);
      expect((await ours(name)).at(-1)).toEqual(Object.fromEntries(entries));
    },
  );
});
