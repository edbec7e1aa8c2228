import * as v from 'valibot';
import { operation } from './operation.js';
import { about } from './shapes.js';

const worker = v.object({
  name: v.string(),
  ...v.entriesFromList(['capacity', 'inFlight', 'pages', 'pagesPerSecond'], v.number()),
  jobs: v.array(v.object({ rule: v.string(), version: v.string() })),
  isDraining: v.boolean(),
});

export const WORKER_OPERATIONS = [
  operation({
    route: 'GET /workers',
    summary: 'List the workers on Redis, with their rates',
    input: {},
    output: v.object({
      redis: v.optional(about('Absent if the server crawls by itself.', v.string())),
      isConnected: v.boolean(),
      workers: v.array(worker),
    }),
    handle: (_input, services) => services.clusterStatus,
  }),
];
