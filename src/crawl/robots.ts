import { createRequire } from 'node:module';
import type { Failure } from '../fetch/failure.js';

const require = createRequire(import.meta.url);

interface RobotsFile {
  isAllowed(url: string, agent: string): boolean | undefined;
  getCrawlDelay(agent: string): number | undefined;
}

/** RFC 9309: a copy is good for a day, and five redirects are followed. */
const FRESH_MS = 86_400_000;
export const ROBOTS_REDIRECTS = 5;
/** After this long, a robots.txt that could not be had is asked for again. */
const FAILURE_FRESH_MS = 60_000;

/** What one origin's robots.txt says, or why it could not be had. */
export class RobotsRules {
  readonly crawlDelayMs: number;
  readonly expiresAt: number;
  private readonly file: RobotsFile | undefined;

  private constructor(
    origin: string,
    text: string,
    private readonly agent: string,
    now: number,
    /** While robots.txt cannot be had, nothing on the origin may be fetched. */
    readonly failure?: Failure,
  ) {
    this.file =
      text === '' ? undefined : require('robots-parser')(`${origin}/robots.txt`, text.replace(/^\uFEFF|^\uFFFD/, ''));
    this.crawlDelayMs = Math.min(FRESH_MS, Math.max(0, (this.file?.getCrawlDelay(agent) ?? 0) * 1000));
    this.expiresAt = now + (failure ? FAILURE_FRESH_MS : FRESH_MS);
  }

  static parse(origin: string, text: string, userAgent: string, now: number): RobotsRules {
    return new RobotsRules(origin, text, botName(userAgent), now);
  }

  /** A 4xx means that there are no rules. Anything else leaves them unknown, which is not permission. */
  static afterFailure(origin: string, failure: Failure, now: number): RobotsRules {
    const { status, isPassing, cause, message } = failure;
    if (cause === 'too large' || (status !== undefined && status < 500 && !isPassing))
      return new RobotsRules(origin, '', '', now);
    const explained =
      status === undefined
        ? { cause, message, isPassing: false }
        : {
            cause: 'robots.txt unavailable',
            message: `${origin}/robots.txt gives ${cause}, so what is allowed is not known`,
            isPassing: false,
          };
    return new RobotsRules(origin, '', '', now, explained);
  }

  allows(url: string): boolean {
    return this.file?.isAllowed(url, this.agent) !== false;
  }
}

/** The name that robots.txt would use for us. A browser's User-Agent names no bot, so Windrow's own rules apply. */
function botName(userAgent: string): string {
  const name = /compatible; *([\w-]+)/.exec(userAgent)?.[1] ?? /^[\w-]+/.exec(userAgent)?.[0];
  return name === undefined || /^(?:Mozilla|MSIE|Opera)$/i.test(name) ? 'Windrow' : name;
}
