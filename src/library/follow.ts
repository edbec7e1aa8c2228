import { EventEmitter } from 'node:events';
import type { RedisServer } from '../cluster/redis.js';
import { toolOf } from '../import/recognise.js';
import type { Json } from '../page/json.js';
import { isWebUrl } from '../page/url.js';
import { UsageError } from '../rule/errors.js';
import { RuleSource } from '../rule/load.js';
import type { Extraction } from './extraction.js';
import { Extractor } from './extractor.js';
import { fetchText, jobFrom } from './load-job.js';
import { type Extractors, extractorsOf, extractWithAll, type PageFacts, patternsOf } from './rule-set.js';

export interface FollowOptions {
  /** The URL of the Redis server on which the master tells of changes. Without it, they are seen by polling alone. */
  redis?: string | undefined;
  /** A Windrow master's. */
  token?: string | undefined;
  /** How often to look, in case a notice was missed; 30 seconds by default. */
  pollMs?: number | undefined;
}

/** What a master's `/api/rule-set` gives. A rule that is not valid there has no `text`. */
export interface PublishedRules {
  rules: { name: string; text?: string | undefined }[];
}

const HTML_EXTRACTOR = { channel: 'pr', message: 'CHANGE' };
const RETRY_MS = 2_000;
const MOST_BYTES = 64 << 20;

/** A master's rules as they were last seen. `extract` never waits for the master. */
export class FollowedRules<Fields = Record<string, Json>> extends EventEmitter<{
  change: [names: string[]];
  trouble: [message: string];
}> {
  private extractors: Extractors<Fields> = new Map();
  private text: string | undefined;
  private redis: RedisServer | undefined;
  private timer: NodeJS.Timeout | undefined;
  private state: 'idle' | 'looking' | 'must look again' | 'closed' = 'idle';

  private constructor(
    private readonly url: string,
    private readonly token: string | undefined,
    private readonly pollMs: number,
  ) {
    super();
  }

  static async open<Fields>(
    master: string,
    { redis, token: given, pollMs = 30_000 }: FollowOptions,
  ): Promise<FollowedRules<Fields>> {
    const url = URL.parse(master);
    if (url === null || !isWebUrl(url.href))
      throw new UsageError('the master is a URL that starts with http:// or https://');
    const isLink = url.pathname === '/';
    const token = given ?? (isLink ? url.searchParams.get('token') : undefined) ?? undefined;
    const followed = new FollowedRules<Fields>(
      token === undefined ? url.href : new URL('/api/rule-set', url).href,
      token,
      pollMs,
    );
    await followed.load();
    if (redis !== undefined) await followed.listenTo(redis);
    followed.lookIn(pollMs);
    return followed;
  }

  get names(): string[] {
    return [...this.extractors.keys()];
  }

  /** As for a rule set. A Windrow master's rules each read only the hosts that they cover, and their records have `_rule`. */
  extract(page: string | Uint8Array, options: PageFacts = {}): Extraction<Fields> {
    return extractWithAll(this.extractors, page, options, this.token !== undefined);
  }

  close(): void {
    this.state = 'closed';
    clearTimeout(this.timer);
    this.redis?.close();
  }

  private async listenTo(url: string): Promise<void> {
    const { RedisServer } = await import('../cluster/redis.js');
    const redis = await new RedisServer(url, (message) => this.emit('trouble', message)).open(true);
    const isWindrow = this.token !== undefined;
    const look = () => void this.look();
    redis.listen(
      [isWindrow ? redis.channel('rules') : HTML_EXTRACTOR.channel],
      (message) => (isWindrow || message === HTML_EXTRACTOR.message) && look(),
      look,
    );
    this.redis = redis;
  }

  private lookIn(ms: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.look(), ms).unref();
  }

  /** A notice that comes meanwhile may be of a change that this look is too early for. */
  private async look(): Promise<void> {
    if (this.state === 'looking') this.state = 'must look again';
    if (this.state !== 'idle') return;
    this.state = 'looking';
    const outcome = await this.load().catch((error: Error) => error);
    const state = this.state as string;
    if (state === 'closed') return;
    this.state = 'idle';
    this.lookIn(
      state === 'must look again' ? 0 : outcome instanceof Error ? Math.min(RETRY_MS, this.pollMs) : this.pollMs,
    );
    if (outcome instanceof Error) this.emit('trouble', `The last good rules stay: ${outcome.message}`);
    else if (outcome) this.emit('change', this.names);
  }

  /** Swaps the whole set at once, or not at all. Gives true if it has changed. */
  private async load(): Promise<boolean> {
    const { url, token } = this;
    const text = await fetchText(url, {
      maxBytes: MOST_BYTES,
      ...(token && { headers: { authorization: `Bearer ${token}` } }),
    });
    if (text === this.text) return false;
    if (token !== undefined) this.extractors = await this.fromWindrow(JSON.parse(text));
    // Its master gives an empty list when its own database is down.
    else if (toolOf(text) !== 'HtmlExtractor')
      throw new UsageError(`${url} gives no URL patterns; a Windrow master needs its token`);
    else this.extractors = await extractorsOf(await patternsOf(url, text));
    this.text = text;
    return true;
  }

  private async fromWindrow({ rules }: PublishedRules): Promise<Extractors<Fields>> {
    const made: Extractors<Fields> = new Map();
    for (const { name, text } of rules) {
      // As a rule from a URL, it can read no file and load no plugin.
      const parts =
        text === undefined
          ? this.extractors.get(name)
          : [new Extractor<Fields>(await jobFrom(RuleSource.fromText(this.url, text)))];
      if (parts) made.set(name, parts);
    }
    return made;
  }
}

/** `master` is the link of `windrow serve`, or the URL of an HtmlExtractor master's JSON. Rejects if that cannot be had now. */
export function followRules<Fields = Record<string, Json>>(
  master: string,
  options: FollowOptions = {},
): Promise<FollowedRules<Fields>> {
  return FollowedRules.open(master, options);
}
