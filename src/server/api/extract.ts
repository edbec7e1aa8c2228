import * as v from 'valibot';
import { UsageError } from '../../rule/errors.js';
import { operation } from './operation.js';
import { about, extraction, ruleName, ruleText } from './shapes.js';

export const EXTRACT_OPERATIONS = [
  operation({
    route: 'GET /rule-set',
    summary: 'Get the rules for sites, each whole, for a program that reads pages by itself',
    input: {},
    output: v.object({
      rules: v.array(v.object({ name: v.string(), text: v.optional(about('Absent if it is not valid.', v.string())) })),
    }),
    handle: async (_input, services) => (await services.extractor()).call('published', undefined),
  }),
  operation({
    route: 'POST /extract',
    summary:
      'Read a page that the caller has. Nothing is fetched. With no rule, every saved one that covers its host reads it',
    input: {
      url: v.string(),
      html: about('The page: HTML, XML, JSON or text.', v.string()),
      rule: v.optional(
        about("A saved rule's name, or a rule as an object.", v.union([ruleName, v.record(v.string(), v.unknown())])),
      ),
      text: v.optional(ruleText),
      as: v.optional(about('The page type.', v.string())),
      contentType: v.optional(v.string()),
      trace: v.optional(about('Also give the value after every step.', v.boolean())),
    },
    output: extraction,
    mostBytes: 32 << 20,
    async handle({ rule, text, ...page }, services) {
      if (rule !== undefined && text !== undefined) throw new UsageError('give "rule" or "text", not both');
      const { rules, metrics } = services;
      const desk = await services.extractor();
      metrics.pagesExtracted++;
      if (typeof rule === 'string') return desk.call('withSaved', { ...page, name: rules.get(rule).name });
      if (rule ?? text) return desk.call('withText', { ...page, text: text ?? JSON.stringify(rule) });
      if (page.as !== undefined || page.trace) throw new UsageError('"as" and "trace" need a rule');
      return desk.call('withAll', page);
    },
  }),
];
