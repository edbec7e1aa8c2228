import type { Fields as JsonFields } from '../extract/context.js';
import type { PageRecord } from '../extract/harvester.js';
import type { Plan } from '../extract/plan.js';
import { composeRecord, keyOf } from '../extract/record.js';
import type { Link } from '../extract/request-template.js';
import type { ChainTrace } from '../extract/trace.js';
import type { Json } from '../page/json.js';
import type { Reading } from '../visit/page-visit.js';

/** A record: its fields in rule order, then what Windrow adds. */
export type CrawlRecord<Fields = Record<string, Json>> = Fields & {
  _url: string;
  _type?: string;
  _table?: string;
  _incomplete?: true;
  _rule_version?: string;
  _rule?: string;
};

export interface ExtractFailure {
  url: string;
  cause: string;
  message: string;
  /** These three are absent if the whole page failed. */
  type?: string;
  field?: string;
  step?: string;
  /** For a missing field, if the rule has them: its type's `match`, its `description` and its first selector. */
  match?: string;
  description?: string;
  selector?: string;
}

export interface Extraction<Fields = Record<string, Json>> {
  records: CrawlRecord<Fields>[];
  links: (Link & { kind: 'follow' | 'next' | 'merge' | 'continue' | 'download' })[];
  failures: ExtractFailure[];
  trace?: ChainTrace[];
}

export function failedPage<Fields>(
  url: string,
  { cause, message }: { cause: string; message: string },
): Extraction<Fields> {
  return { records: [], links: [], failures: [{ url, cause, message }] };
}

/** What one page gives by itself. Other pages and files are listed as links, and a file's URL stands for its path. */
export function present<Fields>(plan: Plan, { url, harvests, flaws }: Reading, marks: boolean): Extraction<Fields> {
  const links = new Map<string, Extraction['links'][number]>();
  const addLink = (kind: Extraction['links'][number]['kind'], { url, as, method, body, headers, carry }: Link) => {
    const link = JSON.stringify({ url, as, method, body, headers, carry, kind });
    links.set(link, JSON.parse(plan.files.replaceInJson(link, (file) => file.url)));
  };
  const withoutFiles = (fields: JsonFields): JsonFields => {
    const json = JSON.stringify(fields);
    for (const file of plan.files.ordersIn(json)) addLink('download', file);
    return JSON.parse(plan.files.replaceInJson(json, (file) => file.url));
  };

  const keys = new Set<string>();
  const isKept = ({ type, fields }: PageRecord) => {
    const key = keyOf(type, fields);
    if (typeof key === 'object') flaws.push(key);
    return key === undefined || (typeof key === 'string' && keys.size < keys.add(`${type.table} ${key}`).size);
  };
  const records = harvests.flatMap(({ records: whole, open, links: followed, next }) => {
    for (const link of followed) addLink('follow', link);
    if (next) addLink('next', next);
    for (const link of open?.continuation?.links ?? []) addLink('continue', link);
    const begun = (open?.rows ?? []).map((row) => {
      for (const link of row.merges.flat()) addLink('merge', link);
      return { ...row, fields: composeRecord(plan, row.type, withoutFiles(row.fields), { url: open?.url as string }) };
    });
    return [...whole.filter(isKept), ...begun]
      .sort((a, b) => a.row - b.row)
      .map(
        ({ fields, type }) =>
          (marks ? { ...fields, _type: type.name, _table: type.table } : fields) as CrawlRecord<Fields>,
      );
  });
  return { records, links: [...links.values()], failures: flaws.map((flaw) => ({ url, ...flaw })) };
}
