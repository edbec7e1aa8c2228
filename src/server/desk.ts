import { Worker } from 'node:worker_threads';
import type { LocatedProblem } from '../rule/errors.js';
import type { DESKS } from './desks/index.js';
import { type ErrorStatus, HttpError } from './http-error.js';

export type Role = keyof typeof DESKS;
type TasksOf<R extends Role> = Awaited<ReturnType<(typeof DESKS)[R]>>;
type Signature<Task> = Task extends (input: infer Input, call: Call<infer Event>) => infer Result
  ? { input: Input; event: Event; result: Awaited<Result> }
  : never;

/** What a task has of its caller. */
export interface Call<Event = never> {
  signal: AbortSignal;
  emit(event: Event): void;
}

export interface DeskSettings {
  dir: string;
  mayReachPrivate: boolean;
}

export type Order = { id: number; task: string; input: unknown } | { id: number; abort: true };

/** With no `status`, it is a fault in Windrow. */
export type Refusal = { message: string; status?: ErrorStatus; problems?: LocatedProblem[] };
export type Reply = { id: number } & ({ event: unknown } | { result: unknown } | { refusal: Refusal });

interface Waiter {
  resolve(result: unknown): void;
  reject(error: Error): void;
  onEvent: ((event: unknown) => void) | undefined;
}

/** Each holds its request's body, so there must be an end to them. */
const MOST_WAITING = 256;

/**
 * A thread with one kind of work. Whatever touches a rule, a page or records is done at a desk, so that the server's
 * own thread always answers. It starts when it is first needed, and again after it has died.
 */
export class Desk<R extends Role> {
  private worker: Worker | undefined;
  private readonly waiting = new Map<number, Waiter>();
  private lastId = 0;

  constructor(
    private readonly role: R,
    private readonly settings: DeskSettings,
  ) {}

  async call<Task extends keyof TasksOf<R> & string>(
    task: Task,
    input: Signature<TasksOf<R>[Task]>['input'],
    { signal, onEvent }: { signal?: AbortSignal; onEvent?: (event: Signature<TasksOf<R>[Task]>['event']) => void } = {},
  ): Promise<Signature<TasksOf<R>[Task]>['result']> {
    if (this.waiting.size >= MOST_WAITING) throw new HttpError(503, 'the server is busy; try again in a moment');
    const worker = this.open();
    const id = ++this.lastId;
    const abort = () => worker.postMessage({ id, abort: true } satisfies Order);
    signal?.addEventListener('abort', abort);
    try {
      return await new Promise<never>((resolve, reject) => {
        this.waiting.set(id, { resolve, reject, onEvent } as Waiter);
        worker.postMessage({ id, task, input } satisfies Order);
      });
    } finally {
      this.waiting.delete(id);
      signal?.removeEventListener('abort', abort);
    }
  }

  open(): Worker {
    if (this.worker) return this.worker;
    const worker = new Worker(new URL('./desk-thread.js', import.meta.url), {
      workerData: { role: this.role, ...this.settings },
      execArgv: [],
    });
    let fault: Error = new HttpError(503, 'the server is shutting down');
    worker.on('message', (reply: Reply) => this.receive(reply));
    worker.on('error', (error) => {
      fault = error;
    });
    worker.on('exit', () => {
      this.worker = undefined;
      for (const { reject } of this.waiting.values()) reject(fault);
    });
    this.worker = worker;
    return worker;
  }

  async close(): Promise<void> {
    await this.worker?.terminate();
  }

  private receive(reply: Reply): void {
    const waiter = this.waiting.get(reply.id);
    if ('event' in reply) waiter?.onEvent?.(reply.event);
    else if ('result' in reply) waiter?.resolve(reply.result);
    else {
      const { status, message, ...details } = reply.refusal;
      waiter?.reject(status ? new HttpError(status, message, details) : new Error(message));
    }
  }
}
