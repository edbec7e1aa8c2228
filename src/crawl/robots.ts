import { createRequire } from 'node:module';
import type { Failure } from '../fetch/failure.js';
import { pathStartOf } from '../page/url.js';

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
const LINE = /^[ \t]*(user-agent|allow|disallow|crawl-delay)[ \t]*:[ \t]*([^#]*)/i;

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
    this.file = text === '' ? undefined : require('robots-parser')(`${origin}/robots.txt`, toStrictForm(text, agent));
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
    if (this.file === undefined) return true;
    const pathStart = pathStartOf(url);
    const path = url.slice(pathStart);
    if (path === '/robots.txt') return true;
    return this.file.isAllowed(url.slice(0, pathStart) + toOneSpelling(path), this.agent) !== false;
  }
}

/** Leaves only the lines that count, as RFC 9309 reads them. The parser lets any other line end a group's list of bots. */
function toStrictForm(text: string, agent: string): string {
  const lines = text.replace(/^[\uFEFF\uFFFD]/, '').split(/[\r\n]/);
  return lines
    .flatMap((line) => {
      const [, key, value = ''] = LINE.exec(line) ?? [];
      if (key === undefined) return [];
      return `${key}:${key.toLowerCase() === 'user-agent' ? namedBot(value, agent) : toOneSpelling(value)}`;
    })
    .join('\n');
}

/** A name ends with its letters, as in `Bot*` or `Bot2.1`. But a bot with digits in its name is still meant by that name. */
function namedBot(value: string, agent: string): string {
  if (/^[\w-]*/.exec(value)?.[0].toLowerCase() === agent.toLowerCase()) return agent;
  return /^(?:\*(?!\S)|[a-z_-]*)/i.exec(value)?.[0] as string;
}

/** `/%7Ea|b` and `/~a%7Cb` are one path. */
function toOneSpelling(path: string): string {
  return path.replace(/%[2-7][\da-f]|['[\]^`{|}]/gi, (written) => {
    if (written.length === 1) return `%${written.charCodeAt(0).toString(16)}`;
    const character = decodeURIComponent(written);
    return /[\w.~-]/.test(character) ? character : written;
  });
}

/** The name that robots.txt would use for us. A browser's User-Agent names no bot, so Windrow's own rules apply. */
function botName(userAgent: string): string {
  const name = /compatible; *([\w-]+)/.exec(userAgent)?.[1] ?? /^[\w-]+/.exec(userAgent)?.[0];
  return name === undefined || /^(?:Mozilla|MSIE|Opera)$/i.test(name) ? 'Windrow' : name;
}
