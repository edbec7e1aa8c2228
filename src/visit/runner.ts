import type { Plan } from '../extract/plan.js';
import type { Outcome, Request } from './messages.js';
import { Visitor } from './visit.js';

/** Carries out requests somewhere, and gives each exactly one outcome. */
export interface Runner {
  submit(requests: Request[]): void;
  /** Drops what is still in flight. */
  close(): Promise<void>;
}

export interface RunnerListener {
  onOutcomes(outcomes: Outcome[]): void;
  /** A fault in Windrow, as opposed to a page that failed. */
  onFault(error: unknown): void;
}

/** Visits on the calling thread, and reports the outcomes that are ready together as one batch. */
export class InlineRunner implements Runner {
  private readonly visitor: Visitor;
  private ready: Outcome[] = [];
  private isClosed = false;

  constructor(
    plan: Plan,
    private readonly listener: RunnerListener,
  ) {
    this.visitor = new Visitor(plan);
  }

  submit(requests: Request[]): void {
    for (const request of requests) this.visitor.visit(request).then(this.gather, this.listener.onFault);
  }

  close(): Promise<void> {
    this.isClosed = true;
    return this.visitor.close();
  }

  private readonly gather = (outcome: Outcome) => {
    if (this.ready.push(outcome) === 1) process.nextTick(this.report);
  };

  private readonly report = () => {
    const outcomes = this.ready;
    this.ready = [];
    if (!this.isClosed) this.listener.onOutcomes(outcomes);
  };
}
