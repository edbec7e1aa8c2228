import { createRequire } from 'node:module';
import { decodeHTMLStrict } from 'entities/decode';
import { Node } from './node.js';
import { type Source, unpinned } from './source.js';
import { Cell, Kind, MAX_DEPTH, refuseDepth, Tree } from './tree.js';

const require = createRequire(import.meta.url);

/** Reads XML as forgivingly as a feed reader: names keep their case and prefix, and HTML's entities are known. */
export function parseXml(source: Source): Node {
  const { Parser } = require('htmlparser2') as typeof import('htmlparser2');
  const tree = new Tree(source, true);
  let current = tree.root;
  let depth = 0;
  let inCdata = false;

  // The parser is given one character a byte, so that its positions are byte offsets, as in HTML trees.
  const parser = new Parser(
    {
      onopentag(name, written) {
        if (++depth > MAX_DEPTH) refuseDepth();
        const attributes = Object.entries(written).map(([key, value]) => ({
          name: fromView(key),
          value: decodeHTMLStrict(fromView(value).replace(/\r\n|[\t\n\r]/g, ' ')),
        }));
        const element = tree.createDecoded(Kind.Element, fromView(name), attributes);
        tree.setCell(element, Cell.Start, parser.startIndex);
        tree.insert(current, element, 0);
        current = element;
      },
      onclosetag() {
        depth--;
        tree.setCell(current, Cell.End, Math.min(parser.endIndex + 1, source.length));
        current = tree.cell(current, Cell.Parent) || current;
      },
      ontext(raw) {
        if (current === tree.root) return;
        const text = fromView(raw).replace(/\r\n?/g, '\n');
        tree.insertText(current, tree.createDecoded(Kind.Text, '', inCdata ? text : decodeHTMLStrict(text)), 0);
      },
      oncdatastart() {
        inCdata = true;
      },
      oncdataend() {
        inCdata = false;
      },
      oncomment(data) {
        tree.insert(current, tree.createDecoded(Kind.Comment, '', fromView(data)), 0);
      },
      onprocessinginstruction(_name, raw) {
        const [, target, data = ''] = /^\?([^\s?]+)\s*(.*?)\??$/s.exec(fromView(raw)) ?? [];
        if (target && target !== 'xml') tree.insert(current, tree.createDecoded(Kind.Instruction, target, data), 0);
      },
    },
    { xmlMode: true, decodeEntities: false },
  );
  parser.end(source.bytes.toString('latin1'));
  tree.finish();
  return Node.at(tree, tree.root);
}

function fromView(text: string): string {
  return /[\x80-\xff]/.test(text) ? Buffer.from(text, 'latin1').toString() : unpinned(text);
}

/** For text that came with no content type, or a wrong one. XHTML is read as HTML. */
export function looksLikeXml(head: string): boolean {
  if (/<!doctype html|<html[\s>]/i.test(head.split('<![CDATA[', 1)[0] as string)) return false;
  return /^\s*<(?:\?xml\s|(?:rss|feed|urlset|sitemapindex|rdf:RDF)[\s>])/.test(head);
}
