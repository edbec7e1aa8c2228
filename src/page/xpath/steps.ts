import type { Node } from '../node.js';
import { ElementSearch } from '../search.js';
import { Kind } from '../tree.js';
import { AXES, type Axis, type AxisName, inDocumentOrder, isReverse } from './axes.js';
import type { NodeTest } from './syntax.js';

export interface Predicate {
  holds(node: Node, position: number, size: number): boolean;
  /** False if it looks at the node alone, and not at its place among the others. */
  isPositional: boolean;
  /** The n of a bare `[n]`. */
  index?: number | undefined;
}

export interface CompiledStep {
  axis: AxisName;
  test: NodeTest;
  predicates: Predicate[];
}

const FIRST: Predicate = { holds: (_node, position) => position === 1, isPositional: true, index: 1 };

export function filterNodes(nodes: Node[], predicates: Predicate[]): Node[] {
  let kept = nodes;
  for (const { holds } of predicates) kept = kept.filter((node, index, all) => holds(node, index + 1, all.length));
  return kept;
}

/** A path's steps as one function from a node-set to a node-set. With `firstIsEnough`, it may leave out all but the first. */
export function compileSteps(steps: CompiledStep[], firstIsEnough: boolean): (nodes: Node[]) => Node[] {
  const fused = fuseDescendants(steps);
  const last = fused.at(-1);
  if (firstIsEnough && last?.test.kind === 'name' && !isReverse(last.axis))
    last.predicates = [...last.predicates, FIRST];
  const walks = fused.map(compileStep);
  return (nodes) => {
    let current = nodes;
    for (const walk of walks) current = walk(current);
    return current;
  };
}

/** `//p` is "the p children of every descendant", which is "every p descendant" unless a predicate counts. */
function fuseDescendants(steps: CompiledStep[]): CompiledStep[] {
  const fused: CompiledStep[] = [];
  for (const step of steps) {
    const before = fused.at(-1);
    const followsAnyDescendant =
      before?.axis === 'descendant-or-self' && before.test.kind === 'node' && before.predicates.length === 0;
    if (followsAnyDescendant && step.axis === 'child' && !step.predicates.some(({ isPositional }) => isPositional)) {
      fused[fused.length - 1] = { ...step, axis: 'descendant' };
    } else {
      fused.push(step);
    }
  }
  return fused;
}

function compileStep({ axis, test, predicates }: CompiledStep): (nodes: Node[]) => Node[] {
  const walk = walkFor(axis, test);
  const passes = compileTest(test, axis);
  const firstPositional = predicates.findIndex(({ isPositional }) => isPositional);
  const early = firstPositional === -1 ? predicates : predicates.slice(0, firstPositional);
  const late = predicates.slice(early.length);
  // Stopping at the nth match keeps `following-sibling::tr[1]` from walking the whole table for every row.
  const enough = late[0]?.index ?? Number.POSITIVE_INFINITY;
  // Where nothing counts, a walk that meets an earlier walk's path has nothing more to find.
  const walksOverlap = late.length === 0 && /sibling|ancestor|following/.test(axis);

  return (nodes) => {
    const found: Node[] = [];
    const walked = walksOverlap && nodes.length > 1 ? new Set<Node>() : null;
    let candidates = found;
    const visit = (node: Node) => {
      if (walked !== null && walked.size === walked.add(node).size) return true;
      if (!passes(node)) return false;
      for (const { holds } of early) if (!holds(node, 1, 1)) return false;
      return candidates.push(node) >= enough;
    };
    for (const from of nodes) {
      if (late.length > 0) candidates = [];
      walk(from, visit);
      if (late.length > 0 && candidates.length > 0) for (const node of filterNodes(candidates, late)) found.push(node);
    }
    if (nodes.length > 1) return axis === 'attribute' || axis === 'self' ? found : inDocumentOrder(found);
    return isReverse(axis) ? found.reverse() : found;
  };
}

function walkFor(axis: AxisName, test: NodeTest): Axis {
  if (axis !== 'descendant' || test.kind !== 'name') return AXES[axis];
  const search = new ElementSearch([{ name: test.name.endsWith('*') ? undefined : test.name }]);
  return (from, visit) => search.below(from, visit);
}

function compileTest(test: NodeTest, axis: AxisName): (node: Node) => boolean {
  switch (test.kind) {
    case 'node':
      return () => true;
    case 'text':
      return (node) => node.kind === Kind.Text;
    case 'comment':
      return (node) => node.kind === Kind.Comment;
    case 'processing-instruction':
      return (node) => node.kind === Kind.Instruction && (test.target ?? node.name) === node.name;
    case 'name':
      return compileNameTest(test.name, axis === 'attribute' || axis === 'namespace' ? Kind.Attribute : Kind.Element);
  }
}

/** XML names match as written, prefix and case. HTML names ignore case and, as in browsers, miss SVG and MathML. */
function compileNameTest(name: string, kind: Kind): (node: Node) => boolean {
  if (name === '*') return (node) => node.kind === kind;
  if (name.endsWith(':*')) return (node) => node.kind === kind && node.name.startsWith(name.slice(0, -1));
  const lowerCase = name.toLowerCase();
  if (kind === Kind.Attribute) {
    return (node) => node.name === (node.parent?.isHtml ? lowerCase : name);
  }
  return (node) =>
    node.kind === Kind.Element && (node.isHtml ? node.name === lowerCase : node.tree.isXml && node.name === name);
}
