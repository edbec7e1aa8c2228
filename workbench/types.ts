// What the server sends, from its own declarations.
export type {
  ChainTrace,
  EngineReport,
  Explanation,
  Group,
  Link,
  LocatedProblem,
  PassReport,
  SearchAnswer,
} from '../dist/index.js';
export type { Action, FieldChoices } from '../dist/server/api/actions.js';
export type { RuleDetails } from '../dist/server/api/rules.js';
export type { RunDetails, RunFacts } from '../dist/server/api/runs.js';
export type { ClusterStatus } from '../dist/server/cluster.js';
export type { Outline, Preview } from '../dist/server/desks/editing.js';
export type { Outcome } from '../dist/server/desks/edits.js';
export type { Marks } from '../dist/server/desks/marks.js';
export type { PageInfo } from '../dist/server/desks/pages.js';
export type { RecordsPage } from '../dist/server/desks/reading.js';
export type { Engine } from '../dist/server/desks/searching.js';
export type { RuleVersion } from '../dist/store/workbench.js';
