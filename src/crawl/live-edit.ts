// Which edits a running pass can take, and what its catalog then says of it.
import { hash } from 'node:crypto';
import type { Plan } from '../extract/plan.js';
import { type RecordShape, shapeOf, withVersionMark } from '../extract/shape.js';
import { fingerprintsOf } from './fingerprints.js';
import type { PassInfo } from './history.js';
import type { Job } from './job.js';

const typesOf = ({ top, types }: Plan) => [top, ...types.values()];

/** What the queue, the seen set, the session, half-built records or the outputs rest on. */
const FIXED: Record<string, (job: Job, before: Job) => unknown> = {
  'its starts': ({ plan, starts }) => [
    plan.rule.start,
    hash('sha256', JSON.stringify(starts.map(({ fingerprint }) => [...fingerprint]))),
  ],
  'its name or tables': ({ plan }) => [plan.rule.name, [...plan.tables.keys()].sort()],
  'a page type that it has, with its table and key': ({ plan }, before) =>
    typesOf(before.plan).map(({ name }) =>
      typesOf(plan).flatMap((type) => (type.name === name ? [[type.table, type.key]] : [])),
    ),
  'what it merges, continues or downloads': ({ plan }) => [
    plan.downloads,
    typesOf(plan).flatMap(({ name, merge, continue: further }) =>
      merge.length > 0 || further ? [[name, merge.map(({ as }) => as), Boolean(further)]] : [],
    ),
  ],
  stopAfterKnown: ({ plan }) => plan.stopsAtKnown,
  'scope.depth, scope.pages, scope.ignoreParams or scope.identity': ({ plan: { rule } }) => [
    rule.scope.depth,
    rule.scope.pages,
    rule.scope.ignoreParams,
    rule.scope.identity,
  ],
  'its secrets, login, cookies or proxies': ({ plan: { rule }, cookies, proxies }) => [
    rule.secrets,
    rule.login,
    rule.http.cookies === false,
    cookies,
    proxies,
  ],
  'its plugins': ({ plugins }) => plugins.map((plugin) => plugin.hash),
  'its outputs or keepResponses': ({ plan: { rule } }) => [rule.output, rule.keepResponses],
  'what a mirror copies': ({ plan }) => plan.rule.mirror && [plan.rule.mirror, plan.rule.scope.allow, plan.hasLeads],
};

/** Why the pass cannot take the edit, if it cannot. */
export function objectionTo(edited: Job, job: Job, { kind }: PassInfo): string | undefined {
  const differs = (part: (typeof FIXED)[string]) =>
    JSON.stringify(part(edited, job)) !== JSON.stringify(part(job, job));
  const [what] = Object.entries(FIXED).find(([, part]) => differs(part)) ?? [];
  if (what !== undefined) return `a running pass cannot change ${what}`;
  return kind === 'retry' && changesReading(edited, job) ? 'a retry cannot change its page types' : undefined;
}

export const changesReading = (edited: Job, job: Job) => fingerprintsOf(edited).reading !== fingerprintsOf(job).reading;

/** The edited rule can resume the pass. No later one may take its answers for those of either rule. */
export function infoAfter(edited: Job, job: Job, { fingerprints: own, shape }: PassInfo): Partial<PassInfo> {
  const [now, before] = [fingerprintsOf(edited), fingerprintsOf(job)];
  const reading = now.reading === before.reading ? own.reading : hash('sha256', own.reading + now.reading).slice(0, 24);
  return {
    fingerprints: { ...now, reading, asking: now.asking === before.asking ? own.asking : '' },
    ruleVersion: edited.version,
    ignored: edited.plan.rule.changes?.ignore ?? [],
    shape: widened(shapeOf(edited.plan, edited.hooks), shape),
    ...(now.crawl !== before.crawl && { isEdited: true }),
  };
}

/** Earlier records keep the fields that an edit has dropped. */
function widened(shape: RecordShape, before: RecordShape): RecordShape {
  const union = <T>(own: T[], others: T[] = []) => [...new Set([...own, ...others])];
  const tables = shape.tables.map(({ name, fields }) => {
    const earlier = before.tables.find((table) => table.name === name)?.fields ?? [];
    const all = [...fields, ...earlier];
    const kindsOf = (field: string) => union(all.flatMap((one) => (one.name === field ? one.kind : [])));
    return {
      name,
      fields: union(all.map((one) => one.name)).map((field) => ({
        name: field,
        kind: kindsOf(field).reduce(() => 'any'),
      })),
    };
  });
  return withVersionMark({ ...shape, tables, marks: union(shape.marks, before.marks) });
}
