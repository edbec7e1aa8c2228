import { startWorker, type WorkerOptions } from '../library/cluster.js';
import { keepHeapsSmall } from './run.js';
import { paint, tell, untilSignalled } from './terminal.js';

export async function workerCommand(options: WorkerOptions): Promise<void> {
  keepHeapsSmall();
  const signalled = untilSignalled();
  const worker = await startWorker({ ...options, onNotice: (message) => tell(paint(null, message)) });
  await signalled;
  tell('Finishing the requests that it has. A second signal ends it at once, and others then make them again.');
  await worker.drain();
}
