// The entry point of a desk's thread.
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { confine } from '../rule/confinement.js';
import type { Call, DeskSettings, Order, Reply, Role } from './desk.js';
import { DESKS } from './desks/index.js';
import { refusalOf } from './desks/refusal.js';

const { role, mayReachPrivate } = workerData as DeskSettings & { role: Role };
confine({ mayReachPrivate });

const tasks = (await DESKS[role]()) as unknown as Record<string, (input: unknown, call: Call<unknown>) => unknown>;
const port = parentPort as MessagePort;
const underWay = new Map<number, AbortController>();
const reply = (message: Reply) => port.postMessage(message);

port.on('message', async (order: Order) => {
  const { id } = order;
  if ('abort' in order) return underWay.get(id)?.abort();
  const controller = new AbortController();
  underWay.set(id, controller);
  try {
    const call = { signal: controller.signal, emit: (event: unknown) => reply({ id, event }) };
    reply({ id, result: await tasks[order.task]?.(order.input, call) });
  } catch (error) {
    reply({ id, refusal: refusalOf(error) });
  } finally {
    underWay.delete(id);
  }
});
