import { type Document, isAlias, isMap, isScalar, isSeq, LineCounter, type Node, parseDocument, visit } from 'yaml';
import { type LocatedProblem, type Problem, RuleError } from './errors.js';

const SELECTOR_KEYS = new Set([
  'rows',
  'get',
  'css',
  'xpath',
  'remove',
  'when',
  'expired',
  'waitFor',
  'click',
  'follow',
  'next',
  'merge',
  'continue',
  'regex',
  'or',
]);

/** A full-width colon after a key, or a wide or no-break space before or after one. */
const MISTYPED = /^ *(?:[\p{L}\w]+:?)?((?<=[\p{L}\w])：|(?<![\p{L}\w])[\u00a0\u3000])/mu;

/** One YAML or JSON text, with the position of every value in it. */
export class RuleFile {
  readonly data: unknown;
  private readonly document: Document;
  private readonly lines = new LineCounter();

  constructor(
    readonly name: string,
    private readonly text: string,
  ) {
    const options = { lineCounter: this.lines, prettyErrors: false, merge: true, intAsBigInt: true };
    this.document = parseDocument(withoutJsonComments(text), options);
    const [syntaxError] = [...this.document.errors, ...this.document.warnings];
    const problems = this.cutSelectors();
    if (this.document.contents === null) problems.push(this.at(0, 'the file is empty'));
    const mistyped = MISTYPED.exec(text);
    if (mistyped && (syntaxError || !isMap(this.document.contents))) {
      const code = (mistyped[1] as string).charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
      problems.push(
        this.at(mistyped.index + mistyped[0].length - 1, `YAML needs a plain colon or space here, not U+${code}`),
      );
    }
    if (syntaxError && problems.length === 0) problems.push(this.at(syntaxError.pos[0], explain(syntaxError)));
    if (problems.length > 0) throw new RuleError(problems);
    visit(this.document, {
      Scalar(_key, node) {
        if (typeof node.value !== 'bigint') return;
        // `007` and a 64-bit id would not survive as numbers.
        node.value =
          String(Number(node.value)) === node.source || /^[+-]?0[xo]/.test(node.source ?? '')
            ? Number(node.value)
            : node.source;
      },
    });
    try {
      this.data = this.document.toJS();
      JSON.stringify(this.data);
    } catch (error) {
      throw new RuleError([this.at(0, `bad YAML alias: ${(error as Error).message.split('\n')[0]}`)]);
    }
  }

  /** Follows the path as far as the file spells it out, since shorthand leaves levels out. `depth` is how far. */
  locate({ path, message, atKey }: Problem): { problem: LocatedProblem; depth: number } {
    let node: unknown = this.document.contents;
    let key: unknown;
    let depth = 0;
    for (const part of path) {
      if (isAlias(node)) node = node.resolve(this.document);
      const pair = isMap(node) ? node.items.find((item) => String(item.key) === part) : undefined;
      if (pair) [key, node] = [pair.key, pair.value];
      else if (isSeq(node) && typeof part === 'number') node = node.items[part];
      else continue;
      depth++;
    }
    const isEmpty = node === null || (isScalar(node) && node.value === null);
    const target = (atKey || isEmpty ? (key ?? node) : node) as Node | null;
    return { problem: this.at(target?.range?.[0] ?? 0, message), depth };
  }

  private at(offset: number, message: string): LocatedProblem {
    const { line, col } = this.lines.linePos(offset);
    const excerpt = /.*/.exec(this.text.slice(offset - col + 1))?.[0] ?? '';
    return { file: this.name, line: Math.max(line, 1), column: col, message, excerpt };
  }

  /** `title: div #main` is the selector `div` and a comment, and would give wrong data without a word. */
  private cutSelectors(): LocatedProblem[] {
    const problems: LocatedProblem[] = [];
    visit(this.document, {
      Scalar: (place, node, ancestors) => {
        if (place === 'key' || node.type !== 'PLAIN' || !node.range) return;
        const keys = ancestors.flatMap((ancestor) => ('key' in ancestor ? String(ancestor.key) : []));
        const holdsSelector = SELECTOR_KEYS.has(keys.at(-1) ?? '') || keys.at(-2) === 'fields';
        const comment = /^[ \t]*#[\p{L}_-]/u.exec(this.text.slice(node.range[1], node.range[1] + 200));
        if (!holdsSelector || comment === null) return;
        const message =
          'an unquoted # starts a comment, which cuts this selector short: put the selector in quotes ' +
          '(or, if a comment is meant, put a space after the #)';
        problems.push(this.at(node.range[1] + comment[0].length - 2, message));
      },
    });
    return problems;
  }
}

/** Editors let JSON have `//` lines. They become YAML comments of the same length, so that positions hold. */
function withoutJsonComments(text: string): string {
  const commented = text.replace(/^([ \t]*)\/\//gm, '$1# ');
  return /^(?:\s*#.*\n)*\s*\{\s*["#]/.test(commented) ? commented : text;
}

function explain({ code, message }: { code: string; message: string }): string {
  if (code === 'BAD_DQ_ESCAPE') return `${message}: write a regex in single quotes, or in JSON double each backslash`;
  if (code === 'DUPLICATE_KEY') return 'this key stands twice in one map';
  if (code === 'MULTIPLE_DOCS') return 'a file holds one rule, but a second one starts here';
  const mayNeedQuotes = /^(?:UNEXPECTED_TOKEN|BAD_SCALAR_START|BLOCK_AS_IMPLICIT_KEY|MISSING_CHAR)$/.test(code);
  return mayNeedQuotes ? `${message} (a selector or URL with [ ] { } , : @ * or > may need quotes)` : message;
}
