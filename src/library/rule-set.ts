import { toolOf } from '../import/recognise.js';
import type { Json } from '../page/json.js';
import { InvalidValue, UsageError } from '../rule/errors.js';
import type { Vars } from '../rule/schema.js';
import type { Extraction } from './extraction.js';
import { Extractor } from './extractor.js';
import { loadJob, type RuleReference, readRule } from './load-job.js';
import type { ExtractOptions } from './supplied-pages.js';

export type PageFacts = Pick<ExtractOptions, 'url' | 'contentType'>;

/** By the names of their rules. */
export type Extractors<Fields> = Map<string, Extractor<Fields>[]>;

/** Rules that all read the same pages, and that may come and go meanwhile. */
export class RuleSet<Fields = Record<string, Json>> {
  private readonly extractors: Extractors<Fields> = new Map();

  get names(): string[] {
    return [...this.extractors.keys()];
  }

  /**
   * Adds a rule under its name, in place of any that has it. Each URL pattern of an HtmlExtractor file is a rule by
   * itself, named by the pattern. A bad rule changes nothing. Gives the names.
   */
  async add(rule: RuleReference, options: { name?: string; vars?: Vars } = {}): Promise<string[]> {
    const added = await extractorsOf<Fields>(await partsOf(rule), options);
    for (const [name, extractors] of added) this.extractors.set(name, extractors);
    return [...added.keys()];
  }

  /** Gives false if there was no such rule. */
  remove(name: string): boolean {
    return this.extractors.delete(name);
  }

  /** What all the rules make of a page. Every record has its `_type` and `_table`. */
  extract(page: string | Uint8Array, options: PageFacts = {}): Extraction<Fields> {
    return extractWithAll(this.extractors, page, options, false);
  }
}

/** `areSites`: each reads only the hosts that it would crawl, and its records say `_rule`. */
export function extractWithAll<Fields>(
  extractors: Extractors<Fields>,
  page: string | Uint8Array,
  options: PageFacts,
  areSites: boolean,
): Extraction<Fields> {
  const { url } = options;
  const all = [...extractors].flatMap(([name, parts]) =>
    parts.flatMap((extractor) => {
      if (areSites && url !== undefined && !extractor.covers(url)) return [];
      const extraction = extractor.extract(page, { ...options, marks: true });
      return areSites
        ? { ...extraction, records: extraction.records.map((record) => ({ ...record, _rule: name })) }
        : extraction;
    }),
  );
  const none =
    areSites && all.length === 0 ? [{ url: url ?? '', cause: 'no rule', message: 'no rule covers its host' }] : [];
  return {
    records: all.flatMap(({ records }) => records),
    links: all.flatMap(({ links }) => links),
    failures: [...all.flatMap(({ failures }) => failures), ...none],
  };
}

export type Part = [pattern: string | undefined, rule: RuleReference];

export async function extractorsOf<Fields>(
  parts: Part[],
  options: { name?: string; vars?: Vars } = {},
): Promise<Extractors<Fields>> {
  const made: Extractors<Fields> = new Map();
  for (const [pattern, part] of parts) {
    const job = await loadJob(part, options.vars);
    // Its links are of use only in a crawl.
    if (pattern !== undefined) job.plan.top.follow = [];
    const name = options.name ?? pattern ?? job.plan.rule.name;
    made.set(name, [...(made.get(name) ?? []), new Extractor<Fields>(job)]);
  }
  return made;
}

async function partsOf(rule: RuleReference): Promise<Part[]> {
  const { place, text } = await readRule(rule);
  return toolOf(text) === 'HtmlExtractor' ? patternsOf(place, text) : [[undefined, rule]];
}

export async function patternsOf(place: string, text: string): Promise<Part[]> {
  try {
    const patterns = (await import('../import/html-extractor.js')).patternsIn(text) as { urlPattern?: string }[];
    return patterns.map((pattern) => [String(pattern?.urlPattern), [pattern]]);
  } catch (error) {
    throw error instanceof InvalidValue ? new UsageError(`${place}: ${error.message}`) : error;
  }
}

export async function createRuleSet<Fields = Record<string, Json>>(
  ...rules: RuleReference[]
): Promise<RuleSet<Fields>> {
  const set = new RuleSet<Fields>();
  for (const rule of rules) await set.add(rule);
  return set;
}
