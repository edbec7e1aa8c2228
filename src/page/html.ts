// The only file that touches parse5's internal `Parser`, which is why package.json pins parse5 exactly.
import { html, InsertionMode, Parser, Token, type TokenHandler, Tokenizer, TokenizerMode } from '#parse5';
import { type Attribute, type AttributeTable, NO_ATTRIBUTE } from './attributes.js';
import { Node } from './node.js';
import { Content, Scanner, type TokenSink } from './scanner.js';
import { Byte, Decoding, isSpace, Source } from './source.js';
import type { TagName } from './tag-names.js';
import { Cell, type Handle, Kind, MAX_DEPTH, refuseDepth, Space, spaceOfUri, Tree, Type } from './tree.js';
import { HandleAdapter, type HandleMap } from './tree-adapter.js';

const { CHARACTER, COMMENT, END_TAG, EOF, NULL_CHARACTER, START_TAG, WHITESPACE_CHARACTER } = Token.TokenType;
const { IN_BODY, IN_CAPTION, IN_CELL, TEXT } = InsertionMode;
const { DATA, RAWTEXT, RCDATA, SCRIPT_DATA } = TokenizerMode;
const maxDepth = MAX_DEPTH;
const { HTML } = html.NS;
const { BASE, META } = html.TAG_ID;

const RUN = /([\t\n\f\r ]+)|\0+|[^\t\n\f\r \0]+/y;

export function parseHtml(source: Source): Node {
  const tree = new Tree(source, false);
  new TreeBuilder({ treeAdapter: new HandleAdapter(tree) }).build(tree);
  return Node.at(tree, tree.root);
}

/** Parses as the content of a `<template>`, so that a bare `<td>` survives. */
export function parseHtmlFragment(markup: string): Node {
  const tree = new Tree(new Source(Buffer.from(markup)), false);
  const builder = TreeBuilder.getFragmentParser<HandleMap>(null, {
    treeAdapter: new HandleAdapter(tree),
  }) as TreeBuilder;
  builder.build(tree);
  tree.isInOrder = false;
  builder._adoptNodes(tree.cell(builder.document, Cell.First), tree.root);
  return Node.at(tree, tree.root);
}

/** Tree construction keeps start tags and comes back to them, so each is a new object. */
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
    readonly position: number,
  ) {}

  get attrs(): Attribute[] {
    this.read ??= this.table.list(this.position);
    return this.read;
  }
}

/** `node` is set while the text is still undecoded; otherwise `chars` holds it. */
type TextToken = Token.CharacterToken & { node: Handle };

class TreeBuilder extends Parser<HandleMap> implements TokenSink {
  private tree!: Tree;
  private tokenStart = 0;
  private tokenEnd = 0;
  /** Tree construction does not keep end tags, nor text outside tables, so one object serves for all of them. */
  private endToken!: TagToken;
  private readonly wholeText: TextToken = { type: CHARACTER, chars: '', node: 0, location: null };

  build(tree: Tree): void {
    this.tree = tree;
    this.endToken = new TagToken(END_TAG, '', html.TAG_ID.UNKNOWN, false, tree.attributes, NO_ATTRIBUTE);
    new Scanner(tree.source, tree.attributes, this).run();
    this.currentToken = null;
    this.tokenStart = tree.source.length;
    this.onEof({ type: EOF, location: null });
    tree.finish();
  }

  startTag(tag: TagName, start: number, end: number, attributes: number, selfClosing: boolean): Content {
    this.tokenStart = start;
    this.tokenEnd = end;
    this.onStartTag(new TagToken(START_TAG, tag.name, tag.id, selfClosing, this.tree.attributes, attributes));
    if (this.openElements.depth > maxDepth) refuseDepth();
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
    const token = this.endToken;
    token.tagName = tag.name;
    token.tagID = tag.id;
    this.onEndTag(token);
  }

