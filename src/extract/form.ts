import { normalizeEncoding } from '@exodus/bytes/encoding.js';
import { CssSelector } from '../page/css/selector.js';
import type { Node } from '../page/node.js';
import { textContent } from '../page/text.js';
import type { Submission } from './request-template.js';

const CONTROLS = new CssSelector(':is(input, select, textarea, button)[name]:not(:disabled, fieldset[disabled] *)');
const OPTIONS = new CssSelector('option:not(:disabled)');
const UNSENT_TYPES = /^(?:button|reset|image|file)$/;

function selectAll(selector: CssSelector, root: Node): Node[] {
  const found: Node[] = [];
  selector.select(root, found);
  return found;
}

/** What a browser sends when the form is submitted with the Enter key. */
export function readForm(form: Node, pageCharset: string): Submission {
  const entries: [string, string][] = [];
  let hasSubmitter = false;
  for (const control of selectAll(CONTROLS, form.root).filter((one) => belongsTo(one, form))) {
    const type = control.attribute('type')?.toLowerCase() ?? (control.name === 'button' ? 'submit' : 'text');
    if (UNSENT_TYPES.test(type) || (type === 'submit' && hasSubmitter)) continue;
    hasSubmitter ||= type === 'submit';
    for (const value of valuesOf(control, type))
      entries.push([control.attribute('name') as string, value.replace(/\r?\n/g, '\r\n')]);
  }
  const accepted = form
    .attribute('accept-charset')
    ?.split(/[\s,]+/)
    .map(normalizeEncoding)
    .find(Boolean);
  return {
    method: form.attribute('method')?.toUpperCase() === 'POST' ? 'POST' : 'GET',
    entries,
    charset: accepted ?? pageCharset,
  };
}

function belongsTo(control: Node, form: Node): boolean {
  const owner = control.attribute('form');
  if (owner !== undefined) return owner === form.attribute('id');
  for (let above = control.parent; above !== null; above = above.parent)
    if (above.name === 'form') return above === form;
  // A form opened between a table's rows is left empty in the tree, yet owns the controls up to its end tag.
  if (form.first !== null || control.start < form.start) return false;
  return !/<\/form[\s>]/i.test(form.tree.source.slice(form.start, control.start));
}

function valuesOf(control: Node, type: string): string[] {
  if (control.name === 'textarea') return [textContent(control)];
  if (control.name === 'select') {
    const options = selectAll(OPTIONS, control);
    const selected = options.filter((option) => option.hasAttribute('selected'));
    const chosen = control.hasAttribute('multiple') ? selected : [selected.at(-1) ?? options[0] ?? []].flat();
    return chosen.map((option) => option.attribute('value') ?? textContent(option).trim().replace(/\s+/g, ' '));
  }
  if (type === 'checkbox' || type === 'radio')
    return control.hasAttribute('checked') ? [control.attribute('value') ?? 'on'] : [];
  return [control.attribute('value') ?? ''];
}
