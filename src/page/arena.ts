/** Holds the array of a page that is done with. Reusing it costs nothing; a new one costs page faults and, later, a collection. */
export interface Spare {
  cells?: Int32Array | undefined;
}

const LARGEST_SPARE = 8 << 20;
const RELEASED = new Int32Array(0);

/** A growing list of 32-bit integers. New cells hold 0. */
export class Arena {
  cells: Int32Array;
  length = 0;

  constructor(
    expected: number,
    private readonly spare: Spare,
  ) {
    this.cells = spare.cells ?? new Int32Array(expected);
    spare.cells = undefined;
  }

  /** Adds `count` cells and gives the position of the first. `cells` may be another array afterwards. */
  take(count: number): number {
    const at = this.length;
    this.length = at + count;
    if (at + count > this.cells.length) this.grow();
    return at;
  }

  release(): void {
    if (this.cells.length <= LARGEST_SPARE) this.spare.cells = this.cells.fill(0, 0, this.length);
    this.cells = RELEASED;
  }

  private grow(): void {
    const larger = new Int32Array(2 * this.length);
    larger.set(this.cells);
    this.cells = larger;
  }
}
