import { createRequire } from 'node:module';
import type { ModuleDeclaration, Program, Statement } from 'acorn';
import { InvalidValue } from '../../rule/errors.js';

const require = createRequire(import.meta.url);

/** Turns a script, in whichever form it was written, into the body of a function that returns its result. */
export function toFunctionBody(script: string): string {
  const expression = `(${script.trimEnd().replace(/;$/, '')}\n)`;
  if (isOneExpression(expression)) return `return ${expression}`;

  let statements: Program['body'];
  try {
    statements = parse(script).body.filter(({ type }) => type !== 'EmptyStatement');
  } catch (error) {
    throw new InvalidValue(`bad script: ${(error as Error).message}`);
  }
  // Functions may be declared below the line that uses them.
  const starts = resultStarts(statements.findLast(({ type }) => type !== 'FunctionDeclaration'));
  const body = starts.reduceRight((text, at) => `${text.slice(0, at)}return ${text.slice(at)}`, script);
  const last = statements.at(-1);
  if (last?.type === 'FunctionDeclaration') return `${body}\nreturn ${last.id.name}`;
  if (last?.type === 'VariableDeclaration' && !/\breturn\b/.test(body))
    throw new InvalidValue('this script gives nothing: end it with an expression or a return');
  return body;
}

function parse(code: string): Program {
  const acorn = require('acorn') as typeof import('acorn');
  return acorn.parse(code, { ecmaVersion: 2024, allowReturnOutsideFunction: true, preserveParens: true });
}

/** Tried first, since `{ a: 1 }` and `function (v) {}` mean something else as statements. */
function isOneExpression(parenthesized: string): boolean {
  try {
    const [first, second] = parse(parenthesized).body;
    return !second && first?.type === 'ExpressionStatement' && first.expression.type === 'ParenthesizedExpression';
  } catch {
    return false;
  }
}

/** Where the expressions begin on which a statement can end. */
function resultStarts(statement: Statement | ModuleDeclaration | null | undefined): number[] {
  switch (statement?.type) {
    case 'ExpressionStatement':
      return [statement.start];
    case 'BlockStatement':
      return resultStarts(statement.body.at(-1));
    case 'IfStatement':
      return [statement.consequent, statement.alternate].flatMap(resultStarts);
    case 'TryStatement':
      return [statement.block, statement.handler?.body].flatMap(resultStarts);
    default:
      return [];
  }
}
