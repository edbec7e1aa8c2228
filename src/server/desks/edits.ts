// What the editor's buttons and clicks do to the text of a rule.
import { UsageError } from '../../rule/errors.js';
import type { Vars } from '../../rule/schema.js';
import { suggestType } from '../../suggest/suggest.js';
import type { Action } from '../api/actions.js';
import { cachedPage } from './pages.js';
import { addField, adopt } from './point-fields.js';
import { goThrough, setNext } from './point-links.js';
import { Pointer } from './pointer.js';
import { RuleText } from './rule-text.js';
import { jobOf, type SentRule } from './sent-rule.js';
import { setStart } from './start.js';

export interface Outcome {
  /** What was done, for a person. */
  summary: string;
  /** The field that was added, or that already reads the element. */
  field?: string;
  /** Whether the click has made rows of the list. */
  isGeneralised?: boolean;
  /** Whether the click could have made rows, had the page not been merged into another's record. */
  mayBeList?: boolean;
  /** The page to show next. */
  open?: { url: string; as: string | undefined };
  /** Taken out of a cURL line. */
  secrets?: { values: Vars; origin: string };
}

export interface EditOrder {
  rule: SentRule;
  action: Action;
  page?: string | undefined;
  as?: string | undefined;
}

export async function edit(order: EditOrder): Promise<Outcome & { text: string }> {
  const text = new RuleText(order.rule.text);
  const before = text.toString();
  const outcome = await apply(text, order);
  // Printing may change the layout, so it is done only for a change.
  return { ...outcome, text: text.toString() === before ? order.rule.text : text.toString() };
}

async function apply(text: RuleText, { rule, action, page, as }: EditOrder): Promise<Outcome> {
  const type = as === undefined ? [] : ['pages', as];
  if (action.kind === 'start') return setStart(text, action.input, action.query);
  if (action.kind === 'set') {
    text.set(action.path, action.value);
    return { summary: `${action.value === undefined ? 'Removed' : 'Set'} ${action.path.at(-1)}` };
  }
  if (action.kind === 'rename') {
    text.renameField(type, action.field, action.to);
    return { summary: `Renamed ${action.field} to ${action.to}`, field: action.to };
  }

  if (page === undefined) throw new UsageError('this needs a page');
  const pointer = await Pointer.on(cachedPage(page), await jobOf(rule), text, as);
  if (action.kind === 'suggest') return adopt(pointer, suggestType(cachedPage(page).page, action.examples));
  if (action.kind === 'field') return addField(pointer, action.place, action);
  return action.kind === 'link' ? goThrough(pointer, action.place) : setNext(pointer, action.place);
}
