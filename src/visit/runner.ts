import type { Outcome, Request } from './messages.js';
import { TimedQueue, type TimeKeeper } from './time-limit.js';
import { type Program, Visitor } from './visit.js';

/** Carries out requests somewhere, and gives each exactly one outcome, or says that it is lost. */
export interface Runner {
  /** How many more requests it takes now. Absent if it works on this machine, within the crawl's own limits. */
  readonly room?: number;
  submit(requests: Request[]): void;
  /** Drops what is still in flight. */
  close(): Promise<void>;
}

export interface RunnerListener {
  /** `answered`: requests whose pages have come in but still wait to be read. Their hosts are free for more. */
  onOutcomes(outcomes: Outcome[], answered: number[]): void;
  /** Requests that will get no outcome, since whoever had them has gone. */
  onLost?(ids: number[]): void;
  onNotice?(message: string): void;
  /** A fault in Windrow, as opposed to a page that failed. */
  onFault(error: unknown): void;
}

/** Visits on the calling thread, and reports the outcomes that are ready together as one batch. */
export class InlineRunner implements Runner {
  private readonly visitor: Visitor;
  private ready: Outcome[] = [];
  private answered = new Set<number>();
  private isClosed = false;

  constructor(
    program: Program,
    private readonly listener: RunnerListener,
    keeper?: TimeKeeper,
  ) {
    this.visitor = new Visitor(program, new TimedQueue(keeper));
  }

  submit(requests: Request[]): void {
    for (const request of requests) this.visitor.visit(request, this.options).then(this.gather, this.listener.onFault);
  }

  close(): Promise<void> {
    this.isClosed = true;
    return this.visitor.close();
  }

  private readonly options = { onAnswer: (id: number) => this.answered.add(id) };

  private readonly gather = (outcome: Outcome) => {
    this.answered.delete(outcome.id);
    if (this.ready.push(outcome) === 1) process.nextTick(this.report);
  };

  private readonly report = () => {
    const outcomes = this.ready;
    const answered = [...this.answered];
    this.ready = [];
    this.answered = new Set();
    if (!this.isClosed) this.listener.onOutcomes(outcomes, answered);
  };
}
