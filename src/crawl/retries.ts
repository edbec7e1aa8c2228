import type { Failure } from '../fetch/failure.js';

const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 60_000;
/** A server that asks for more than this is tried again after this. */
const LONGEST_RETRY_AFTER_MS = 3_600_000;

/** How long to wait before trying again, or undefined to give up. `attempts` counts the failed tries before this one. */
export function retryWaitMs(failure: Failure, attempts: number, retries: number, retryAfterMs = 0): number | undefined {
  if (!failure.isPassing || attempts >= retries) return undefined;
  return Math.max(Math.min(FIRST_WAIT_MS * 2 ** attempts, LONGEST_WAIT_MS), hostPauseMs(retryAfterMs));
}

export function hostPauseMs(retryAfterMs: number): number {
  return Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS);
}
