/** Arrays from pages that are done with. Reusing one costs nothing; a new one costs page faults and, later, a collection. */
const spare: Int32Array[] = [];
const MOST_SPARE = 2;
const LARGEST_SPARE = 4 << 20;
/** A smaller need, such as a fragment's, is cheaper to meet afresh. */
const SMALLEST_BORROWED = 512;

/** A growing list of 32-bit integers. Those from `length` on may hold anything. */
export class Arena {
  cells: Int32Array;
  length = 0;

  constructor(expected: number) {
    this.cells = (expected >= SMALLEST_BORROWED ? spare.pop() : undefined) ?? new Int32Array(expected);
  }

  /** Adds `count` cells and gives the position of the first. `cells` may be another array afterwards. */
  take(count: number): number {
    const at = this.length;
    this.length = at + count;
    if (at + count > this.cells.length) this.grow();
    return at;
  }

  release(): void {
    const { cells } = this;
    if (spare.length < MOST_SPARE && cells.length >= SMALLEST_BORROWED && cells.length <= LARGEST_SPARE)
      spare.push(cells);
    this.cells = RELEASED;
  }

  private grow(): void {
    const larger = new Int32Array(2 * this.length);
    larger.set(this.cells);
    this.cells = larger;
  }
}

const RELEASED = new Int32Array(0);
