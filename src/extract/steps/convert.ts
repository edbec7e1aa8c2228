import * as v from 'valibot';
import { LongNumber } from '../../page/json.js';
import { innerHtml } from '../../page/markup.js';
import { Node } from '../../page/node.js';
import { resolveUrl } from '../../page/url.js';
import { InvalidValue } from '../../rule/errors.js';
import { block, text } from '../../rule/shapes.js';
import { addressOf } from '../address.js';
import type { Context } from '../context.js';
import { DateReader } from '../date.js';
import { decimalMarkOf, type Reading, readNumber } from '../number.js';
import { toText, type Value } from '../values.js';
import { download } from './download.js';
import { mappingStep, orBare } from './step.js';

function convert(written: string, context: Context, read: (text: string) => Reading<Value>): Value {
  if (written.trim() === '') return null;
  const reading = read(written);
  return 'value' in reading ? reading.value : context.unreadable(written, reading.problem);
}

/** A `<time>` says in its attribute what its text only hints at. */
function dateText(value: Value): string {
  return (value instanceof Node && value.name === 'time' && value.attribute('datetime')) || toText(value);
}

const optionalText = v.optional(text);

export const convertSteps = {
  download,

  number: orBare(
    {},
    mappingStep('The number in the text.', block({ locale: optionalText }), ({ locale }) => {
      const decimalMark = locale === undefined ? undefined : decimalMarkOf(locale);
      if (locale !== undefined && decimalMark === undefined)
        throw new InvalidValue(`unknown locale "${locale}": try en or de`);
      let page: { language: string; mark: string | undefined } | undefined;
      return (value, context) => {
        if (typeof value === 'number' || value instanceof LongNumber) return value;
        if (
          value instanceof Node &&
          value.first !== value.last &&
          /\d(?:<\/\w+>)*<sup\b[^>]*>\d/i.test(innerHtml(value))
        ) {
          return context.unreadable(
            toText(value),
            'has raised digits, which may be cents or a footnote; take the parts one by one',
          );
        }
        const pageMark = () => {
          const language = context.page.language ?? '';
          if (page?.language !== language) page = { language, mark: decimalMarkOf(language.replace('_', '-')) };
          return page.mark;
        };
        return convert(toText(value), context, (written) => readNumber(written, { decimalMark, pageMark }));
      };
    }),
  ),

  date: orBare(
    {},
    mappingStep(
      'The date in the text, in ISO 8601.',
      block({ format: optionalText, zone: optionalText, locale: optionalText }),
      (options) => {
        const reader = new DateReader(options);
        return (value, context) =>
          convert(dateText(value), context, (written) => reader.read(written, context.page.fetchedAt));
      },
    ),
  ),

  url: mappingStep('The absolute address.', null, () => (value, context) => {
    const { page } = context;
    return convert(addressOf(value) ?? '', context, (href) => {
      const url = resolveUrl(href, page.baseUrl, page.charset);
      return url === null ? { problem: 'is not a URL' } : { value: url };
    });
  }),
};
