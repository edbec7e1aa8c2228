import type { Json } from '../page/json.js';

/** Finds the object that holds a JSON value. The documents are searched only if a rule asks. */
export class JsonParents {
  private unsearched: Json[] = [];
  private readonly parents = new Map<object, Json>();

  /** A JSONPath starts from this. */
  note(root: Json): Json {
    if (typeof root === 'object' && this.unsearched.at(-1) !== root) this.unsearched.push(root);
    return root;
  }

  /** Lists are passed over: an item's parent is the object that has the list. */
  of(value: object): Json | undefined {
    for (const root of this.unsearched) this.search(root);
    this.unsearched = [];
    return this.parents.get(value) ?? undefined;
  }

  private search(root: Json): void {
    const pending: [Json, Json][] = [[root, null]];
    for (const [item, holder] of pending) {
      if (typeof item !== 'object' || item === null || this.parents.has(item)) continue;
      this.parents.set(item, holder);
      for (const member of Object.values(item)) pending.push([member, Array.isArray(item) ? holder : item]);
    }
  }
}
