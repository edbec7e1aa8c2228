import type { WorkerOptions } from '../cluster/worker.js';

export interface Worker {
  name: string;
  /** Takes no more requests, and ends once its masters have the outcomes of those that it has. */
  drain(): Promise<void>;
}

export type { WorkerOptions };

/** Works for the masters on a Redis server until it is drained. */
export async function startWorker(options: WorkerOptions): Promise<Worker> {
  return (await import('../cluster/worker.js')).ClusterWorker.start(options);
}
