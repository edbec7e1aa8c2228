import { hash } from 'node:crypto';
import { join, resolve } from 'node:path';
import { isWebUrl } from '../page/url.js';
import { UsageError } from '../rule/errors.js';
import type { RuleInput } from '../rule/schema.js';
import { type Crawl, run } from './crawl.js';
import type { RunOptions } from './pass.js';

export type MirrorOptions = Omit<NonNullable<RuleInput['mirror']>, 'dir'> &
  Pick<RuleInput, 'scope' | 'http' | 'render' | 'expect'> &
  Pick<RunOptions, 'state' | 'redis' | 'fresh' | 'threads' | 'signal' | 'ownsProcess' | 'lookup'> & {
    /** The folder of the copy. */
    dir: string;
  };

/** Prepares a copy of all that lies below these URLs. It is the rule with these starts and a `mirror` block. */
export function mirror(urls: string | string[], options: MirrorOptions): Crawl {
  const { dir, types, leaveRemote, index, nameLength, patterns, warc, scope, http, render, expect, ...rest } = options;
  if (!dir) throw new UsageError('a mirror needs a folder');
  const start = [urls].flat().map((url) => {
    if (!isWebUrl(URL.parse(url)?.href ?? ''))
      throw new UsageError(`"${url}" is not a URL that starts with http:// or https://`);
    // In a rule, a brace would begin a range or a var.
    return url.replaceAll('{', '%7B').replaceAll('}', '%7D');
  });
  const block = { types, leaveRemote, index, nameLength, patterns, warc };
  const rule = JSON.parse(JSON.stringify({ name: 'mirror', start, scope, http, render, expect, mirror: block }));
  const own = join('.windrow', `mirror-${hash('sha256', resolve(dir)).slice(0, 8)}`);
  return run(rule, { ...rest, state: rest.state === true ? own : rest.state, mirrorDir: dir });
}

/** Serves a copy on loopback, at `port` or any free one. */
export async function view(dir: string, options?: { port?: number | undefined }) {
  return (await import('../mirror/viewer.js')).viewCopy(dir, options);
}
