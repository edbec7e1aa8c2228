import { SelectorError } from '../page-error.js';
import { AXES, type AxisName } from './axes.js';

export type NodeTest =
  | { kind: 'name'; name: string }
  | { kind: 'node' | 'text' | 'comment' }
  | { kind: 'processing-instruction'; target: string | undefined };

export interface Step {
  axis: AxisName;
  test: NodeTest;
  predicates: Expression[];
}

export type Expression =
  | { kind: 'literal'; value: string | number }
  | { kind: 'variable'; name: string }
  | { kind: 'call'; name: string; parameters: Expression[] }
  | { kind: 'negate'; operand: Expression }
  | { kind: 'binary'; operator: string; left: Expression; right: Expression }
  | { kind: 'filter'; nodes: Expression; predicates: Expression[] }
  | { kind: 'path'; from: 'root' | 'context' | Expression; steps: Step[] };

const NAME = String.raw`[\p{L}_][\p{L}\p{N}\p{M}_.\-·]*`;
const TOKEN = new RegExp(
  String.raw`\s*("[^"]*"|'[^']*'|\d+\.?\d*|\.\d+|\$?${NAME}(?::(?:${NAME}|\*))?|\.\.|::|//|[!<>]=|[-+*/|=<>()[\]@,.])`,
  'uy',
);
const NODE_TYPES = ['node', 'text', 'comment', 'processing-instruction'];
/** From the loosest binding to the tightest. */
const OPERATORS = [['or'], ['and'], ['=', '!='], ['<', '<=', '>', '>='], ['+', '-'], ['*', 'div', 'mod']];
const ANY_DESCENDANT: Step = { axis: 'descendant-or-self', test: { kind: 'node' }, predicates: [] };
const MAX_NESTING = 100;

const isName = (token: string) => /^[\p{L}_]/u.test(token);

export interface ParsedXPath {
  expression: Expression;
  /** The offsets at which the outermost path could stop: after each of its steps and predicates. */
  cuts: number[];
}

export function parseXPath(text: string): ParsedXPath {
  return new XPathParser(text).parse();
}

/** Recursive descent over the grammar of XPath 1.0. A name is an operator only where one is expected. */
class XPathParser {
  private readonly tokens: { text: string; end: number }[] = [];
  private readonly cuts: number[] = [];
  private at = 0;
  private nesting = 0;
  private predicateDepth = 0;

  constructor(text: string) {
    for (let end = 0; end < text.trimEnd().length; ) {
      TOKEN.lastIndex = end;
      const token = TOKEN.exec(text)?.[1];
      if (token === undefined) throw new SelectorError(`bad XPath: cannot read "${text.slice(end).trim()}"`);
      end = TOKEN.lastIndex;
      this.tokens.push({ text: token, end });
    }
  }

  parse(): ParsedXPath {
    const expression = this.expression();
    if (this.peek() !== '') this.fail('the end');
    return { expression, cuts: expression.kind === 'path' ? this.cuts : [] };
  }

  private expression(): Expression {
    if (++this.nesting > MAX_NESTING) throw new SelectorError(`bad XPath: nested more than ${MAX_NESTING} deep`);
    const expression = this.binary(0);
    this.nesting--;
    return expression;
  }

  private binary(level: number): Expression {
    const operators = OPERATORS[level];
    if (operators === undefined) return this.unary();
    let left = this.binary(level + 1);
    while (operators.includes(this.peek())) {
      left = { kind: 'binary', operator: this.take(), left, right: this.binary(level + 1) };
    }
    return left;
  }

  private unary(): Expression {
    if (this.accept('-')) return { kind: 'negate', operand: this.unary() };
    let left = this.path();
    while (this.accept('|')) left = { kind: 'binary', operator: '|', left, right: this.path() };
    return left;
  }

