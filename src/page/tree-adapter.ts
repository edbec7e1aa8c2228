import type { html, TreeAdapter, TreeAdapterTypeMap } from 'parse5';
import { Kind, type Node, type Tree } from './node.js';

export type NodeMap = TreeAdapterTypeMap<Node, Node, Node, Node, Node, Node, Node, Node, Node, Node>;

/** Lets parse5 build and serialise our nodes. */
export class NodeAdapter implements TreeAdapter<NodeMap> {
  constructor(private readonly tree: Tree) {}

  createDocument() {
    return this.tree.root;
  }
  createDocumentFragment() {
    return this.tree.create(Kind.Document, '');
  }
  createElement(name: string, namespace: html.NS, attributes: Node['attributes']) {
    const element = this.tree.create(Kind.Element, name);
    element.namespace = namespace;
    element.decoded = attributes;
    return element;
  }
  createCommentNode(data: string) {
    return this.withData(Kind.Comment, '', data);
  }
  createTextNode(data: string) {
    return this.withData(Kind.Text, '', data);
  }
  private withData(kind: Kind, name: string, data: string) {
    const node = this.tree.create(kind, name);
    node.decoded = data;
    return node;
  }

  appendChild(parent: Node, child: Node) {
    parent.append(child);
  }
  insertBefore(parent: Node, child: Node, reference: Node) {
    parent.insertBefore(child, reference);
  }
  detachNode(node: Node) {
    node.detach();
  }
  insertText(parent: Node, text: string) {
    parent.insertText(this.createTextNode(text));
  }
  insertTextBefore(parent: Node, text: string, reference: Node) {
    parent.insertText(this.createTextNode(text), reference);
  }
  adoptAttributes(element: Node, attributes: Node['attributes']) {
    const added = attributes.filter(({ name }) => !element.hasAttribute(name));
    if (added.length > 0) element.decoded = element.attributes.concat(added);
  }
  setTemplateContent(template: Node, content: Node) {
    this.tree.templates.set(template, content);
  }
  setDocumentType(document: Node, name: string, publicId: string, systemId: string) {
    document.append(this.withData(Kind.Doctype, name, JSON.stringify([publicId, systemId])));
  }
  setDocumentMode(_document: Node, mode: html.DOCUMENT_MODE) {
    this.tree.mode = mode;
  }

  getTemplateContent(template: Node) {
    return this.tree.templates.get(template) as Node;
  }
  getDocumentMode() {
    return this.tree.mode as html.DOCUMENT_MODE;
  }
  getFirstChild(node: Node) {
    return node.first;
  }
  getChildNodes(node: Node) {
    return node.children;
  }
  getParentNode(node: Node) {
    return node.parent;
  }
  getAttrList(element: Node) {
    return element.attributes;
  }
  getTagName(element: Node) {
    return element.name;
  }
  getNamespaceURI(element: Node) {
    return element.namespace as html.NS;
  }
  getTextNodeContent(node: Node) {
    return node.data;
  }
  getCommentNodeContent(node: Node) {
    return node.data;
  }
  getDocumentTypeNodeName(node: Node) {
    return node.name;
  }
  getDocumentTypeNodePublicId(node: Node): string {
    return JSON.parse(node.data)[0];
  }
  getDocumentTypeNodeSystemId(node: Node): string {
    return JSON.parse(node.data)[1];
  }

  isTextNode(node: Node): node is Node {
    return node.kind === Kind.Text;
  }
  isCommentNode(node: Node): node is Node {
    return node.kind === Kind.Comment;
  }
  isDocumentTypeNode(node: Node): node is Node {
    return node.kind === Kind.Doctype;
  }
  isElementNode(node: Node): node is Node {
    return node.kind === Kind.Element;
  }

  // Nodes carry byte offsets of their own, so parse5's line and column tracking stays off.
  getNodeSourceCodeLocation() {
    return null;
  }
  setNodeSourceCodeLocation() {}
  updateNodeSourceCodeLocation() {}
}
