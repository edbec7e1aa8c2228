/** A body up to this size is not counted, which spares most pages the bookkeeping. */
const FREE_BYTES = 64 << 10;

interface Reader {
  resume(): void;
}

/** Bounds the sum of the bodies that are arriving. The oldest may always go on, so one of them always ends and makes room. */
export class BodyBudget {
  /** Oldest first. */
  private readonly sizes = new Map<Reader, number>();
  private total = 0;

  constructor(private readonly maxBytes: number) {}

  /** Notes how large a body has grown, and tells whether it may go on. If not, it is resumed when it may. */
  allows(reader: Reader, size: number): boolean {
    if (size <= FREE_BYTES) return true;
    this.total += size - (this.sizes.get(reader) ?? 0);
    this.sizes.set(reader, size);
    return this.total <= this.maxBytes || this.sizes.keys().next().value === reader;
  }

  remove(reader: Reader, size: number): void {
    if (size <= FREE_BYTES) return;
    this.total -= this.sizes.get(reader) ?? 0;
    this.sizes.delete(reader);
    for (const other of this.sizes.keys()) {
      other.resume();
      if (this.total > this.maxBytes) break;
    }
  }
}
