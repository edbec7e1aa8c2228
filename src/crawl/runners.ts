import type { Outcome, Request } from '../visit/messages.js';
import type { Runner, RunnerListener } from '../visit/runner.js';

export interface RunnersListener extends Omit<RunnerListener, 'onOutcomes'> {
  /** `isStale`: they were read by page types that have since been edited. */
  onOutcomes(outcomes: Outcome[], answered: number[], isStale: boolean): void;
  onLost(ids: number[]): void;
}

interface Shift {
  runner: Runner;
  /** Set once a later one has taken over. */
  left?: Set<number>;
  isStale: boolean;
}

/** A runner for each version of the rule. After an edit, the one before takes nothing new and ends with its last request. */
export class Runners {
  private shifts: Shift[] = [];
  private closing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly create: (listener: RunnerListener) => Runner,
    private readonly listener: RunnersListener,
  ) {
    this.begin();
  }

  /** Undefined if the runner sets no limit of its own. */
  get room(): number | undefined {
    return this.current.runner.room;
  }

  submit(requests: Request[]): void {
    this.current.runner.submit(requests);
  }

  relieve(inFlight: number[], isStale: boolean): void {
    const { current } = this;
    current.left = new Set(inFlight.filter((id) => !this.shifts.some(({ left }) => left?.has(id))));
    for (const shift of this.shifts) shift.isStale ||= isStale;
    this.begin();
    this.note(current, []);
  }

  async close(): Promise<void> {
    await Promise.all([this.closing, ...this.shifts.map(({ runner }) => runner.close())]);
  }

  private get current(): Shift {
    return this.shifts.at(-1) as Shift;
  }

  private begin(): void {
    const { listener } = this;
    const runner = this.create({
      ...listener,
      onOutcomes: (outcomes, answered) => {
        if (shift.left)
          this.note(
            shift,
            outcomes.map(({ id }) => id),
          );
        listener.onOutcomes(outcomes, answered, shift.isStale);
      },
      onLost: (ids) => {
        this.note(shift, ids);
        listener.onLost(ids);
      },
    });
    const shift: Shift = { runner, isStale: false };
    this.shifts.push(shift);
  }

  private note(shift: Shift, ended: number[]): void {
    for (const id of ended) shift.left?.delete(id);
    if (shift.left?.size !== 0 || !this.shifts.includes(shift)) return;
    this.shifts = this.shifts.filter((other) => other !== shift);
    this.closing = Promise.all([this.closing, shift.runner.close().catch(this.listener.onFault)]);
  }
}
