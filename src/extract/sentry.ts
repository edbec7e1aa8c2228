import { html } from '#parse5';
import type { WhenSpec } from '../rule/schema.js';
import { firstStepOf } from './chain.js';
import { compileCondition } from './condition.js';
import type { Context } from './context.js';
import type { Site } from './site.js';

/** A test that every response must face: whether it is a ban, or shows that the session has ended. */
export type Sentry = (context: Context, label: string, isAside?: boolean) => boolean;

const READS_NO_BODY = /^(?:status|header|pageUrl)$/;

/** "Access denied" is valid CSS that never matches, and the ban page would be recorded without a word. */
function isProse(selector: string): boolean {
  const words = selector.trim().split(/\s+/);
  return (
    words.every((word) => /^[\p{L}\p{N}]+$/u.test(word)) &&
    words.some((word) => html.getTagID(word.toLowerCase()) === html.TAG_ID.UNKNOWN)
  );
}

export function compileSentry(spec: WhenSpec, site: Site): Sentry {
  if (typeof spec === 'string' && isProse(spec))
    site.refuse(`this is read as a selector; for text, write { contains: ${JSON.stringify(spec)} }`);
  const written = typeof spec === 'string' ? { get: spec } : spec;
  const options = written.get === 'status' ? { ...written, get: ['status'] } : written;
  const test = compileCondition(options, site);
  const step = options.get === undefined ? '' : firstStepOf(options.get);

  // That a JSON reply, a redirect or an error page has no "Log out" link proves nothing.
  const applies = ({ page: { status, format } }: Context) => {
    if (!options.not) return true;
    if (status >= 300 && status !== 401 && status !== 403) return false;
    return READS_NO_BODY.test(step) || format === (step === 'json' ? 'text' : 'html');
  };
  return (context, label, isAside) => {
    context.type = label;
    const passes = !(isAside && options.not) && applies(context) && context.untraced(() => test(context));
    context.jsonError = undefined;
    context.flaws.length = 0;
    return passes;
  };
}