  private path(): Expression {
    const token = this.peek();
    if (token === '/' && !this.startsStep(this.peek(1))) {
      this.take();
      return { kind: 'path', from: 'root', steps: [] };
    }
    // Outside predicates, `//` searches the row that a field starts at, not the whole page.
    if (token === '//' && this.predicateDepth === 0)
      return { kind: 'path', from: 'context', steps: this.moreSteps([]) };
    if (token === '/' || token === '//') return { kind: 'path', from: 'root', steps: this.moreSteps([]) };
    const isCall = isName(token) && this.peek(1) === '(' && !NODE_TYPES.includes(token);
    if (!isCall && this.startsStep(token))
      return { kind: 'path', from: 'context', steps: this.moreSteps([this.step()]) };

    const primary = this.primary();
    const predicates = this.predicates();
    const from: Expression = predicates.length > 0 ? { kind: 'filter', nodes: primary, predicates } : primary;
    const steps = this.moreSteps([]);
    return steps.length > 0 ? { kind: 'path', from, steps } : from;
  }

  private startsStep(token: string): boolean {
    return isName(token) || ['*', '@', '.', '..'].includes(token);
  }

  private moreSteps(steps: Step[]): Step[] {
    while (this.peek() === '/' || this.peek() === '//') {
      if (this.take() === '//') steps.push(ANY_DESCENDANT);
      steps.push(this.step());
    }
    return steps;
  }

  private step(): Step {
    if (this.peek() === '.' || this.peek() === '..') {
      return { axis: this.take() === '.' ? 'self' : 'parent', test: { kind: 'node' }, predicates: [] };
    }
    let axis = this.accept('@') ? 'attribute' : 'child';
    if (axis === 'child' && this.peek(1) === '::') {
      axis = this.take();
      if (!Object.hasOwn(AXES, axis)) throw new SelectorError(`bad XPath: there is no axis "${axis}"`);
      this.take();
    }
    return { axis: axis as AxisName, test: this.nodeTest(), predicates: this.predicates() };
  }

  private nodeTest(): NodeTest {
    if (this.peek() !== '*' && !isName(this.peek())) this.fail('a name');
    const name = this.take();
    if (!this.accept('(')) return { kind: 'name', name };
    if (!NODE_TYPES.includes(name)) {
      throw new SelectorError(
        `bad XPath: ${name}() cannot be a step in XPath 1.0; write ${name}(path) in an xpath step`,
      );
    }
    const target =
      name === 'processing-instruction' && /^["']/.test(this.peek()) ? this.take().slice(1, -1) : undefined;
    this.expect(')');
    return { kind: name, target } as NodeTest;
  }

  private predicates(): Expression[] {
    const predicates = [];
    for (;;) {
      if (this.nesting === 1) this.cuts.push(this.tokens[this.at - 1]?.end ?? 0);
      if (!this.accept('[')) return predicates;
      this.predicateDepth++;
      predicates.push(this.expression());
      this.predicateDepth--;
      this.expect(']');
    }
  }

  private primary(): Expression {
    const token = this.peek();
    if (/^["']/.test(token)) return { kind: 'literal', value: this.take().slice(1, -1) };
    if (/^\.?\d/.test(token)) return { kind: 'literal', value: Number(this.take()) };
    if (token.startsWith('$')) return { kind: 'variable', name: this.take().slice(1) };
    if (this.accept('(')) {
      const inner = this.expression();
      this.expect(')');
      return inner;
    }
    if (!isName(token)) this.fail('an expression');
    const name = this.take();
    this.expect('(');
    const parameters = [];
    if (this.peek() !== ')') {
      do parameters.push(this.expression());
      while (this.accept(','));
    }
    this.expect(')');
    return { kind: 'call', name, parameters };
  }

  private peek(ahead = 0): string {
    return this.tokens[this.at + ahead]?.text ?? '';
  }

  private take(): string {
    return this.tokens[this.at++]?.text ?? '';
  }

  private accept(token: string): boolean {
    if (this.peek() !== token) return false;
    this.at++;
    return true;
  }

  private expect(token: string): void {
    if (!this.accept(token)) this.fail(`"${token}"`);
  }

  private fail(expected: string): never {
    const token = this.tokens[this.at];
    const found = token ? `"${token.text}" at character ${token.end - token.text.length + 1}` : 'the end';
    throw new SelectorError(`bad XPath: expected ${expected} but found ${found}`);
  }
}
