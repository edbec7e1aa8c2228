import { type Problem, suggest } from '../rule/errors.js';
import { createRuleSchema, type PageTypeSpec, type Rule } from '../rule/schema.js';
import { Template } from '../rule/template.js';
import { linkOptions } from './links.js';
import { compilePageType, type PageType } from './page-type.js';
import { Site } from './site.js';
import { startSpecs } from './starts.js';
import { STEPS } from './steps/index.js';

export const ruleSchema = createRuleSchema(STEPS);

/** A rule compiled to closures. Each thread compiles its own from the same `rule`. */
export interface Plan {
  rule: Rule;
  top: PageType;
  types: Map<string, PageType>;
  /** The named types that `match` or `when` can select. */
  selectable: PageType[];
  /** By table, the names of its fields in rule order. */
  tables: Map<string, string[]>;
  /** The types whose records say in `_type` which layout won. */
  layouts: Set<PageType>;
  /** The rule's own headers, by lower-case name, with vars filled in. */
  headers: Record<string, string>;
  /** Must be awaited before any page is read. */
  prepare(): Promise<unknown>;
}

/** Whatever is wrong with the rule is added to `problems`; the plan is then of no use. */
export function compilePlan(rule: Rule, problems: Problem[] = []): Plan {
  const site = new Site(rule.vars ?? {}, problems);
  // A rule in book.yaml may well have a type named book as well.
  const topName = Object.hasOwn(rule.pages ?? {}, rule.name) ? `${rule.name} (top level)` : rule.name;
  const top = compilePageType(topName, undefined, { ...rule, table: rule.table ?? rule.name }, site);
  const declared: [PageType, PageTypeSpec, Site][] = [[top, rule, site]];
  const types = new Map<string, PageType>();
  for (const [name, spec] of Object.entries(rule.pages ?? {})) {
    const type = compilePageType(name, name, spec, site.at('pages', name));
    types.set(name, type);
    declared.push([type, spec, site.at('pages', name)]);
  }

  const find = (name: string | undefined, at: Site) => {
    if (name !== undefined && !types.has(name))
      at.refuse(`no page type is named "${name}": ${suggest(name, [...types.keys()])}`);
    return types.get(name as string);
  };
  for (const [index, start] of startSpecs(rule).entries()) find(start.as, site.at('start', index, 'as'));
  for (const [type, spec, at] of declared) {
    type.otherwise = find(spec.otherwise, at.at('otherwise'));
    for (const [index, link] of (spec.follow ?? []).entries()) find(linkOptions(link).as, at.at('follow', index, 'as'));
    if (spec.next !== undefined) find(linkOptions(spec.next).as, at.at('next', 'as'));
  }
  for (const [type, , at] of declared) checkLayouts(type, at.at('otherwise'));

  const all = declared.map(([type]) => type);
  const tables = tablesOf(all);
  const fieldNames = all.flatMap((type) => type.fieldNames);
  for (const name of Object.keys(rule.expect.filled ?? {})) {
    if (!fieldNames.includes(name))
      site.at('expect', 'filled', name).refuse(`no field is named "${name}": ${suggest(name, fieldNames)}`, true);
  }
  return {
    rule,
    top,
    types,
    selectable: [...types.values()].filter((type) => type.match ?? type.when),
    tables,
    layouts: new Set(all.flatMap((type) => (type.otherwise ? [type, type.otherwise] : []))),
    headers: compileHeaders(rule, site.at('http', 'headers')),
    prepare: () => Promise.all(Array.from(site.usedSteps, (step) => step.prepare?.())),
  };
}

export function mixesTables(plan: Plan): boolean {
  return plan.tables.size > 1;
}

export function typeNamed(plan: Plan, name: string): PageType {
  return plan.types.get(name) ?? plan.top;
}

function checkLayouts(first: PageType, site: Site): void {
  const seen = new Set<PageType>();
  for (let type = first.otherwise; type !== undefined && !seen.has(type); type = type.otherwise) seen.add(type);
  if (seen.has(first)) site.refuse('these layouts lead back to one another');
}

function tablesOf(types: PageType[]): Map<string, string[]> {
  const tables = new Map<string, string[]>();
  for (const { table, fieldNames } of types) {
    if (table !== null && fieldNames.length > 0)
      tables.set(table, [...new Set([...(tables.get(table) ?? []), ...fieldNames])]);
  }
  return tables;
}

function compileHeaders(rule: Rule, site: Site): Record<string, string> {
  const fill = (text: string) => new Template(text, Object.keys(site.vars)).render((name) => String(site.vars[name]));
  const entries = Object.entries(rule.http.headers ?? {});
  return Object.fromEntries(
    entries.map(([name, text]) => [name.toLowerCase(), site.at(name).attempt(() => fill(text)) ?? '']),
  );
}
