import type { TimeKeeper } from './time-limit.js';

/**
 * When a thread's current work should be done, in memory that the main thread can see. This costs the thread nothing,
 * where a time limit of its own slows a crawl of small pages by a tenth; but the only remedy is to end the thread.
 */
export class Deadline {
  private readonly cell: BigInt64Array;

  constructor(readonly memory = new SharedArrayBuffer(8)) {
    this.cell = new BigInt64Array(memory);
  }

  readonly keeper: TimeKeeper = (timeoutMs, work) => {
    Atomics.store(this.cell, 0, process.hrtime.bigint() + BigInt(timeoutMs) * 1_000_000n);
    work();
    Atomics.store(this.cell, 0, 0n);
    return true;
  };

  get isMissed(): boolean {
    const deadline = Atomics.load(this.cell, 0);
    return deadline !== 0n && deadline < process.hrtime.bigint();
  }
}
