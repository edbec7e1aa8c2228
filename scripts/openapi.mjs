// Describes the HTTP API from the table of its operations.
import { toJsonSchema } from '@valibot/to-json-schema';
import * as v from 'valibot';
import { VERSION } from '../dist/rule/defaults.js';
import { OPERATIONS } from '../dist/server/api/index.js';
import { routeOf } from '../dist/server/api/operation.js';
import { error } from '../dist/server/api/shapes.js';

function jsonSchema(schema) {
  const { $schema: _dialect, ...rest } = toJsonSchema(schema, { target: 'draft-2020-12', errorMode: 'ignore' });
  return rest;
}

const json = (schema) => ({ 'application/json': { schema } });

function describe(operation, tag) {
  const { method, path, hasBody, inPath } = routeOf(operation);
  const entries = Object.entries(operation.input);
  const inBody = entries.filter(([name]) => hasBody && !inPath.includes(name));
  const parameters = entries
    .filter((entry) => !inBody.includes(entry))
    .map(([name, schema]) => ({
      name,
      in: inPath.includes(name) ? 'path' : 'query',
      required: schema.type !== 'optional',
      schema: jsonSchema(schema),
    }));
  return {
    operationId:
      method.toLowerCase() +
      path.replace(/\/(:?)(\w)/g, (_all, colon, letter) => (colon && 'By') + letter.toUpperCase()),
    tags: [tag],
    summary: operation.summary,
    parameters,
    ...(inBody.length > 0 && {
      requestBody: { required: true, content: json(jsonSchema(v.strictObject(Object.fromEntries(inBody)))) },
    }),
    responses: {
      [operation.status ?? 200]: { description: 'Done.', content: json(jsonSchema(operation.output)) },
      default: { $ref: '#/components/responses/Refusal' },
    },
  };
}

export function openApi() {
  const paths = {};
  for (const [tag, operations] of Object.entries(OPERATIONS)) {
    for (const operation of operations) {
      const { method, path } = routeOf(operation);
      const key = `/api${path.replace(/:(\w+)/g, '{$1}')}`;
      paths[key] = { ...paths[key], [method.toLowerCase()]: describe(operation, tag) };
    }
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Windrow', version: VERSION },
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      responses: {
        Refusal: {
          description: 'What is wrong. A bad rule gets 422, with its problems.',
          content: json(jsonSchema(error)),
        },
      },
    },
  };
}
