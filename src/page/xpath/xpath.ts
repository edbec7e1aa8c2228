import { closest } from 'fastest-levenshtein';
import type { Node } from '../node.js';
import { SelectorError } from '../page-error.js';
import { inDocumentOrder } from './axes.js';
import { FUNCTIONS } from './functions.js';
import { compileSteps, filterNodes, type Predicate } from './steps.js';
import { type Expression, parseXPath } from './syntax.js';
import { ARITHMETIC, asBoolean, asNumber, asString, COMPARISONS, type ValueType, type XPathValue } from './values.js';

type Evaluate<T = XPathValue> = (node: Node, position: number, size: number) => T;
type Variables = Record<string, string | number | boolean | null>;

interface Compiled {
  type: ValueType;
  evaluate: Evaluate;
}

const CONTEXT_NODE: Expression = { kind: 'path', from: 'context', steps: [] };
const CONVERSIONS = { string: asString, number: asNumber, boolean: asBoolean };

/** An XPath 1.0 expression, compiled to closures. */
export class XPath {
  private readonly compiled: Compiled;
  private readonly cuts: number[];

  constructor(
    private readonly text: string,
    variables: Variables = {},
    firstIsEnough = false,
  ) {
    const { expression, cuts } = parseXPath(text);
    this.cuts = cuts;
    this.compiled = new Compiler(variables).compile(expression, firstIsEnough);
  }

  evaluate(node: Node): XPathValue {
    return this.compiled.evaluate(node, 1, 1);
  }

  /** The path cut after each of its steps and predicates, shortest first. */
  prefixes(): string[] {
    return this.cuts.map((end) => this.text.slice(0, end));
  }
}

class Compiler {
  /** Whether the predicate being compiled has called `position()` or `last()`. */
  private readsPosition = false;

  constructor(private readonly variables: Variables) {}

  compile(expression: Expression, firstIsEnough = false): Compiled {
    switch (expression.kind) {
      case 'literal':
        return constant(expression.value);
      case 'variable': {
        const value = Object.hasOwn(this.variables, expression.name) ? this.variables[expression.name] : null;
        if (value == null) throw new SelectorError(`bad XPath: $${expression.name} is not one of the rule's vars`);
        return constant(value);
      }
      case 'negate': {
        const operand = this.as<number>('number', expression.operand);
        return { type: 'number', evaluate: (node, position, size) => -operand(node, position, size) };
      }
      case 'binary':
        return this.binary(expression.operator, expression.left, expression.right);
      case 'call':
        return this.call(expression.name, expression.parameters);
      case 'filter': {
        const nodes = this.as<Node[]>('nodes', expression.nodes);
        const predicates = expression.predicates.map((predicate) => this.predicate(predicate));
        return {
          type: 'nodes',
          evaluate: (node, position, size) => filterNodes(nodes(node, position, size), predicates),
        };
      }
      case 'path': {
        const start = this.pathStart(expression.from);
        const walk = compileSteps(
          expression.steps.map((step) => ({ ...step, predicates: step.predicates.map((p) => this.predicate(p)) })),
          firstIsEnough,
        );
        return { type: 'nodes', evaluate: (node, position, size) => walk(start(node, position, size)) };
      }
    }
  }

  private pathStart(from: 'root' | 'context' | Expression): Evaluate<Node[]> {
    if (from === 'context') return (node) => [node];
    return from === 'root' ? (node) => [rootOf(node)] : this.as<Node[]>('nodes', from);
  }

  private as<T>(wanted: ValueType | 'any', expression: Expression): Evaluate<T> {
    // A string, number or boolean is made from the first node alone.
    const { type, evaluate } = this.compile(expression, wanted !== 'nodes' && wanted !== 'any');
    if (wanted === type || wanted === 'any') return evaluate as Evaluate<T>;
    if (wanted === 'nodes') throw new SelectorError(`bad XPath: a ${type} stands where nodes are needed`);
    const convert = CONVERSIONS[wanted];
    return (node, position, size) => convert(evaluate(node, position, size)) as T;
  }

  private predicate(expression: Expression): Predicate {
    const outer = this.readsPosition;
    this.readsPosition = false;
    const { type, evaluate } = this.compile(expression, true);
    const isPositional = this.readsPosition || type === 'number';
    this.readsPosition = outer;
    if (type !== 'number') return { isPositional, holds: (node, at, size) => asBoolean(evaluate(node, at, size)) };
    const index = expression.kind === 'literal' ? Number(expression.value) : undefined;
    return { isPositional, index, holds: (node, at, size) => evaluate(node, at, size) === at };
  }

  private binary(operator: string, leftSyntax: Expression, rightSyntax: Expression): Compiled {
    const combine = <T>(takes: ValueType | 'any', type: ValueType, apply: (a: T, b: T) => XPathValue): Compiled => {
      const [left, right] = [this.as<T>(takes, leftSyntax), this.as<T>(takes, rightSyntax)];
      return { type, evaluate: (node, at, size) => apply(left(node, at, size), right(node, at, size)) };
    };
    const [comparison, arithmetic] = [COMPARISONS[operator], ARITHMETIC[operator]];
    if (comparison) return combine('any', 'boolean', comparison);
    if (arithmetic) return combine('number', 'number', arithmetic);
    if (operator === '|') return combine<Node[]>('nodes', 'nodes', (a, b) => inDocumentOrder(a.concat(b)));

    const [left, right] = [this.as<boolean>('boolean', leftSyntax), this.as<boolean>('boolean', rightSyntax)];
    const decisive = operator === 'or';
    return {
      type: 'boolean',
      evaluate: (node, at, size) => (left(node, at, size) === decisive ? decisive : right(node, at, size)),
    };
  }

  private call(name: string, given: Expression[]): Compiled {
    if (name === 'position' || name === 'last') {
      if (given.length > 0) throw new SelectorError(`bad XPath: ${name}() takes no arguments`);
      this.readsPosition = true;
      return { type: 'number', evaluate: name === 'last' ? (_node, _at, size) => size : (_node, at) => at };
    }
    const known = Object.hasOwn(FUNCTIONS, name) ? FUNCTIONS[name] : undefined;
    if (known === undefined) {
      const nearest = closest(name, [...Object.keys(FUNCTIONS), 'position', 'last']);
      throw new SelectorError(`bad XPath: XPath 1.0 has no function ${name}(); the nearest is ${nearest}()`);
    }
    const { takes, gives, last, run } = known;
    const syntax = given.length === 0 && last === 'context' ? [CONTEXT_NODE] : given;
    const tooFew = syntax.length < takes.length - Number(last === 'optional');
    if (tooFew || (syntax.length > takes.length && last !== 'repeats')) {
      throw new SelectorError(`bad XPath: too ${tooFew ? 'few' : 'many'} arguments for ${name}()`);
    }
    const parameters = syntax.map((parameter, index) => this.as<never>(takes[index] ?? 'string', parameter));
    return {
      type: gives,
      evaluate: (node, at, size) =>
        run.apply(
          node,
          parameters.map((parameter) => parameter(node, at, size)),
        ),
    };
  }
}

function constant(value: string | number | boolean): Compiled {
  return { type: typeof value as ValueType, evaluate: () => value };
}

function rootOf(node: Node): Node {
  let root = node;
  while (root.parent !== null) root = root.parent;
  return root;
}
