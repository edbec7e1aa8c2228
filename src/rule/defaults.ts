import { createRequire } from 'node:module';

export const VERSION: string = createRequire(import.meta.url)('../../package.json').version;

export const DEFAULTS = {
  http: {
    delay: '250ms',
    concurrency: 2,
    timeout: '30s',
    retries: 3,
    robots: true,
    userAgent: `Windrow/${VERSION}`,
    referer: true,
    redirects: 20,
    maxBytes: '64MB',
  },
  expect: { failures: 0.05 },
} as const;

export const LIMITS = {
  ruleBytes: 1 << 20,
  extendsDepth: 10,
  startUrls: 10_000_000,
  urlLength: 8_192,
  /** Requests in flight over all hosts. */
  inFlight: 256,
  /** Extraction gets this long for each `pageTimeBytes` of the page, begun or whole. */
  pageTimeMs: 3_000,
  pageTimeBytes: 512 << 10,
} as const;
