import * as v from 'valibot';
import { expandingStep, type StepDefinition } from '../../extract/steps/step.js';
import { toJson } from '../../extract/values.js';
import type { Json } from '../../page/json.js';
import { asJson, keptWithin, pluginFault } from './fault.js';
import type { LoadedPlugin } from './load.js';

/** The steps that plugins add. Where two have one name, the later wins. */
export function pluginSteps(plugins: LoadedPlugin[]): Record<string, StepDefinition> {
  return Object.fromEntries(
    plugins.flatMap((plugin) => Object.keys(plugin.module.steps ?? {}).map((name) => [name, define(plugin, name)])),
  );
}

function define(plugin: LoadedPlugin, name: string): StepDefinition {
  const readsContext = (plugin.module.steps?.[name]?.length ?? 0) > 2;
  const fail = (error: unknown): never => {
    throw pluginFault(plugin, `the step ${name}`, error);
  };
  const step = expandingStep(
    `A step of the plugin ${plugin.label}.`,
    v.any(),
    (argument, { spreadsArrays }) =>
      (value, found, context) => {
        const given = toJson(value) ?? '';
        const { page, fields, later } = context;
        const call = () => {
          try {
            const result = plugin.module.steps?.[name]?.(structuredClone(given), argument, {
              url: page.url,
              fields: { ...fields },
            });
            if (!(result instanceof Promise)) return asJson(result);
            const kept = keptWithin(later?.timeoutMs ?? 0, result)
              .then(asJson)
              .catch(fail);
            if (later) return kept;
            kept.catch(() => {});
            throw new Error('it is async, so use extractAsync');
          } catch (error) {
            return fail(error);
          }
        };
        const key = JSON.stringify([name, argument, given, readsContext ? fields : null]);
        const result = (later ? later.resultOf(key, call, `${plugin.label}, in the step ${name}`) : call()) as Json;
        for (const item of spreadsArrays && Array.isArray(result) ? result : [result]) found.push(item);
      },
  );
  return { ...step, isBare: true, readsFields: true };
}
