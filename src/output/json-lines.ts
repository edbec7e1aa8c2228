import type { Plan } from '../extract/plan.js';
import { type Format, mixesTables } from './output.js';

export function jsonLines(plan: Plan): Format {
  const endingOf = (table: string) => Buffer.from(mixesTables(plan) ? `,"_table":${JSON.stringify(table)}}\n` : '}\n');
  const endings = new Map([...plan.tables.keys()].map((table) => [table, endingOf(table)]));
  return {
    heading: '',
    encode: (records) =>
      Buffer.concat(records.flatMap(({ table, json }) => [json.subarray(0, -1), endings.get(table) as Buffer])),
  };
}
