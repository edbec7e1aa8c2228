import { createRequire } from 'node:module';
import type { JSONPathQuery, JSONValue } from 'json-p3';
import { type Json, type LongNumber, memberOf } from './json.js';
import { SelectorError } from './page-error.js';

const require = createRequire(import.meta.url);

export class JsonPath {
  /** Whether it names one place, as `$.items` does and `$.items[*]` does not. */
  readonly isSingular: boolean;
  private readonly query: JSONPathQuery;

  constructor(private readonly text: string) {
    const { JSONPathEnvironment } = require('json-p3') as typeof import('json-p3');
    try {
      this.query = new JSONPathEnvironment({ maxRecursionDepth: 1_000 }).compile(text);
    } catch (error) {
      throw new SelectorError(`bad JSONPath: ${(error as Error).message}`);
    }
    this.isSingular = this.query.singularQuery();
  }

  select(root: Json, found: (Json | LongNumber)[] = [], limit = Number.POSITIVE_INFINITY): (Json | LongNumber)[] {
    for (const { value, location } of this.query.lazyQuery(root as JSONValue)) {
      const mayBeLongNumber = typeof value === 'string' && value.length > 15 && location.length > 0;
      if (mayBeLongNumber) {
        const holder = location.slice(0, -1).reduce((parent, key) => memberOf(parent as object, key) as Json, root);
        found.push(memberOf(holder as object, location.at(-1) as string | number));
      } else {
        found.push(value as Json);
      }
      if (found.length >= limit) break;
    }
    return found;
  }

  /** The path cut after each of its segments, shortest first. */
  prefixes(): string[] {
    const segments = this.text.match(/^\$|\.{0,2}\[(?:[^[\]]|\[[^\]]*\])*\]|\.{1,2}[^.[]+/g) ?? [];
    return segments.map((_, index) => segments.slice(0, index + 1).join(''));
  }
}
