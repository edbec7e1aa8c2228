import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { CssSelector } from '../../dist/page/css/selector.js';
import { Page } from '../../dist/page/page.js';
import { Kind } from '../../dist/page/tree.js';
import { XPath } from '../../dist/page/xpath/xpath.js';
import { chromiumPath, corpus, hasCorpora } from '../support/environment.js';

const lines = (text) => text.trim().split(/\s*\n\s*/);

const CSS = lines(`
  *
  p
  DIV > P
  h1, h2
  div div a
  ul li:first-child
  li:last-child
  li:only-child
  tr:nth-child(odd) > td:nth-of-type(2)
  li:nth-last-child(-n+2)
  p:nth-last-of-type(2)
  div > :nth-child(2 of p)
  p:first-of-type, span:last-of-type, a:only-of-type
  h2 + p
  h2 ~ p
  div > h2 ~ * ~ p a
  p:not(h2 ~ p):has(~ p > a, b)
  a[href]
  a[href^="http"]:not([rel])
  a[href$=".html" i]
  [class*=nav]
  [class~=content]
  [lang|=en]
  input[type=TEXT]
  .content, #content, .Title
  div:has(> img)
  li:has(a span)
  h3:has(+ p)
  :is(article, section) :where(p, li)
  div:not(:has(*))
  span:empty
  :root > body
  svg path
  svg[viewBox]
  linearGradient
  table > tbody > tr
  noscript img
  meta[property="og:title"]
`);
const CSS_FROM_ROWS = ['a', ':scope > *', ':scope div', 'div a', ':scope > :not(:scope > p)', 'p, :scope > span'];

const XPATH = lines(`
  /
  /html/body/*
  //p
  //P[1]
  (//p)[last()]
  //div/p[position() > 1 and position() <= 3]
  //li[a][2]
  //li[2][a]
  //a/@href
  //img/@*
  //a[contains(@href, "http")]/..
  //*[contains(text(), "the")]
  //*[starts-with(name(), "h") and string-length(name()) = 2]
  //p/text()[normalize-space()]
  //comment()
  //h1/following::p[1]
  //h2/preceding::a[2]
  (//h2)[1]/preceding::*
  (//h2)[1]/following::node()
  //h2/following-sibling::*
  //h2/following-sibling::p[last()]
  //li/preceding-sibling::li[1]
  //a/ancestor::div[1]
  //img/ancestor-or-self::*[@class]
  //ul/descendant::a[1]
  //ul/descendant-or-self::ul/self::*
  //img/@src/parent::*
  //h1 | //title | //h1/@class
  //table/tbody/tr[td[2]]/td[last() - 1]
  //div[count(p) > 2][not(@id)]
  //div[@id = //a/@name or @class != @id]
  //*[@width > 100]
  //svg
  //*[local-name() = "svg"]/@viewBox
  //*[namespace-uri() != namespace-uri(/*)]
  //li[position() mod 2 = 0]
  id("content main")
  count(//node())
  string(//title)
  normalize-space(//h1)
  sum(//img/@height[. > 0])
  translate(substring(normalize-space(//title), 2, 6), "abc", "AB")
  concat(substring-before(//a/@href, "/"), "|", substring-after(//a/@href, "/"))
  boolean(//form) = (count(//input) >= 1)
  round(count(//p) div 3) + floor(-count(//a) div 7) * ceiling(1.2)
  local-name(//body/*[last()])
`);

const XPATH_CORNERS = lines(`
  substring("12345", 1.5, 2.6)
  substring("12345", 0, 3)
  substring("12345", 0 div 0, 3)
  substring("12345", -42, 1 div 0)
  substring("12345", -1 div 0, 1 div 0)
  substring-after("abc", "")
  string(1 div 0)
  string(number(" 12.50 "))
  string(number("1e3") = 1000 or true())
  string(number(""))
  round(-2.5)
  -5 mod 2
  - - 3
  2*3 div 4
  //div div 2 = 1
  1 < 2 < 3
  "a" = true()
  "1.0" = 1
  //td = 7
  //td != 7
  //none = false()
  //none != "x"
  //td < //td
  8 > //td
  //td[. * 2 = 14]
  //*[lang("en")]
  name(//@xlink)
  //td/@*/self::node()
  //td/@id/ancestor::*
  (//td | //tr)[2]/../*
  //td[1.5]
  //processing-instruction()
`);
const SAMPLE = `<html lang=en><title>a b c d e f g</title><div id=content class="content TITLE"><h1 class=x>The <b>end</b></h1>
  <h2>the a</h2><p>one</p><!-- c --><p>two <a href="http://s.test/a.HTML" name=main>x</a></p><h3></h3><p><span> </span><span></span>
  <table><tr><td id=seven>7<td>9</table><ul><li><a><span>1</span></a><li>2<li><a>3</a></ul><img src=i width=200 height=3>
  <svg viewbox="0 0 1 1"><linearGradient/><path/><a>s</a></svg><template><p>t</p></template><form><input type=text></form></div>`;
const FEED = `<?xml version="1.0"?><?style a?><r Key="1" xmlns:dc="urn:dc" xml:lang="en-GB"><Item dc:id="1">a &amp; b</Item>
  <item xmlns="urn:d"><dc:creator>中</dc:creator></item><!-- c --><e/></r>`;
