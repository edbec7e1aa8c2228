import * as v from 'valibot';
import { about, strings, wholeNumber } from './shapes.js';

const place = about("An element, by its data-windrow attribute in the page's view.", wholeNumber(0));

const fieldChoices = {
  read: v.optional(v.picklist(['text', 'link', 'image', 'html'])),
  all: v.optional(about('Gather the like elements beside it.', v.boolean())),
  each: v.optional(about('On a merged page: make rows, and a record for each.', v.boolean())),
  alone: v.optional(about('Make a field even if it is the like of another, which would make rows.', v.boolean())),
};

/** The changes to a rule that the editor can ask for. */
export const action = v.variant('kind', [
  v.strictObject({
    kind: v.literal('start'),
    input: about('A URL or a cURL line.', v.string()),
    query: v.optional(
      about(
        'The words that it searches for, to make a profile.',
        v.pipe(v.string(), v.trim(), v.minLength(1), v.maxLength(200)),
      ),
    ),
  }),
  v.strictObject({ kind: v.literal('suggest'), examples: v.optional(v.record(v.string(), v.string())) }),
  v.strictObject({ kind: v.literal('field'), place, ...fieldChoices }),
  v.strictObject({ kind: v.literal('link'), place }),
  v.strictObject({ kind: v.literal('next'), place }),
  v.strictObject({ kind: v.literal('rename'), field: v.string(), to: v.pipe(v.string(), v.trim(), v.minLength(1)) }),
  v.strictObject({
    kind: v.literal('set'),
    path: v.pipe(strings, v.minLength(1)),
    value: v.optional(about('Absent, to remove it.', v.unknown())),
  }),
]);

export type Action = v.InferOutput<typeof action>;
export type FieldChoices = v.InferOutput<v.ObjectSchema<typeof fieldChoices, undefined>>;
