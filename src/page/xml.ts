import { createRequire } from 'node:module';
import { decodeHTMLStrict } from 'entities/decode';
import { checkDepth, Kind, type Node, Tree } from './node.js';
import { Decoding, type Source } from './source.js';

const require = createRequire(import.meta.url);

/** Reads XML as forgivingly as a feed reader: names keep their case and prefix, and HTML's entities are known. */
export function parseXml(source: Source): Node {
  const { Parser } = require('htmlparser2') as typeof import('htmlparser2');
  const tree = new Tree(source, true);
  let current = tree.root;
  let depth = 0;
  let inCdata = false;

  const leaf = (kind: Kind, name: string, data: string) => {
    const node = tree.create(kind, name);
    node.decoded = data;
    return node;
  };
  // The parser reads the byte view, so that its positions are byte offsets, as in HTML trees.
  const parser = new Parser(
    {
      onopentag(name, attributes) {
        checkDepth(++depth);
        const element = tree.create(Kind.Element, fromView(name), parser.startIndex);
        element.decoded = Object.entries(attributes).map(([key, value]) => ({
          name: fromView(key),
          value: decodeHTMLStrict(fromView(value).replace(/\r\n|[\t\n\r]/g, ' ')),
        }));
        current.append(element);
        current = element;
      },
      onclosetag() {
        depth--;
        current.end = Math.min(parser.endIndex + 1, source.bytes.length);
        current = current.parent ?? current;
      },
      ontext(raw) {
        if (current === tree.root) return;
        const text = fromView(raw).replace(/\r\n?/g, '\n');
        const node = leaf(Kind.Text, '', inCdata ? text : decodeHTMLStrict(text));
        node.detail = Decoding.Cdata;
        current.insertText(node);
      },
      oncdatastart() {
        inCdata = true;
      },
      oncdataend() {
        inCdata = false;
      },
      oncomment(data) {
        current.append(leaf(Kind.Comment, '', fromView(data)));
      },
      onprocessinginstruction(_name, raw) {
        const [, target, data = ''] = /^\?([^\s?]+)\s*(.*?)\??$/s.exec(fromView(raw)) ?? [];
        if (target && target !== 'xml') current.append(leaf(Kind.Instruction, target, data));
      },
    },
    { xmlMode: true, decodeEntities: false },
  );
  parser.end(source.view);
  return tree.root;
}

function fromView(text: string): string {
  return /[\x80-\xff]/.test(text) ? Buffer.from(text, 'latin1').toString() : text;
}

/** For text that came with no content type, or a wrong one. XHTML is read as HTML. */
export function looksLikeXml(head: string): boolean {
  if (/<!doctype html|<html[\s>]/i.test(head.split('<![CDATA[', 1)[0] as string)) return false;
  return /^\s*<(?:\?xml\s|(?:rss|feed|urlset|sitemapindex|rdf:RDF)[\s>])/.test(head);
}
