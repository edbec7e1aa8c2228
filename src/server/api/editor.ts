import * as v from 'valibot';
import { action } from './actions.js';
import { operation } from './operation.js';
import { about, extraction, problem, ruleName, ruleText, strings } from './shapes.js';

const draft = {
  name: v.optional(about('The name that the rule has, or will have.', ruleName), 'rule'),
  text: ruleText,
};
const link = v.object({
  url: v.string(),
  method: v.exactOptional(v.pipe(v.string(), v.regex(/^[A-Z]+$/))),
  body: v.exactOptional(v.string()),
  headers: v.exactOptional(v.record(v.string(), v.string())),
});
const onPage = {
  page: v.optional(about('The id of a fetched page.', v.string())),
  as: v.optional(about('Its page type; by default the top level.', v.string())),
};

export const EDITOR_OPERATIONS = [
  operation({
    route: 'POST /pages',
    summary: 'Fetch a page as a rule would, and cache it. /view/ID/ shows it',
    input: {
      ...draft,
      url: v.optional(about("By default the rule's first start.", v.string())),
      link: v.optional(about('In place of "url": a link as a preview gives it, which may be a POST.', link)),
      as: onPage.as,
    },
    output: v.object({
      id: v.string(),
      url: v.string(),
      as: v.optional(v.string()),
      format: v.string(),
      bytes: v.number(),
    }),
    status: 201,
    handle: ({ name, text, ...page }, { rules, editing }) =>
      editing.call('fetchPage', { rule: rules.sent(name, text), ...page }),
  }),
  operation({
    route: 'POST /preview',
    summary: 'Check a rule, and apply it to a cached page',
    input: { ...draft, ...onPage },
    output: v.object({ problems: v.array(problem), extraction: v.optional(extraction) }),
    handle: ({ name, text, ...page }, { rules, editing }) =>
      editing.call('preview', { rule: rules.sent(name, text), ...page }),
  }),
  operation({
    route: 'POST /edit',
    summary: "Change a rule's text by a click, a suggestion, a URL or a cURL line. Nothing is saved",
    input: { ...draft, ...onPage, action },
    output: v.object({ text: ruleText, summary: v.string() }),
    async handle({ name, text, ...order }, { rules, editing }) {
      const { secrets, ...outcome } = await editing.call('edit', { rule: rules.sent(name, text), ...order });
      if (secrets) rules.addSecrets(name, secrets.values, secrets.origin);
      return outcome;
    },
  }),
  operation({
    route: 'POST /import',
    summary: "Translate another tool's file into a rule. Nothing is saved",
    input: {
      name: draft.name,
      base64: about("The file's bytes, in any charset.", v.string()),
      start: v.optional(about("In place of the file's own start.", v.string())),
    },
    output: v.object({ tool: v.string(), notes: strings, text: ruleText }),
    handle: ({ base64, ...file }, { editing }) =>
      editing.call('importFile', { ...file, bytes: Buffer.from(base64, 'base64') }),
  }),
];
