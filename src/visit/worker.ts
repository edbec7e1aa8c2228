// The entry point of a worker thread.
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { compilePlan } from '../extract/plan.js';
import type { Request } from './messages.js';
import { InlineRunner } from './runner.js';

const port = parentPort as MessagePort;
const runner = new InlineRunner(compilePlan(workerData.rule), {
  onOutcomes: (outcomes) => port.postMessage(outcomes),
  onFault(error) {
    throw error;
  },
});
port.on('message', (requests: Request[]) => runner.submit(requests));
// An empty batch says that the thread is ready.
port.postMessage([]);
