import type { Plan } from '../extract/plan.js';
import type { StoredRecord } from '../store/records.js';

/** Somewhere that a pass's records go. */
export interface Output {
  /** For messages. */
  readonly name: string;
  /** Gets every record of the pass, in order, from the first. The next batch waits for the promise. */
  write(records: StoredRecord[]): Promise<void>;
  /** `publish`: the pass is whole and met its expectations. Gives the path of the file that has the records, if any. */
  close(publish: boolean): Promise<string | undefined>;
}

/** Turns records into the bytes of a file. */
export interface Format {
  heading: string;
  encode(records: StoredRecord[]): Buffer;
}

export function mixesTables(plan: Plan): boolean {
  return plan.tables.size > 1;
}

/** A record as users see it. */
export function toObject({ table, json }: StoredRecord, plan: Plan): Record<string, unknown> {
  const record = JSON.parse(json.toString());
  if (mixesTables(plan)) record._table = table;
  return record;
}
