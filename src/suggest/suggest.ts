import type { Page } from '../page/page.js';
import { UsageError } from '../rule/errors.js';
import { elementsIn, lineOf } from './elements.js';
import { pickField } from './pointing.js';

export type Suggestion = {
  kind: 'list' | 'article' | 'record';
  rows?: string;
  fields: Record<string, unknown>;
  /** The selector of the detail link in a row. */
  detail?: string;
  next?: unknown;
  notes: string[];
};

/** A page type for this page. `examples` are values that it shows, by the name of their field. */
export function suggestType(page: Page, examples: Record<string, string> = {}): Suggestion | undefined {
  const fields = Object.entries(examples).map(([name, text]) => {
    const element = elementsIn(page.document).findLast((node) => lineOf(node) === text);
    if (element === undefined) throw new UsageError(`the example for ${name}, "${text}", is not on the page`);
    return [name, pickField(element, undefined).field];
  });
  return fields.length > 0 ? { kind: 'record', fields: Object.fromEntries(fields), notes: [] } : undefined;
}
