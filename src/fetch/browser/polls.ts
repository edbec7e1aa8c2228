import { createHash } from 'node:crypto';
import { withoutQuery } from '../../page/url.js';
import type { SubRequest } from './job.js';

const DAY_MS = 86_400_000;
/** Two parts of a page may well ask for the same thing. */
const INNOCENT_REPEATS = 2;

/** Tells the requests that a page will make for ever from those that it is waiting for. */
export class Polls {
  private readonly asked = new Map<string, number>();
  private readonly answers = new Map<string, { digest: string; repeats: number }>();

  /** Notes a request. It is a poll if it keeps being made, or if its endpoint keeps giving one answer. */
  note(request: SubRequest): boolean {
    const key = keyOf(request);
    const times = this.asked.get(key) ?? 0;
    this.asked.set(key, times + 1);
    return Math.max(times, this.answers.get(endpointOf(request))?.repeats ?? 0) >= INNOCENT_REPEATS;
  }

  noteAnswer(request: SubRequest, body: string): void {
    const endpoint = endpointOf(request);
    const digest = digestOf(body);
    const last = this.answers.get(endpoint);
    this.answers.set(endpoint, { digest, repeats: last?.digest === digest ? last.repeats + 1 : 0 });
  }
}

/** The same for requests that differ only by a cache-buster: the time, or `Math.random()`. */
export function keyOf({ method, url, body }: SubRequest): string {
  const isNow = (ms: number) => Math.abs(ms - Date.now()) < DAY_MS;
  const steadyUrl = url.replace(/(?<=[?=&])(?:0\.\d{8,}|\d{10,13})(?=&|$)/g, (number) =>
    Number(number) < 1 || isNow(Number(number)) || isNow(Number(number) * 1000) ? '' : number,
  );
  return `${method} ${steadyUrl} ${body ? digestOf(body) : ''}`;
}

function endpointOf({ method, url }: SubRequest): string {
  return `${method} ${withoutQuery(url)}`;
}

function digestOf(data: string | Buffer): string {
  return createHash('sha256').update(data).digest('base64');
}
