/** A cache that holds what was used lately, and at most twice `size` entries. */
export class RecentMap<Key, Value> {
  private newer = new Map<Key, Value>();
  private older = new Map<Key, Value>();

  constructor(private readonly size: number) {}

  get(key: Key): Value | undefined {
    const fresh = this.newer.get(key);
    if (fresh !== undefined) return fresh;
    const stale = this.older.get(key);
    if (stale !== undefined) this.set(key, stale);
    return stale;
  }

  delete(key: Key): void {
    this.newer.delete(key);
    this.older.delete(key);
  }

  set(key: Key, value: Value): void {
    if (this.newer.size >= this.size) [this.older, this.newer] = [this.newer, new Map()];
    this.newer.set(key, value);
  }
}