const XPATH_IN_XML = lines(`
  //r/@Key
  //r/@key
  //Item
  //@*
  //*[local-name() = "creator"]
  name(//*[namespace-uri() = "urn:dc"])
  namespace-uri(/r/*[2])
  namespace-uri(//Item/@*)
  string(/)
  //*[lang("en")]
  /processing-instruction("style")
  string(/processing-instruction())
  //comment()/following-sibling::*
`);

/** Runs in the browser. Nodes are named by their place in document order. */
function askBrowser({ css, cssFromRows, xpath }) {
  const places = new Map();
  const walker = document.createTreeWalker(document);
  for (let node = document; node; node = walker.nextNode()) places.set(node, places.size);
  const name = (node) => (node.ownerElement ? `${places.get(node.ownerElement)}@${node.name}` : places.get(node));
  const evaluate = (expression) => {
    const result = document.evaluate(expression, document);
    if (result.resultType <= 3)
      return String(result[['numberValue', 'stringValue', 'booleanValue'][result.resultType - 1]]);
    const nodes = document.evaluate(expression, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    return Array.from({ length: nodes.snapshotLength }, (_, index) => name(nodes.snapshotItem(index))).join();
  };
  const select = (root, selector) => [...root.querySelectorAll(selector)].map(name).join();
  const rows = [...document.querySelectorAll('div, li')].slice(0, 40);
  return [
    ...css.map((selector) => select(document, selector)),
    ...cssFromRows.map((selector) => rows.map((row) => select(row, selector)).join(';')),
    ...xpath.map(evaluate),
  ];
}

function askWindrow({ document }, { css, cssFromRows, xpath }) {
  const name = (node) => (node.kind === Kind.Attribute ? `${node.parent.order}@${node.name}` : node.order);
  const select = (root, selector) => {
    const found = [];
    selector.select(root, found);
    return found;
  };
  const rows = select(document, new CssSelector('div, li')).slice(0, 40);
  const compile = (selector) => new CssSelector(selector);
  return [
    ...css.map(compile).map((selector) => select(document, selector).map(name).join()),
    ...cssFromRows.map(compile).map((selector) => rows.map((row) => select(row, selector).map(name).join()).join(';')),
    ...xpath.map((text) => new XPath(text).evaluate(document)).map((v) => (v.map ? v.map(name).join() : String(v))),
  ];
}

describe.skipIf(!chromiumPath)('selectors agree with Chromium', () => {
  let browser;
  let tab;
  let served;
  const url = 'http://127.0.0.1/page';

  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: chromiumPath, args: ['--host-resolver-rules=MAP * ~NOTFOUND'] });
    tab = await (await browser.newContext({ offline: true })).newPage();
    // The policy stops the page's scripts and requests, while the parser still reads <noscript> as a browser with scripts does.
    const headers = { 'content-security-policy': "default-src 'none'" };
    await tab.route('**/*', (route) =>
      route.request().url() === url ? route.fulfill({ ...served, headers }) : route.fulfill({ status: 204 }),
    );
  });
  afterAll(() => browser?.close());

  async function disagreements(body, contentType, queries) {
    served = { body, contentType };
    await tab.goto(url, { waitUntil: 'domcontentloaded' });
    const theirs = await tab.evaluate(askBrowser, queries);
    const ours = askWindrow(new Page({ url, body, headers: { 'content-type': contentType } }), queries);
    return Object.values(queries)
      .flat()
      .flatMap((query, n) =>
        ours[n] === theirs[n] ? [] : `${query}: ${ours[n].slice(0, 60)} / ${theirs[n].slice(0, 60)}`,
      );
  }
  const HTML = 'text/html; charset=utf-8';
  const everyday = { css: CSS, cssFromRows: CSS_FROM_ROWS, xpath: XPATH };

  test.each(['', '<!doctype html>'])('on a page with the doctype "%s"', async (doctype) => {
    const queries = { ...everyday, xpath: [...XPATH, ...XPATH_CORNERS] };
    expect(await disagreements(Buffer.from(doctype + SAMPLE), HTML, queries)).toEqual([]);
  });

  test('on XML', async () => {
    // An XHTML element in the document keeps Chromium from replacing it with its XML viewer.
    const body = Buffer.from(FEED.replace('<e/>', '<e/><p xmlns="http://www.w3.org/1999/xhtml"/>'));
    const queries = { css: ['Item', 'item', '[Key]', '[key]', 'r > *'], cssFromRows: [], xpath: XPATH_IN_XML };
    expect(await disagreements(body, 'application/xml', queries)).toEqual([]);
  });

  test.skipIf(!hasCorpora)('on real pages', { timeout: 300_000 }, async () => {
    const pages = corpus('real-pages', '.html');
    expect(pages).toHaveLength(130);
    const found = [];
    for (const { name, bytes } of pages) {
      // A known difference, listed in the manual: Chromium turns such a template into a shadow root.
      const body = Buffer.from(bytes.toString('latin1').replaceAll('shadowrootmode', 'data-mode'), 'latin1');
      found.push(...(await disagreements(body, HTML, everyday)).map((line) => `${name}: ${line}`));
    }
    expect(found).toEqual([]);
  });
});
