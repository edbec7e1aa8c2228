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
  /** Paced requests that are now being sent. */
  onStarted?(ids: number[]): void;
  onNotice?(message: string): void;
  /** A fault in Windrow, as opposed to a page that failed. */
  onFault(error: unknown): void;
}

/** The outcome of a request that followed one in trouble. */
export const NOT_SENT = { cause: 'not sent', message: '', isPassing: false };

/** Whether the coordinator must hear of it before its host is asked anything else. */
export function isTrouble(outcome: Outcome): boolean {
  return outcome.cookies !== undefined || (outcome.kind === 'failed' && outcome.failure.isPassing);
}

/** Shares out a batch, each chain whole. `idlest` is asked once for each. */
export function shareOut<Lane>(
  requests: Request[],
  idlest: () => Lane,
  add: (lane: Lane, request: Request) => void,
): void {
  let lane: Lane | undefined;
  for (const request of requests) {
    if (lane === undefined || !request.follows) lane = idlest();
    add(lane, request);
  }
}

/** Visits on the calling thread, and reports the outcomes that are ready together as one batch. */
export class InlineRunner implements Runner {
  private readonly visitor: Visitor;
  private ready: Outcome[] = [];
  private answered = new Set<number>();
  private isClosed = false;
  /** By id, the requests that wait for its answer, and how many troubles there had been when they came. */
  private readonly chains = new Map<number, { rest: Request[]; troubles: number }>();
  private troubles = 0;

  constructor(
    program: Program,
    private readonly listener: RunnerListener,
    keeper?: TimeKeeper,
  ) {
    this.visitor = new Visitor(program, new TimedQueue(keeper));
  }

  submit(requests: Request[]): void {
    const paced = requests.filter(({ isPaced }) => isPaced).map(({ id }) => id);
    if (paced.length > 0) process.nextTick(() => this.isClosed || this.listener.onStarted?.(paced));
    for (let at = 0; at < requests.length; ) {
      const [first, rest] = [requests[at++] as Request, [] as Request[]];
      while (requests[at]?.follows) rest.push(requests[at++] as Request);
      this.send(first, rest, this.troubles);
    }
  }

  close(): Promise<void> {
    this.isClosed = true;
    return this.visitor.close();
  }

  private send(request: Request, rest: Request[], troubles: number): void {
    if (rest.length > 0) this.chains.set(request.id, { rest, troubles });
    this.visitor.visit(request, this.options).then(this.gather, this.listener.onFault);
  }

  private sendNext(answered: number): void {
    const { rest, troubles } = this.chains.get(answered) ?? {};
    if (rest === undefined || this.isClosed) return;
    this.chains.delete(answered);
    if (troubles === this.troubles) this.send(rest.shift() as Request, rest, troubles);
    else for (const { id } of rest) this.gather({ id, kind: 'failed', failure: NOT_SENT });
  }

  private readonly options = {
    onAnswer: (id: number) => {
      this.answered.add(id);
      this.sendNext(id);
    },
  };

  private readonly gather = (outcome: Outcome) => {
    this.answered.delete(outcome.id);
    if (this.ready.push(outcome) === 1) process.nextTick(this.report);
    if (isTrouble(outcome)) this.troubles++;
    this.sendNext(outcome.id);
  };

  private readonly report = () => {
    const outcomes = this.ready;
    const answered = [...this.answered];
    this.ready = [];
    this.answered = new Set();
    if (!this.isClosed) this.listener.onOutcomes(outcomes, answered);
  };
}
