import { compileJob } from '../crawl/job.js';
import type { ImportOptions, Translation } from '../import/translate.js';
import { RuleSource } from '../rule/load.js';
import { type RuleReference, readRule } from './load-job.js';

/** Translates another tool's file into a rule, and checks that. */
export async function importRule(file: RuleReference, options: ImportOptions = {}): Promise<Translation> {
  const { place, text } = await readRule(file);
  return importText(place, text, options);
}

export async function importText(place: string, text: string, options: ImportOptions): Promise<Translation> {
  const translation = (await import('../import/translate.js')).translate(place, text, options);
  compileJob(RuleSource.fromText(place, translation.yaml, translation));
  return translation;
}
