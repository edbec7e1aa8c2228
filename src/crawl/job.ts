import { ruleSchema, withVars } from '../extract/plan.js';
import { Compilation, Site } from '../extract/site.js';
import { compileStarts, type StartGroup } from '../extract/starts.js';
import { STEPS } from '../extract/steps/index.js';
import { Vault } from '../extract/vault.js';
import { checkProxyUrl } from '../fetch/proxy-url.js';
import { NO_START } from '../rule/defaults.js';
import { InvalidValue, type Problem, UsageError } from '../rule/errors.js';
import type { RuleSource } from '../rule/load.js';
import { createRuleSchema, type Vars } from '../rule/schema.js';
import { environmentName, newSalt } from '../rule/secrets.js';
import { type LoadedPlugin, loadPlugin } from '../visit/plugins/load.js';
import { pluginSteps } from '../visit/plugins/steps.js';
import { compileProgram } from '../visit/program.js';
import type { Program } from '../visit/visit.js';
import { compileCookies, type GivenCookie } from './given-cookies.js';
import { Identity } from './identity.js';
import { Scope } from './scope.js';

/** A rule with every part checked and compiled. */
export interface Job extends Program {
  source: RuleSource;
  /** The source's. */
  version: string;
  plugins: LoadedPlugin[];
  starts: StartGroup[];
  scope: Scope;
  identity: Identity;
  cookies: GivenCookie[];
  proxies: string[];
  secretValues: Vars;
  /** For the secrets that were given, as opposed to those from a login. */
  vault: Vault;
  /** The vars, other than secrets, that the run was given. */
  givenVars: string[];
  /** The secrets that were not given. */
  unset: string[];
}

export async function loadPlugins(source: RuleSource): Promise<LoadedPlugin[]> {
  const plugins = [];
  for (const [index, path] of source.pluginPaths().entries()) {
    try {
      plugins.push(await loadPlugin(path));
    } catch (error) {
      throw error instanceof InvalidValue
        ? source.error([{ path: ['plugins', index], message: error.message }])
        : error;
    }
  }
  return plugins;
}

/** Throws a `RuleError` that lists everything wrong with the rule. */
export function compileJob(
  source: RuleSource,
  plugins: LoadedPlugin[] = [],
  given: Vars = {},
  run = { salt: newSalt(), pass: 1 },
): Job {
  // It went into the translation.
  const vars = Object.fromEntries(Object.entries(given).filter(([name]) => !source.origin || name !== 'start'));
  const schema = plugins.length === 0 ? ruleSchema : createRuleSchema({ ...STEPS, ...pluginSteps(plugins) });
  const { rule, secretValues, unset } = source.validate(schema, vars, run);
  const problems: Problem[] = [];
  const site = new Site(new Compilation(rule.vars, problems));
  const starts = compileStarts(rule, source.folder, site.at('start'));
  const program = compileProgram(rule, plugins, problems);
  const { secrets } = program.plan;
  const vault = new Vault(secrets, secretValues);
  const proxies = (rule.http.proxy ?? []).map((written, index) => {
    const at = site.at('http', 'proxy', index);
    const url = withVars(written, at);
    const complaint = unset.length > 0 ? undefined : at.attempt(() => checkProxyUrl(vault.revealInAddress(url)));
    if (complaint) at.refuse(complaint);
    return url;
  });
  const job = {
    ...program,
    source,
    version: source.version,
    plugins,
    starts,
    scope: new Scope(rule, site.at('scope')),
    identity: new Identity(rule.scope, program.plan, site.at('scope')),
    cookies: compileCookies(program.plan, source.folder, site.at('http', 'cookies'), (text) =>
      secrets.replace(text, (name) => String(secretValues[name] ?? secrets.of(name))),
    ),
    proxies,
    secretValues,
    vault,
    givenVars: Object.keys(vars).filter((name) => !rule.secrets.names.includes(name)),
    unset,
  };
  if (problems.length > 0)
    throw source.error(problems.map((problem) => ({ ...problem, message: secrets.show(problem.message) })));
  return job;
}

export function requireStart({ starts, source }: Job): void {
  if (starts[0]?.count && starts[0].at(0).url.startsWith(NO_START))
    throw new UsageError(
      `the rule names no address to begin at: ${source.origin ? 'give --var start=URL' : 'write one in its "start"'}`,
    );
}

/** A rule can be checked, and tried on saved pages, without its secrets; but nothing can be fetched. */
export function requireSecrets({ unset: [name] }: Job): void {
  if (name !== undefined)
    throw new UsageError(
      `the secret "${name}" has no value: set ${environmentName(name)}, or give --var ${name}=VALUE`,
    );
}
