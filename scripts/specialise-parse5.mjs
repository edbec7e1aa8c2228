// Copies parse5 into dist with its enum members written as literals. V8 can then jump straight to the right case of
// its long switches, which makes parsing a tenth faster.
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { html, InsertionMode, Token } from 'parse5';

const ENUMS = { $: html.TAG_ID, NS: html.NS, InsertionMode, TokenType: Token.TokenType };

/** Dear calls that nearly every inline tag, or every page of a site, makes with the same answer. */
const SHORT_CUTS = {
  'return this.items.lastIndexOf(element, this.stackTop);':
    'if (this.stackTop >= 0 && this.items[this.stackTop] === element) return this.stackTop; $&',
  'this.elementEntries.delete(entry.element);': 'if (this.elementEntries.size > 0) $&',
  'doctype.getDocumentMode(token)': '(token.mode ??= $&)',
};

export function specialiseParse5(target) {
  const original = fileURLToPath(new URL('.', import.meta.resolve('parse5')));
  cpSync(original, target, { recursive: true });
  cpSync(join(original, '../LICENSE'), join(target, 'LICENSE'));
  for (const name of readdirSync(join(target, 'parser')).filter((file) => file.endsWith('.js'))) {
    const path = join(target, 'parser', name);
    const inline = (written, owner, member) => JSON.stringify(ENUMS[owner][member]) ?? written;
    let code = readFileSync(path, 'utf8').replace(/(?<![\w$.])(\$|NS|InsertionMode|TokenType)\.(\w+)/g, inline);
    for (const [call, quicker] of Object.entries(SHORT_CUTS)) code = code.replace(call, quicker);
    writeFileSync(path, code);
  }
}
