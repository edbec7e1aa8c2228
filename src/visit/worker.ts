// The entry point of a worker thread.
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { warmUpParser } from '../page/warm-up.js';
import { confine } from '../rule/confinement.js';
import { loadCopier } from './copier.js';
import { Deadline } from './deadline.js';
import type { Request } from './messages.js';
import { loadPlugin } from './plugins/load.js';
import { reportStrayRejections } from './plugins/strays.js';
import { withEncodedLines } from './portable.js';
import { compileProgram } from './program.js';
import { InlineRunner, type RunnerListener } from './runner.js';
import type { WorkerData } from './threads.js';

const { rule, copier, deadline, confinement } = workerData as WorkerData;
if (confinement) confine(confinement);
const port = parentPort as MessagePort;
const listener: RunnerListener = {
  onOutcomes: (outcomes, answered) => port.postMessage([withEncodedLines(outcomes), answered]),
  onStarted: (started) => port.postMessage({ started }),
  onFault(error) {
    throw error;
  },
};
reportStrayRejections((message) => port.postMessage(message));
const program = compileProgram(rule, await Promise.all(rule.plugins.map((path) => loadPlugin(path))));
await program.plan.prepare();
if (copier) program.copier = await loadCopier(copier, program);
if (!copier || program.plan.needsTrees) warmUpParser();
const runner = new InlineRunner(program, listener, deadline && new Deadline(deadline).keeper);
port.on('message', (requests: Request[]) => runner.submit(requests));
