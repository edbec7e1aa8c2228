export type PageErrorCode =
  | 'nested too deeply'
  | 'too many nodes'
  | 'not JSON'
  | 'not a sitemap'
  | 'plugin failed'
  | 'script too slow'
  | 'script out of memory'
  | 'script nested too deeply'
  | 'script result too large';

/** A page that cannot be read. It fails that page alone. */
export class PageError extends Error {
  constructor(
    readonly code: PageErrorCode,
    message: string,
  ) {
    super(message);
  }
}

/** A selector that cannot be compiled. */
export class SelectorError extends Error {}
