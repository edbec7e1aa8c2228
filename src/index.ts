export type { CrawlEvents, PageFailure, Progress } from './crawl/events.js';
export type { CopyReport, FieldReport, PassReport, Report, TableReport } from './crawl/report.js';
export type { Changes } from './crawl/review.js';
export type { Group } from './crawl/tally.js';
export type { Link } from './extract/request-template.js';
export type { ChainTrace, StepTrace } from './extract/trace.js';
export { check, type RuleSummary } from './library/check.js';
export { startWorker, type Worker, type WorkerOptions } from './library/cluster.js';
export { type Crawl, run } from './library/crawl.js';
export { type ExportOptions, exportPass } from './library/export.js';
export type { CrawlRecord, ExtractFailure, Extraction } from './library/extraction.js';
export { createExtractor, type Extractor, extract } from './library/extractor.js';
export { type FollowedRules, type FollowOptions, followRules } from './library/follow.js';
export { importRule } from './library/import.js';
export type { RuleReference } from './library/load-job.js';
export { type MirrorOptions, mirror, view } from './library/mirror.js';
export type { RunOptions } from './library/pass.js';
export { createRuleSet, type RuleSet } from './library/rule-set.js';
export type { Difference } from './library/rule-tests/compare.js';
export { type PageTest, type TestOptions, type TestReport, testRule } from './library/rule-tests/test-rule.js';
export { createSearcher, search } from './library/search.js';
export type { StoredRunOptions } from './library/state.js';
export { type PassSummary, type Status, status } from './library/status.js';
export { type SuggestedRule, type SuggestOptions, suggest } from './library/suggest.js';
export type { ExtractOptions } from './library/supplied-pages.js';
export { type Encounter, type Explanation, type RulePlace, why } from './library/why.js';
export type { Json } from './page/json.js';
export { type LocatedProblem, RuleError, StoppedError, UsageError } from './rule/errors.js';
export type { RuleInput as Rule } from './rule/schema.js';
export type { EngineInfo, QueryOptions, Searcher, SearcherOptions } from './search/searcher.js';
export type { EngineReport, EngineStatus, SearchAnswer, SearchResult } from './search/types.js';
export { type ServeOptions, type Server, serve } from './server/index.js';
export type {
  Plugin,
  PluginFile,
  PluginLink,
  PluginRecord,
  PluginRequest,
  PluginResponse,
  Role,
} from './visit/plugins/types.js';
