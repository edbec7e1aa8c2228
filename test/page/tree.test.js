import fc from 'fast-check';
import { defaultTreeAdapter, parse, parseFragment } from 'parse5';
import { describe, expect, test } from 'vitest';
import { parseHtml, parseHtmlFragment } from '../../dist/page/html.js';
import { sourceMarkup } from '../../dist/page/markup.js';
import { Source } from '../../dist/page/source.js';
import { HandleAdapter } from '../../dist/page/tree-adapter.js';
import { corpus, hasCorpora } from '../support/environment.js';

function dump(node, adapter, depth = 0, lines = []) {
  for (const child of adapter.getChildNodes(node)) {
    const add = (...parts) => lines.push(`${depth} ${JSON.stringify(parts)}`);
    if (adapter.isTextNode(child)) add('text', adapter.getTextNodeContent(child));
    else if (adapter.isCommentNode(child)) add('comment', adapter.getCommentNodeContent(child));
    else if (adapter.isDocumentTypeNode(child)) {
      add(
        'doctype',
        adapter.getDocumentTypeNodeName(child),
        adapter.getDocumentTypeNodePublicId(child),
        adapter.getDocumentTypeNodeSystemId(child),
      );
    } else {
      const attributes = adapter.getAttrList(child).map(({ name, value, prefix }) => [prefix, name, value]);
      add(adapter.getNamespaceURI(child), adapter.getTagName(child), attributes);
      dump(adapter.getTemplateContent(child) ?? child, adapter, depth + 1, lines);
    }
  }
  return lines;
}

const ourTree = (markup) => parseHtml(new Source(Buffer.from(markup)));
const dumpOurs = (root) => dump(root.handle, new HandleAdapter(root.tree)).join('\n');
const dumpTheirs = (root) => dump(root, defaultTreeAdapter).join('\n');

function expectSameTree(markup, label) {
  const [ours, theirs] = [ourTree(markup), parse(markup.toString())];
  expect(dumpOurs(ours), label).toBe(dumpTheirs(theirs));
  expect(ours.tree.mode, label).toBe(theirs.mode);
}

describe.skipIf(!hasCorpora)('the tree is the one that parse5 builds', () => {
  test('on every html5lib document case', () => {
    const documents = corpus('html5lib/tree-construction', '.dat')
      .flatMap(({ bytes }) =>
        bytes
          .toString()
          .split(/^#data\n/m)
          .slice(1),
      )
      .filter((text) => !text.includes('\n#document-fragment\n'))
      .map((text) => text.slice(0, Math.max(0, text.search(/^#errors$/m) - 1)));
    expect(documents.length).toBeGreaterThan(1500);
    for (const markup of documents) expectSameTree(markup, markup);
  });

  test('on real pages', () => {
    const pages = ['real-pages', 'chinese-pages/list', 'chinese-pages/detail'].flatMap((dir) => corpus(dir, '.html'));
    expect(pages.length).toBeGreaterThan(140);
    for (const { name, bytes } of pages) expectSameTree(bytes, name);
  });
});

const TAGS = `html head body title base meta script style noscript template p div span a b i font nobr pre listing textarea
  table caption colgroup col tbody tr td th select option optgroup form input button ul li dd h1 h2 br img image hr
  svg math mi foreignObject desc annotation-xml linearGradient frameset frame noframes iframe xmp plaintext TABLE x-é`;
const ATTRIBUTES = [
  ...['', '', '', '/', ' /', ' a', ' a=1 A=2', ' a="&amp;&copy=1>"', " b='\r\n'", ' =x', ' a = b/', ' "=\0 é=中'],
  ...[' type=hidden', ' color=red', ' encoding=text/html', ' viewbox=1 xlink:href=2', ' definitionurl=u', ' a="1"b'],
];
const PIECES = [
  ...['x', ' ', '\n', '\r', '\r\n', '\t\f', '\0', ' y ', '中文', '😀', '&', '&amp;', '&#10;', '&#13;', '&#32;', '&not'],
  ...['&notit;', '&#x80;', '&#0;', '<', '>', '</', '</>', '</ x>', '<?x', '<!', '<!--', '-->', '--!>', '-', '--', '!'],
  ...['<!-->', '<!--->', '<![CDATA[', ']]>', '<!doctype html>', '<!DOCTYPE a PUBLIC "-//W3O//x" "', '"', "'", '<a b="'],
  ...['<script', '</script', '<!--<script>', '</SCRIPT >'],
];
const tag = fc.constantFrom(...TAGS.split(/\s+/));
const piece = fc.oneof(
  fc.tuple(tag, fc.constantFrom(...ATTRIBUTES)).map(([name, attributes]) => `<${name}${attributes}>`),
  tag.map((name) => `</${name}>`),
  fc.constantFrom(...PIECES),
);
const markup = fc.array(piece, { maxLength: 40, size: 'max' }).map((pieces) => pieces.join(''));
const generated = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 20_000) };

describe('generated markup', () => {
  test('gives the tree that parse5 builds, as a document', () => {
    fc.assert(
      fc.property(markup, (text) => expectSameTree(text)),
      generated,
    );
  });

  test('gives the tree that parse5 builds, as a fragment', () => {
    const isSame = (text) => expect(dumpOurs(parseHtmlFragment(text))).toBe(dumpTheirs(parseFragment(text)));
    fc.assert(
      fc.property(markup, (text) => void isSame(text)),
      generated,
    );
  });
});

test('an attribute read from its offsets equals the one in the decoded list', () => {
  for (const attributes of ATTRIBUTES) {
    const element = () => ourTree(`<p${attributes}>`).last.last.first;
    for (const { name, value } of element().attributes) expect(element().attribute(name), attributes).toBe(value);
  }
});

test('an element knows its source, whether or not its end tag was written', () => {
  const [list, image] = ourTree('<UL>é<li class=a>一<li>two</li></UL><img src=x >after').last.last.children;
  expect([...list.children.slice(1), list, image].map(sourceMarkup)).toEqual([
    '<li class=a>一',
    '<li>two</li>',
    '<UL>é<li class=a>一<li>two</li></UL>',
    '<img src=x >',
  ]);
});

test('nesting and cloning past the limits are refused by name', () => {
  expect(() => ourTree('<div>'.repeat(100_000))).toThrow('nested more than 2,000 deep');
  const formatting = Array.from({ length: 1500 }, (_, n) => `<b id=${n}>`).join('');
  expect(() => ourTree(`<p>${formatting}${'<p>x'.repeat(5000)}`)).toThrow(/more than [\d,]+ nodes/);
});
