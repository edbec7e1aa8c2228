import { normalizeEncoding } from '@exodus/bytes/encoding.js';
import { CssSelector } from '../page/css/selector.js';
import type { Node } from '../page/node.js';
import { Byte } from '../page/source.js';
import { textContent } from '../page/text.js';
import type { Submission } from './request-template.js';

const CONTROL = ':is(input, select, textarea, button)[name]:not(:disabled, fieldset[disabled] *)';
const CONTROLS = new CssSelector(CONTROL);
const STRAY_CONTROLS = new CssSelector(`${CONTROL}:is([form], :not(form *))`);
const OPTIONS = new CssSelector('option:not(:disabled)');
const UNSENT_TYPES = /^(?:button|reset|image|file)$/;

/** What a browser sends when the form is submitted with the Enter key. */
export function readForm(form: Node, pageCharset: string): Submission {
  const entries: [string, string][] = [];
  let hasSubmitter = false;
  for (const control of controlsOf(form)) {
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

/** By page, the controls that are not simply inside their form. */
const strayControls = new WeakMap<Node, Node[]>();

function controlsOf(form: Node): Node[] {
  const { root, start, tree } = form;
  const strays = strayControls.get(root) ?? STRAY_CONTROLS.select(root);
  strayControls.set(root, strays);
  // A form opened between a table's rows is left empty in the tree, yet owns the controls up to its end tag.
  let end = start;
  while (form.first === null && end < tree.source.length && !tree.source.spells(end, '</form'))
    end = tree.source.find(Byte.LessThan, end + 1);
  const belongs = (control: Node) =>
    control.hasAttribute('form')
      ? control.attribute('form') === form.attribute('id')
      : control.start > start && control.start < end;
  const inside = CONTROLS.select(form).filter((control) => !control.hasAttribute('form'));
  return [...inside, ...strays.filter(belongs)].sort((a, b) => a.order - b.order);
}

function valuesOf(control: Node, type: string): string[] {
  if (control.name === 'textarea') return [textContent(control)];
  if (control.name === 'select') {
    const options = OPTIONS.select(control);
    const selected = options.filter((option) => option.hasAttribute('selected'));
    const chosen = control.hasAttribute('multiple') ? selected : [selected.at(-1) ?? options[0] ?? []].flat();
    return chosen.map((option) => option.attribute('value') ?? textContent(option).trim().replace(/\s+/g, ' '));
  }
  if (type === 'checkbox' || type === 'radio')
    return control.hasAttribute('checked') ? [control.attribute('value') ?? 'on'] : [];
  return [control.attribute('value') ?? ''];
}
