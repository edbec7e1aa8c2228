import type { Outcome } from '../visit/messages.js';
import { isTrouble } from '../visit/runner.js';
import type { Host } from './host.js';
import type { Job } from './job.js';

const MOST_IN_CHAIN = 16;
/** Since its last trouble, a host must have given this many more quick answers than slow ones. */
const PROOF = { answers: 200, eachMs: 50 };
const LEAST_CONCURRENCY = 8;

/**
 * Asking the coordinator for each request of a very fast host costs more than the request does. So one of its slots may
 * carry a chain, each sent when the one before is answered. A chain cannot see what other slots learn, such as a ban or a
 * cookie, so it is only for a rule that asks for full speed and watches for neither. And it must not take the room of
 * requests that could be under way at once: `capacity` is how many may be let out in all.
 */
export function chainLength({ plan }: Job, capacity: number, hosts: number): number {
  const { delay, concurrency } = plan.rule.http;
  const isFullSpeed = delay === 0 && concurrency >= LEAST_CONCURRENCY && !plan.blocked && !plan.login && !plan.renders;
  return isFullSpeed ? Math.min(MOST_IN_CHAIN, Math.floor(capacity / (hosts * concurrency))) : 1;
}

export function mayExtendChain({ plan }: Job, host: Host, now: number): boolean {
  const isFree = host.notBefore <= now && !host.isWary && host.robotsFetch === undefined;
  return host.quickAnswers >= PROOF.answers && isFree && host.waiting > plan.rule.http.concurrency;
}

/** `place` is the request's in its chain, from 1. */
export function noteAnswer(host: Host, outcome: Outcome, tookMs: number, place: number): void {
  if (isTrouble(outcome)) host.quickAnswers = 0;
  else if (tookMs < PROOF.eachMs * place) host.quickAnswers = Math.min(host.quickAnswers + 1, 2 * PROOF.answers);
  else host.quickAnswers = Math.max(0, host.quickAnswers - 1);
}
