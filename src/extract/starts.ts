import { isWebUrl, resolveUrl, routeOf, withoutFragment } from '../page/url.js';
import { LIMITS } from '../rule/defaults.js';
import { InvalidValue } from '../rule/errors.js';
import { pathInFolder } from '../rule/files.js';
import { type Expansion, parseRanges } from '../rule/ranges.js';
import type { Rule, StartSpec } from '../rule/schema.js';
import { Template } from '../rule/template.js';
import { readUrlList } from '../rule/url-list.js';
import { type Link, RequestTemplate, renderUrl } from './request-template.js';
import type { Site } from './site.js';

/** One entry of `start`. A range may stand for millions of requests, so they are made one at a time. */
export interface StartGroup {
  count: number;
  at(index: number): Link & { purpose?: 'sitemap' };
  /** Changes when the requests do. */
  fingerprint: Iterable<string>;
}

export function startSpecs(rule: Rule): StartSpec[] {
  return (rule.start ?? []).map((spec) => (typeof spec === 'string' ? { url: spec } : spec));
}

export function renders(rule: Rule): boolean {
  return [rule, ...Object.values(rule.pages ?? {})].some(({ render }) => render);
}

export function compileStarts(rule: Rule, folder: string | null, site: Site): StartGroup[] {
  const charset = rule.http.charset ?? 'utf-8';
  const known = Object.keys(site.vars);
  const lookup = (name: string) => site.vars[name] ?? null;
  const keepsRoutes = renders(rule);
  let total = 0;

  /** A var may stand for a bound or a step of a range, as in {1..${last}}. */
  const withBounds = (pattern: string) =>
    pattern.replace(/(?<=\.\.)\$\{(\w+)\}(?=\.\.|\})|(?<=\{)\$\{(\w+)\}(?=\.\.)/g, (whole, last, first) => {
      const bound = String(lookup(last ?? first));
      return /^(?:-?\d+|[a-z])$/i.test(bound) ? bound : whole;
    });

  const fromPattern = (pattern: string): Expansion => {
    const ranges = parseRanges(withBounds(pattern.trim()));
    const at = (index: number) => {
      const text = ranges.at(index);
      const filled = renderUrl(new Template(text, known), lookup, charset);
      if (filled === null) throw new InvalidValue(`a var in ${text} is empty`);
      const url = resolveUrl(filled, undefined, charset);
      if (url === null || !isWebUrl(url))
        throw new InvalidValue(`"${filled}" is not a URL that starts with http:// or https://`);
      return url;
    };
    if (ranges.count <= LIMITS.startUrls) for (const index of [0, ranges.count - 1]) at(index);
    return { count: ranges.count, at };
  };

  return startSpecs(rule).flatMap((spec, index) => {
    const here = site.at(index);
    const request = new RequestTemplate(spec, here, known);
    const kinds = (['url', 'file', 'sitemap', 'feed'] as const).filter((key) => spec[key] !== undefined);
    const isSitemap = (spec.sitemap ?? spec.feed) !== undefined;
    const group = here.at(kinds[0] ?? 'url').attempt((): StartGroup => {
      if (kinds.length !== 1) throw new InvalidValue('a start needs one of url, file, sitemap and feed');
      const listed = spec.file === undefined ? undefined : readUrlList(pathInFolder(folder, spec.file), charset);
      const urls = listed
        ? { count: listed.length, at: (at: number) => listed[at] as string }
        : fromPattern((spec.url ?? spec.sitemap ?? spec.feed) as string);
      total += urls.count;
      if (total > LIMITS.startUrls) {
        throw new InvalidValue(
          `this makes ${total.toLocaleString('en')} start URLs; the limit is ${LIMITS.startUrls.toLocaleString('en')}`,
        );
      }
      return {
        count: urls.count,
        at: (at) => {
          const url = urls.at(at);
          const link = request.build(withoutFragment(url) + (keepsRoutes ? routeOf(url) : ''), lookup, charset);
          return isSitemap ? { ...link, purpose: 'sitemap' } : link;
        },
        fingerprint: listed ?? [],
      };
    });
    return group ?? [];
  });
}
