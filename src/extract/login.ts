import { CssSelector } from '../page/css/selector.js';
import { withoutQuery } from '../page/url.js';
import type { Rule } from '../rule/schema.js';
import type { Context, Fields } from './context.js';
import { compileFields } from './fields.js';
import { compileLink } from './links.js';
import type { Link } from './request-template.js';
import type { Site } from './site.js';

/** Tells a login page from the ordinary pages that a login's steps also visit, to which a site redirects in earnest. */
export const LOGIN_WORDS = /(?:log|sign)[-_]?(?:in|on)|logging|passport/i;

export interface LoginStep {
  /** Its link, on the page that the step before gave. */
  find(context: Context): Link | undefined;
  /** Whether it can be found with no page to look at. */
  needsNoPage: boolean;
  readVars(context: Context): Fields;
  /** Whether the page that it gave asks for the password again, in the same form. */
  isRefused(context: Context, sent: Link): boolean;
}

export type Login = LoginStep[];

export function compileLogin({ steps }: NonNullable<Rule['login']>, site: Site): Login {
  return steps.map((step, index) => {
    const isAddress = typeof step === 'string' && /^(?:https?:\/\/|\$\{|\/(?!\/)[^[(]*$)/.test(step);
    const spec = typeof step !== 'string' ? step : isAddress ? { url: step } : { get: step };
    if (spec.as !== undefined)
      site.at(index, 'as').refuse('a login step has no page type; "vars" reads its page', true);
    const find = compileLink(spec, site.at(index), `step ${index + 1}`);
    const read = spec.vars && compileFields(spec.vars, site.at(index, 'vars'));
    const linkOn = (context: Context) => {
      const found: Link[] = [];
      context.type = 'login';
      find(context.page, context, found);
      return found[0];
    };
    return {
      find: linkOn,
      isRefused(context, sent) {
        const { page } = context;
        if (spec.form === undefined || spec.get === undefined || index < steps.length - 1 || page.format !== 'html')
          return false;
        const asksAgain = new CssSelector('input[type=password]').select(page.document).length > 0;
        return asksAgain && withoutQuery(linkOn(context)?.url ?? '') === withoutQuery(sent.url);
      },
      needsNoPage: spec.get === undefined,
      readVars(context) {
        context.type = 'login';
        return read?.(context.page, context).fields ?? {};
      },
    };
  });
}
