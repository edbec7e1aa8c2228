import type { Json } from '../../page/json.js';
import { PageError } from '../../page/page-error.js';
import type { LoadedPlugin } from './load.js';

export function pluginFault({ label }: LoadedPlugin, place: string, error: unknown): PageError {
  return new PageError(
    'plugin failed',
    `${label}, in ${place}: ${error instanceof Error ? error.message : String(error)}`,
  );
}

/** A promise that is never kept would stall the whole crawl. */
export function keptWithin<T>(timeoutMs: number, promise: Promise<T>): Promise<T> {
  let timer: NodeJS.Timeout;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(
      () => reject(new Error(`it had not finished after ${timeoutMs / 1000}s (http.timeout)`)),
      timeoutMs,
    );
  });
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}

/** A copy as JSON has it, in which undefined is null and a BigInt keeps its digits. Throws for what JSON would lose. */
export function asJson(given: unknown): Json {
  const text = JSON.stringify(given, (key, value) => {
    if (typeof value === 'bigint') return String(value);
    const isLost =
      /function|symbol/.test(typeof value) || value instanceof Map || value instanceof Set || value instanceof Promise;
    if (isLost)
      throw new Error(`${key ? `"${key}"` : 'the result'} is a ${value.constructor.name}, which a record cannot hold`);
    return value ?? null;
  });
  return JSON.parse(text);
}
