import type { html, TreeAdapter, TreeAdapterTypeMap } from '#parse5';
import type { Attribute } from './attributes.js';
import { Cell, type Handle, Kind, NAMESPACES, spaceOfUri, type Tree } from './tree.js';

const HTML = 'http://www.w3.org/1999/xhtml';

type H = Handle;
export type HandleMap = TreeAdapterTypeMap<H, H, H, H, H, H, H, H, H, H>;

/** Lets parse5 build and serialise a `Tree`. Its nodes are our handles. */
export class HandleAdapter implements TreeAdapter<HandleMap> {
  constructor(private readonly tree: Tree) {}

  createDocument() {
    return this.tree.root;
  }
  createDocumentFragment() {
    return this.tree.createDecoded(Kind.Document, '', '');
  }
  createElement(name: string, namespace: html.NS, attributes: Attribute[]) {
    return this.tree.createDecoded(Kind.Element, name, attributes, spaceOfUri(namespace));
  }
  createCommentNode(data: string) {
    return this.tree.createDecoded(Kind.Comment, '', data);
  }
  createTextNode(data: string) {
    return this.tree.createDecoded(Kind.Text, '', data);
  }

  appendChild(parent: H, child: H) {
    this.tree.insert(parent, child, 0);
  }
  insertBefore(parent: H, child: H, reference: H) {
    this.tree.insert(parent, child, reference);
  }
  detachNode(node: H) {
    this.tree.detach(node);
  }
  insertText(parent: H, text: string) {
    this.insertTextBefore(parent, text, 0);
  }
  insertTextBefore(parent: H, text: string, reference: H) {
    this.tree.insertText(parent, this.createTextNode(text), reference);
  }
  adoptAttributes(element: H, attributes: Attribute[]) {
    const own = this.tree.attributesOf(element);
    for (const added of attributes) if (!own.some(({ name }) => name === added.name)) own.push(added);
  }
  setTemplateContent(template: H, content: H) {
    this.tree.templates.set(template, content);
  }
  setDocumentType(document: H, name: string, publicId: string, systemId: string) {
    this.appendChild(document, this.tree.createDecoded(Kind.Doctype, name, JSON.stringify([publicId, systemId])));
  }
  setDocumentMode(_document: H, mode: html.DOCUMENT_MODE) {
    this.tree.mode = mode;
  }

  getTemplateContent(template: H) {
    return this.tree.templates.get(template) as H;
  }
  getDocumentMode() {
    return this.tree.mode as html.DOCUMENT_MODE;
  }
  getFirstChild(node: H) {
    return this.tree.cell(node, Cell.First) || null;
  }
  getChildNodes(node: H) {
    const { tree } = this;
    const children = [];
    for (let child = tree.cell(node, Cell.First); child !== 0; child = tree.cell(child, Cell.Next))
      children.push(child);
    return children;
  }
  getParentNode(node: H) {
    return this.tree.cell(node, Cell.Parent) || null;
  }
  getAttrList(element: H) {
    return this.tree.attributesOf(element);
  }
  getTagName(element: H) {
    return this.tree.nameOf(element);
  }
  getNamespaceURI(element: H) {
    return (this.tree.isAllHtml ? HTML : NAMESPACES[this.tree.spaceOf(element)]) as html.NS;
  }
  getTextNodeContent(node: H) {
    return this.tree.dataOf(node);
  }
  getCommentNodeContent(node: H) {
    return this.tree.dataOf(node);
  }
  getDocumentTypeNodeName(node: H) {
    return this.tree.nameOf(node);
  }
  getDocumentTypeNodePublicId(node: H): string {
    return JSON.parse(this.tree.dataOf(node))[0];
  }
  getDocumentTypeNodeSystemId(node: H): string {
    return JSON.parse(this.tree.dataOf(node))[1];
  }

  isTextNode(node: H): node is H {
    return this.tree.kindOf(node) === Kind.Text;
  }
  isCommentNode(node: H): node is H {
    return this.tree.kindOf(node) === Kind.Comment;
  }
  isDocumentTypeNode(node: H): node is H {
    return this.tree.kindOf(node) === Kind.Doctype;
  }
  isElementNode(node: H): node is H {
    return this.tree.kindOf(node) === Kind.Element;
  }

  // Nodes carry byte offsets of their own, so parse5's line and column tracking stays off.
  getNodeSourceCodeLocation() {
    return null;
  }
  setNodeSourceCodeLocation() {}
  updateNodeSourceCodeLocation() {}
}
