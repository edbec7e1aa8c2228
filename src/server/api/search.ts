import * as v from 'valibot';
import type { Lineup } from '../desks/searching.js';
import { secretsAt } from '../secrets.js';
import type { Services } from '../services.js';
import { download, format } from './download.js';
import { operation } from './operation.js';
import { about, ruleText, strings, wholeNumber } from './shapes.js';

const selection = { category: v.optional(strings), engine: v.optional(strings) };
const reports = v.array(
  v.object({
    name: v.string(),
    status: v.string(),
    results: v.number(),
    elapsedMs: v.number(),
    message: v.optional(v.string()),
  }),
);
const result = v.object({
  url: v.string(),
  title: v.nullable(v.string()),
  snippet: v.nullable(v.string()),
  engines: strings,
  ranks: v.record(v.string(), v.number()),
  score: v.number(),
  fields: v.exactOptional(v.record(v.string(), v.any())),
});

function lineupOf({ rules, settings }: Services): Lineup {
  const profiles = rules
    .list()
    .flatMap(({ name, kind, text, url, secrets }) =>
      kind === 'engine' ? { name, secrets: secretsAt(rules.sent(name, text).secrets, url, secrets) } : [],
    );
  return { revision: rules.revision, hasBuiltin: settings.hasBuiltinEngines, profiles };
}

/** JSON Lines. What goes wrong before the first of them is still an ordinary error. */
function streamed<T>(work: (send: (value: T) => void) => Promise<T>): Promise<Response> {
  const { readable, writable } = new TextEncoderStream();
  const writer = writable.getWriter();
  const response = new Response(readable, { headers: { 'content-type': 'application/x-ndjson' } });
  return new Promise((resolve, reject) => {
    const send = (value: T) => {
      writer.write(`${JSON.stringify(value)}\n`).catch(() => {});
      resolve(response);
    };
    work(send)
      .then(send, reject)
      .then(() => writer.close())
      .catch(() => {});
  });
}

export const SEARCH_OPERATIONS = [
  operation({
    route: 'GET /search',
    summary: 'Ask several engines at once, and merge their results',
    input: {
      q: v.string(),
      ...selection,
      pages: v.optional(wholeNumber(1)),
      stream: v.optional(about('Give a line of JSON whenever an engine has answered.', v.boolean()), false),
    },
    output: v.object({ query: v.string(), results: v.array(result), engines: reports }),
    handle(query, services, { signal }) {
      const order = { ...query, lineup: lineupOf(services) };
      const { searching } = services;
      return query.stream
        ? streamed((onEvent) => searching.call('search', order, { signal, onEvent }))
        : searching.call('search', order, { signal });
    },
  }),
  operation({
    route: 'POST /search/export',
    summary: 'Turn the answer to a search into a file, with no engine asked again',
    input: { query: v.string(), results: v.array(result), format },
    output: about('The file.', v.unknown()),
    async handle({ format, ...answer }, { reading }, { signal }) {
      const path = await reading.call('exportResults', { answer: { ...answer, engines: [] }, format }, { signal });
      return download(path, `results.${format}`);
    },
  }),
  operation({
    route: 'GET /engines',
    summary:
      'List the engines. A saved rule with a "search" block is one, and takes the place of a built-in one of its name',
    input: {},
    output: v.object({
      engines: v.array(
        v.object({
          name: v.string(),
          categories: strings,
          rule: v.optional(v.string()),
          problem: v.optional(v.string()),
        }),
      ),
    }),
    handle: async (_input, services) => ({ engines: await services.searching.call('engines', lineupOf(services)) }),
  }),
  operation({
    route: 'POST /engines/check',
    summary: 'Ask engines their sample queries',
    input: selection,
    output: v.object({ engines: reports }),
    handle: async (chosen, services, { signal }) => ({
      engines: await services.searching.call('check', { ...chosen, lineup: lineupOf(services) }, { signal }),
    }),
  }),
  operation({
    route: 'GET /engines/:name',
    summary: "Get an engine's profile",
    input: { name: v.string() },
    output: v.object({ text: ruleText }),
    handle: ({ name }, services) => services.searching.call('profile', { name, lineup: lineupOf(services) }),
  }),
];
