import { InvalidValue, suggest } from './errors.js';

/** Text with `${name}` placeholders. `$${` writes a plain `${`. */
export class Template {
  /** One more than there are names. */
  private readonly literals: string[] = [''];
  readonly names: string[] = [];

  constructor(text: string, known?: readonly string[]) {
    const bare = known?.find((name) => text.replaceAll(`\${${name}}`, '').includes(`{${name}}`));
    if (bare) throw new InvalidValue(`a placeholder needs a dollar sign: \${${bare}}`);
    for (const [index, piece] of text.split(/(\$\$\{|\$\{[^{}]*\})/).entries()) {
      if (index % 2 === 0 || piece === '$${') {
        this.literals[this.names.length] += index % 2 === 0 ? piece : '${';
        continue;
      }
      const name = piece.slice(2, -1).trim();
      if (known && !known.includes(name))
        throw new InvalidValue(`unknown placeholder \${${name}}: ${suggest(name, known)}`);
      this.names.push(name);
      this.literals.push('');
    }
  }

  /** The name of the placeholder, if the template is that and nothing else. */
  get loneName(): string | undefined {
    return this.names.length === 1 && this.literals.join('') === '' ? this.names[0] : undefined;
  }

  /** `insert` is also given the text so far, to escape by. If it gives null, so does this. */
  render(insert: (name: string, before: string) => string | null): string | null {
    let text = this.literals[0] as string;
    for (const [index, name] of this.names.entries()) {
      const inserted = insert(name, text);
      if (inserted === null) return null;
      text += inserted + this.literals[index + 1];
    }
    return text;
  }
}