  text(start: number, end: number, decoding: Decoding): void {
    const { source } = this.tree;
    if (!source.hasNul && !(this.skipNextNewLine && mayBeNewline(source.bytes[start]))) {
      const isWhole = this.takesMixedText();
      if (isWhole || isBlank(source.bytes, start, end)) {
        this.skipNextNewLine = false;
        this.wholeText.node = this.tree.create(Kind.Text, start, end, decoding);
        if (isWhole) this.onCharacter(this.wholeText);
        else this.sendText(WHITESPACE_CHARACTER, '', this.wholeText.node);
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
    for (let index = 0; index < text.length; ) {
      if (!hasNul && !this.skipNextNewLine && this.takesMixedText()) {
        this.sendText(CHARACTER, text.slice(index), 0);
        return;
      }
      RUN.lastIndex = index;
      const { 0: run, 1: spaces } = RUN.exec(text) as RegExpExecArray;
      index += run.length;
      if (spaces) this.sendText(WHITESPACE_CHARACTER, run, 0);
      else this.sendText(run[0] === '\0' ? NULL_CHARACTER : CHARACTER, run, 0);
    }
  }

  private sendText(type: TextToken['type'], chars: string, node: Handle): void {
    const token: TextToken = { type, chars, node, location: null };
    if (type === CHARACTER) this.onCharacter(token);
    else if (type === WHITESPACE_CHARACTER) this.onWhitespaceCharacter(token);
    else this.onNullCharacter(token);
  }

  // The overrides below differ from parse5's only in that they keep offsets, and leave text and attributes undecoded.

  override _insertCharacters(token: Token.CharacterToken): void {
    const node = (token as TextToken).node || this.treeAdapter.createTextNode(token.chars);
    const fostered = this.fosterParentingEnabled ? this._getInsertionLocation() : undefined;
    this.tree.insertText(
      fostered?.parent ?? this.openElements.currentTmplContentOrNode,
      node,
      fostered?.beforeElement ?? 0,
    );
  }

  override _appendElement(token: Token.TagToken, namespace: html.NS): void {
    const { tree } = this;
    const element = this.attach(token as TagToken, namespace, this.tokenEnd);
    const { tagID } = token;
    if ((tagID !== BASE && tagID !== META) || tree.spaceOf(element) !== Space.Html || this.openElements.tmplCount > 0)
      return;
    const node = Node.at(tree, element);
    if (tagID === BASE && node.hasAttribute('href')) tree.base ||= element;
    if (tagID === META && node.attribute('http-equiv')?.toLowerCase() === 'refresh') tree.refresh ||= element;
  }

  override _insertElement(token: Token.TagToken, namespace: html.NS): void {
    this.openElements.push(this.attach(token as TagToken, namespace, this.tree.source.length), token.tagID);
  }

  private attach(token: TagToken, namespace: html.NS, end: number): Handle {
    const { tree } = this;
    const space = namespace === HTML ? Space.Html : spaceOfUri(namespace);
    if (space !== Space.Html) tree.isAllHtml = false;
    const type =
      Kind.Element | (space << Type.SpaceShift) | ((token.tagID || tree.nameId(token.tagName)) << Type.NameShift);
    const element = tree.create(type, token === this.currentToken ? this.tokenStart : -1, end, token.position);
    if (token.read !== null) tree.setDecoded(element, token.read);
    if (this.fosterParentingEnabled) this._attachElementToTree(element, null, this._getInsertionLocation());
    else tree.insert(this.openElements.currentTmplContentOrNode, element, 0);
    return element;
  }

  override onItemPop(node: Handle, isTop: boolean): void {
    const { cells } = this.tree;
    const token = this.currentToken;
    const type = cells[node + Cell.Type] as number;
    const isClosedByName =
      token !== null &&
      token.type === END_TAG &&
      (token.tagID || this.tree.nameId(token.tagName)) === type >> Type.NameShift;
    cells[node + Cell.End] =
      isClosedByName || cells[node + Cell.Start] === this.tokenStart ? this.tokenEnd : this.tokenStart;
    if (!this.tree.isAllHtml) super.onItemPop(node, isTop);
  }

  /** All that parse5 does on a push or a pop is to note whether it is now in SVG or MathML. */
  override onItemPush(node: Handle, tagId: number, isTop: boolean): void {
    if (this.tree?.isAllHtml === false) super.onItemPush(node, tagId, isTop);
  }
}

function mayBeNewline(byte: number | undefined): boolean {
  return byte === Byte.Newline || byte === Byte.CarriageReturn || byte === Byte.Ampersand;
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
