import { type Block, Draft } from '../import/draft.js';
import type { Suggestion } from './suggest.js';

/** How a rule asks for the page, and what is to be said about that. */
export interface Request {
  start: unknown;
  http?: Block | undefined;
  vars?: Block | undefined;
  notes: string[];
}

const OPENING = 'A draft from one page. See what it gives with "windrow try".';

/** Commented out: it costs a request for each row, and the page that it reads has not been seen. */
function mergeHint(detail: string): string {
  const draft = new Draft();
  draft.rule = { merge: { get: detail, as: 'detail' }, pages: { detail: { fields: { body: ['article', 'text'] } } } };
  const lines = [
    'To add the fields of each row\'s own page, uncomment this. "windrow suggest" on such a page drafts them.',
    ...draft
      .toYaml()
      .trim()
      .split(/[\n\u2028\u2029]/),
  ];
  return `\n${lines.map((line) => `# ${line}\n`).join('')}`;
}

export function ruleText(
  { rows, fields, next, detail, notes }: Suggestion,
  { start, http, vars, notes: ofStart }: Request,
): string {
  const draft = new Draft();
  draft.rule = { vars, start, http, rows, fields, next };
  for (const note of ofStart) draft.noteAt('start')(note);
  for (const note of notes) draft.noteAt()(note);
  draft.keepOpen('fields');
  return draft.toYaml(OPENING) + (detail === undefined ? '' : mergeHint(detail));
}
