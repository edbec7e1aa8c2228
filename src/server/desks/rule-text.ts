import {
  type Document,
  isCollection,
  isMap,
  isPair,
  isScalar,
  type Node,
  type Pair,
  parseDocument,
  visit,
  YAMLMap,
  YAMLSeq,
} from 'yaml';
import { UsageError } from '../../rule/errors.js';

/** Where a new key goes. */
const KEY_ORDER = 'name extends vars search start scope http login rows fields merge follow next pages'.split(' ');
/** These hold a line for each entry. Other values are short, and stay on one. */
const BLOCKS = /^(?:fields|pages|http)$/;

/** A rule as its user wrote it, changed in a few places. Comments and the other values stay. */
export class RuleText {
  private readonly document: Document;

  constructor(text: string) {
    this.document = parseDocument(text, { merge: true, intAsBigInt: true });
    if (this.document.errors.length > 0) throw new UsageError('the rule is not valid YAML; mend that first');
    this.document.contents ??= new YAMLMap();
  }

  get(...path: string[]): unknown {
    const node = this.document.getIn(path);
    return isCollection(node) ? node.toJS(this.document) : node;
  }

  keysOf(...path: string[]): string[] {
    const node = this.document.getIn(path);
    return isMap(node) ? node.items.map(nameOf) : [];
  }

  /** Undefined removes it. */
  set(path: string[], value: unknown): void {
    if (value === undefined) {
      this.remove(path);
      return;
    }
    const key = path.at(-1) as string;
    const node = this.document.createNode(value, { aliasDuplicateObjects: false });
    if (isCollection(node) && BLOCKS.test(key) && path.at(-2) !== 'fields') {
      for (const { value: inner } of node.items as Pair[])
        if (key === 'fields' && isCollection(inner)) inner.flow = true;
    } else if (isCollection(node)) node.flow = true;
    this.put(this.mapAt(path.slice(0, -1)), key, node, path.at(-2) !== 'fields' && path.at(-2) !== 'pages');
  }

  /** Also where the rule refers to it: everywhere, or if another type has a field of that name, only in its own type. */
  renameField(type: string[], from: string, to: string): void {
    const { items } = this.mapAt([...type, 'fields']);
    const pair = items.find((item) => nameOf(item) === from);
    if (pair === undefined) throw new UsageError(`"${from}" is not written in this file`);
    if (items.some((item) => item !== pair && nameOf(item) === to)) throw new UsageError(`the name "${to}" is taken`);
    pair.key = this.document.createNode(to);
    const isShared = [[], ...this.keysOf('pages').map((name) => ['pages', name])].some((other) =>
      this.keysOf(...other, 'fields').includes(from),
    );
    visit(this.document, {
      Scalar: (place, node, ancestors) => {
        const keys = ancestors.filter(isPair).map(nameOf);
        const own = keys[0] === 'pages' ? keys.slice(0, 2) : [];
        if (typeof node.value !== 'string' || (isShared && own.join() !== type.join())) return;
        const isName =
          place === 'key'
            ? keys.at(-2) === 'filled'
            : keys.at(-2) !== 'fields' && /^(?:key|carry|ignore)$/.test(keys.at(-1) ?? '');
        node.value = isName && node.value === from ? to : node.value.replaceAll(`\${${from}}`, () => `\${${to}}`);
      },
    });
  }

  /** As comments above a key of the top level. */
  noteAt(key: string, notes: string[]): void {
    const pair = this.mapAt([]).items.find((item) => nameOf(item) === key);
    if (!pair || !isScalar(pair.key) || notes.length === 0) return;
    pair.key.commentBefore = [
      ...new Set([...(pair.key.commentBefore?.split('\n') ?? []), ...notes.map((note) => ` ${note}`)]),
    ].join('\n');
  }

  toString(): string {
    // The printer pads both kinds of bracket or neither, and people write `[a, { b: c }]`.
    visit(this.document, {
      Seq(_key, list) {
        list.toString = (...context) => YAMLSeq.prototype.toString.apply(list, context).replace(/^\[ (.*) \]$/, '[$1]');
      },
    });
    try {
      return this.document.toString({ lineWidth: 0, singleQuote: true });
    } catch (error) {
      throw new UsageError(`that would break the rule: ${(error as Error).message}`);
    }
  }

  private remove(path: string[]): void {
    if (!this.document.hasIn(path)) return;
    this.document.deleteIn(path);
    const parent = path.slice(0, -1);
    if (/^(?:fields|http|vars)$/.test(parent.at(-1) ?? '') && this.keysOf(...parent).length === 0) this.remove(parent);
  }

  private mapAt(path: string[]): YAMLMap {
    let map = this.document.contents;
    for (const [depth, key] of path.entries()) {
      if (!isMap(map)) break;
      if ((map.get(key) ?? null) === null) this.put(map, key, new YAMLMap(), path[depth - 1] !== 'pages');
      map = map.get(key, true) as Node;
    }
    if (!isMap(map)) throw new UsageError(`${path.join('.') || 'the rule'} is not a plain map, so edit it by hand`);
    return map;
  }

  private put(map: YAMLMap, key: string, node: Node, isOrdered: boolean): void {
    const known = map.items.find((item) => nameOf(item) === key);
    if (known) {
      known.value = Object.assign(node, { comment: (known.value as Node | null)?.comment });
      return;
    }
    if (map.items.length === 0) map.flow = false;
    const rank = isOrdered ? KEY_ORDER.indexOf(key) : -1;
    const before = rank === -1 ? -1 : map.items.findIndex((item) => KEY_ORDER.indexOf(nameOf(item)) > rank);
    map.items.splice(before === -1 ? map.items.length : before, 0, this.document.createPair(key, node));
  }
}

const nameOf = ({ key }: Pair) => String(isScalar(key) ? key.value : key);
