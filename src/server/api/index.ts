import { EDITOR_OPERATIONS } from './editor.js';
import { EXTRACT_OPERATIONS } from './extract.js';
import { RECORD_OPERATIONS } from './records.js';
import { RULE_OPERATIONS } from './rules.js';
import { RUN_OPERATIONS } from './runs.js';
import { SEARCH_OPERATIONS } from './search.js';

import { WORKER_OPERATIONS } from './workers.js';

/** By the tag that they have in the OpenAPI description. */
export const OPERATIONS = {
  rules: RULE_OPERATIONS,
  runs: RUN_OPERATIONS,
  records: RECORD_OPERATIONS,
  extract: EXTRACT_OPERATIONS,
  search: SEARCH_OPERATIONS,
  workers: WORKER_OPERATIONS,
  editor: EDITOR_OPERATIONS,
};
