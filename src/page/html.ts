// The only file that touches parse5's internal `Parser`, which is why package.json pins parse5 exactly.
import { type html, InsertionMode, Parser, Token, type TokenHandler, Tokenizer, TokenizerMode } from 'parse5';
import type { Attribute, AttributeTable } from './attributes.js';
import { checkDepth, HTML_NAMESPACE, Kind, type Node, Tree } from './node.js';
import { Content, Scanner, type TokenSink } from './scanner.js';
import { Decoding, isSpace, Source } from './source.js';
import type { TagName } from './tag-names.js';
import { NodeAdapter, type NodeMap } from './tree-adapter.js';

const { CHARACTER, COMMENT, END_TAG, EOF, NULL_CHARACTER, START_TAG, WHITESPACE_CHARACTER } = Token.TokenType;
const { IN_BODY, IN_CAPTION, IN_CELL, TEXT } = InsertionMode;
const { DATA, RAWTEXT, RCDATA, SCRIPT_DATA } = TokenizerMode;

export function parseHtml(source: Source): Node {
  const tree = new Tree(source, false);
  new TreeBuilder({ treeAdapter: new NodeAdapter(tree) }).build(tree);
  return tree.root;
}

/** Parses as the content of a `<template>`, so that a bare `<td>` survives. */
export function parseHtmlFragment(markup: string): Node {
  const tree = new Tree(new Source(Buffer.from(markup)), false);
  const builder = TreeBuilder.getFragmentParser(null, { treeAdapter: new NodeAdapter(tree) }) as TreeBuilder;
  builder.build(tree);
  builder._adoptNodes(builder.document.first as Node, tree.root);
  return tree.root;
}

/** Tree construction keeps tokens and comes back to them, so each is a new object. */
class TagToken implements Token.TagToken {
  ackSelfClosing = false;
  location = null;
  /** Set once tree construction has read the attributes, which it may then rename. */
  read: Attribute[] | null = null;

  constructor(
    readonly type: Token.TagToken['type'],
    public tagName: string,
    public tagID: html.TAG_ID,
    public selfClosing: boolean,
    private readonly table: AttributeTable,
    readonly handle: number,
  ) {}

  get attrs(): Attribute[] {
    this.read ??= this.table.list(this.handle);
    return this.read;
  }
}

/** `node` is set while the text is still undecoded; otherwise `chars` holds it. */
type TextToken = Token.CharacterToken & { node: Node | null };

class TreeBuilder extends Parser<NodeMap> implements TokenSink {
  private tree!: Tree;
  private tokenStart = 0;
  private tokenEnd = 0;

  build(tree: Tree): void {
    this.tree = tree;
    new Scanner(tree.source, tree.attributes, this).run();
    this.currentToken = null;
    this.tokenStart = tree.source.bytes.length;
    this.onEof({ type: EOF, location: null });
  }

  startTag(tag: TagName, start: number, end: number, attributes: number, selfClosing: boolean): Content {
    this.tokenStart = start;
    this.tokenEnd = end;
    this.onStartTag(new TagToken(START_TAG, tag.name, tag.id, selfClosing, this.tree.attributes, attributes));
    const { state } = this.tokenizer;
    if (state === DATA) return Content.Markup;
    this.tokenizer.state = DATA;
    if (state === SCRIPT_DATA) return Content.Script;
    if (state === RCDATA) return Content.Rcdata;
    return state === RAWTEXT ? Content.RawText : Content.PlainText;
  }

  endTag(tag: TagName, start: number, end: number): void {
    this.tokenStart = start;
    this.tokenEnd = end;
    this.onEndTag(new TagToken(END_TAG, tag.name, tag.id, false, this.tree.attributes, -1));
  }

  text(start: number, end: number, decoding: Decoding): void {
    const { source } = this.tree;
    if (!source.hasNul && !(this.skipNextNewLine && mayBeNewline(source.bytes[start]))) {
      const isWhole = this.takesMixedText();
      if (isWhole || isBlank(source.bytes, start, end)) {
        const node = this.tree.create(Kind.Text, '', start, end);
        node.detail = decoding;
        this.skipNextNewLine = false;
        this.sendText(isWhole ? CHARACTER : WHITESPACE_CHARACTER, '', node);
        return;
      }
    }
    this.sendInRuns(source.decode(start, end, decoding));
  }

