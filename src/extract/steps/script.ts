import type { Json } from '../../page/json.js';
import { text } from '../../rule/shapes.js';
import type { Context } from '../context.js';
import { Sandbox } from '../script/sandbox.js';
import { toFunctionBody } from '../script/source.js';
import { isFormatting, isText, toJson, toText, type Value } from '../values.js';
import { limitFor, listStep } from './step.js';

let loading: Promise<Sandbox> | undefined;
let sandbox: Sandbox;

const script = listStep(
  'The result of JavaScript that sees value, fields, vars and url.',
  text,
  (code, surroundings) => {
    const body = toFunctionBody(code);
    // Copying a record with a long article into the sandbox would cost more than most scripts do.
    const readsFields = /\b(?:fields|arguments|eval)\b/.test(code);
    const run = (value: Value, context: Context): Json => {
      const { page, fields } = context;
      const given = isText(value) ? toText(value) : toJson(value);
      const outcome = sandbox.run(body, [given, readsFields ? fields : {}, surroundings.site.vars, page.url], page);
      if ('result' in outcome) return outcome.result;
      return context.unreadable(toText(value), `made the script throw ${outcome.thrown}`);
    };
    return (values, context) => {
      const found: Value[] = [];
      for (const value of values) {
        if (isFormatting(value)) continue;
        const result = value === null ? null : run(value, context);
        for (const item of surroundings.spreadsArrays && Array.isArray(result) ? result : [result]) found.push(item);
        if (found.length >= limitFor(surroundings, context)) break;
      }
      return found;
    };
  },
);

export const scriptSteps = {
  script: {
    ...script,
    readsFields: true,
    async prepare() {
      loading ??= Sandbox.load();
      sandbox = await loading;
    },
  },
};
