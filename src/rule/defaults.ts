import { createRequire } from 'node:module';

export const VERSION: string = createRequire(import.meta.url)('../../package.json').version;

export const DEFAULTS = {
  http: {
    delay: '250ms',
    jitter: 0.5,
    concurrency: 2,
    timeout: '30s',
    retries: 3,
    robots: true,
    userAgent: `Windrow/${VERSION}`,
    referer: true,
    redirects: 20,
  },
  /** What `http.maxBytes` is, for pages and for downloads, in a rule that does not set it. */
  pageBytes: 64 * 2 ** 20,
  fileBytes: 64 * 2 ** 30,
  blocked: { limit: 5, pause: '1m' },
  downloadDir: 'downloads',
  mirror: { dir: 'mirror', nameLength: 200 },
  search: { category: 'general', timeout: '5s', coolingMs: 300_000, pageBytes: 8 << 20, query: 'test' },
  continuedPages: 1_000,
  workerRequests: 512,
  serve: {
    data: 'windrow-data',
    port: 7420 as number,
    host: '127.0.0.1' as string,
    rate: 5_000,
    parallel: 4,
    keepRuns: 20,
  },
  expect: { failures: 0.05, collapse: 0.5 },
} as const;

/** Stands in an imported rule whose original names no address. */
export const NO_START = 'https://your-start.invalid/';

export const LIMITS = {
  ruleBytes: 1 << 20,
  extendsDepth: 10,
  startUrls: 10_000_000,
  pageBytes: 500 * 2 ** 20,
  /** Merges within merges. */
  mergeDepth: 200,
  urlLength: 8_192,
  /** A mirror's assets within assets, and how many of those may be pages. */
  assetDepth: 50,
  frameDepth: 5,
  /** Strings that a mirror takes for addresses. */
  guessesInScript: 5_000,
  queryLength: 2_000,
  searchPages: 100,
  /** Links that a profile may follow on the way to its results. */
  searchDetours: 10,
  /** Reading a page of results holds up the other engines. */
  resultPageTimeMs: 1_000,
  /** Requests in flight over all hosts. */
  inFlight: 256,
  /** Extraction gets this long for each `pageTimeBytes` of the page, begun or whole. */
  pageTimeMs: 3_000,
  pageTimeBytes: 512 << 10,
} as const;