  comment(start: number, end: number): void {
    this.onComment({ type: COMMENT, data: this.tree.source.decode(start, end, Decoding.Raw), location: null });
  }

  doctype(start: number, end: number): void {
    this.onDoctype(readDoctype(this.tree.source.slice(start, end)));
  }

  allowsCdata(): boolean {
    return this.tokenizer.inForeignNode;
  }

  /** Whether whitespace and other characters are treated alike here. Only the latter rule out a `<frameset>`. */
  private takesMixedText(): boolean {
    const mode = this.insertionMode;
    return mode === TEXT || (!this.framesetOk && (mode === IN_BODY || mode === IN_CELL || mode === IN_CAPTION));
  }

  private sendInRuns(text: string): void {
    const hasNul = text.includes('\0');
    for (const { 0: run, 1: spaces, index } of text.matchAll(/([\t\n\f\r ]+)|\0+|[^\t\n\f\r \0]+/g)) {
      if (!hasNul && !this.skipNextNewLine && this.takesMixedText()) {
        this.sendText(CHARACTER, text.slice(index), null);
        return;
      }
      if (spaces) this.sendText(WHITESPACE_CHARACTER, run, null);
      else this.sendText(run[0] === '\0' ? NULL_CHARACTER : CHARACTER, run, null);
    }
  }

  private sendText(type: TextToken['type'], chars: string, node: Node | null): void {
    const token: TextToken = { type, chars, node, location: null };
    if (type === CHARACTER) this.onCharacter(token);
    else if (type === WHITESPACE_CHARACTER) this.onWhitespaceCharacter(token);
    else this.onNullCharacter(token);
  }

  // The overrides below differ from parse5's only in that they leave text and attributes undecoded.

  override _insertCharacters(token: Token.CharacterToken): void {
    const { parent, beforeElement } = this._getInsertionLocation();
    parent.insertText((token as TextToken).node ?? this.treeAdapter.createTextNode(token.chars), beforeElement);
  }

  override _appendElement(token: Token.TagToken, namespace: html.NS): void {
    const element = this.attach(token as TagToken, namespace);
    element.end = this.tokenEnd;
    const isBase = element.name === 'base' && namespace === HTML_NAMESPACE && this.openElements.tmplCount === 0;
    if (isBase && element.hasAttribute('href')) this.tree.base ??= element;
  }

  override _insertElement(token: Token.TagToken, namespace: html.NS): void {
    this.openElements.push(this.attach(token as TagToken, namespace), token.tagID);
  }

  private attach(token: TagToken, namespace: html.NS): Node {
    const start = token === this.currentToken ? this.tokenStart : -1;
    const element = this.tree.create(Kind.Element, token.tagName, start, this.tree.root.end);
    element.namespace = namespace;
    element.detail = token.handle;
    element.decoded = token.read;
    this._attachElementToTree(element, null, this._getInsertionLocation());
    return element;
  }

  override onItemPush(node: Node, tagId: number, isTop: boolean): void {
    checkDepth(this.openElements.depth);
    super.onItemPush(node, tagId, isTop);
  }

  override onItemPop(node: Node, isTop: boolean): void {
    const token = this.currentToken;
    const isOwnTag = node.start === this.tokenStart || (token?.type === END_TAG && token.tagName === node.name);
    node.end = isOwnTag ? this.tokenEnd : this.tokenStart;
    super.onItemPop(node, isTop);
  }
}

function mayBeNewline(byte: number | undefined): boolean {
  return byte === 10 || byte === 13 || byte === 38;
}

function isBlank(bytes: Buffer, start: number, end: number): boolean {
  for (let at = start; at < end; at++) if (!isSpace(bytes[at] as number)) return false;
  return true;
}

let lastDoctype: { markup: string; token: Token.DoctypeToken } | undefined;

/** A doctype has a grammar of its own and a site has one doctype, so parse5's tokenizer reads it. */
function readDoctype(markup: string): Token.DoctypeToken {
  if (lastDoctype?.markup !== markup) {
    const onDoctype = (token: Token.DoctypeToken) => {
      lastDoctype = { markup, token };
    };
    new Tokenizer({}, { onDoctype, onEof() {} } as unknown as TokenHandler).write(markup, true);
  }
  return (lastDoctype as NonNullable<typeof lastDoctype>).token;
}
