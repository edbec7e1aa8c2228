import { compilePlan } from '../extract/plan.js';
import type { Problem } from '../rule/errors.js';
import type { Rule } from '../rule/schema.js';
import { Hooks } from './plugins/hooks.js';
import type { LoadedPlugin } from './plugins/load.js';
import { pluginSteps } from './plugins/steps.js';
import type { Program } from './visit.js';

export function compileProgram(rule: Rule, plugins: LoadedPlugin[], problems?: Problem[]): Program {
  const plan = compilePlan(rule, pluginSteps(plugins), problems);
  return { plan, hooks: plugins.length > 0 ? new Hooks(plugins, plan) : undefined };
}
