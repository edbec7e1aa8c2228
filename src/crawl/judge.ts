import type { Target } from '../store/requests.js';
import { finishesWithin } from '../visit/time-limit.js';
import type { Job } from './job.js';

/** What the scope makes of a link: the key by which it is known, or why it is refused. */
export type Verdict = { key: string } | { refusal: string };

export const RUNAWAY_REGEX = 'a regex in scope ran too long on it';
const TIME_LIMIT_MS = 250;

/**
 * Applies the scope to links. A rule's regexes need a time limit, which is dear to set and must not strike
 * in the middle of a change to the store, so links are judged ahead and many at a time.
 */
export class Judge {
  private readonly hasRegexes: boolean;
  private readonly verdicts = new Map<string | Target, Verdict>();

  constructor(private readonly job: Job) {
    const { allow, deny, identity } = job.plan.rule.scope;
    this.hasRegexes = [allow, deny, identity].some((patterns) => patterns !== undefined);
  }

  /** Forgets the verdicts of the time before. */
  ahead(links: (string | Target)[], isStart: boolean): void {
    this.verdicts.clear();
    if (this.hasRegexes) this.judgeInTime(links, isStart);
  }

  verdictOn(link: string | Target, isStart: boolean): Verdict {
    if (!this.hasRegexes) return this.judge(link, isStart);
    if (!this.verdicts.has(link)) this.judgeInTime([link], isStart);
    return this.verdicts.get(link) as Verdict;
  }

  verdictsOn(links: (string | Target)[], isStart: boolean): Verdict[] {
    if (this.hasRegexes) this.judgeInTime(links, isStart);
    return links.map((link) => this.verdictOn(link, isStart));
  }

  private judgeInTime(links: (string | Target)[], isStart: boolean): void {
    let at = 0;
    // A link is blamed only if it ran out of time twice, once with all of the time to itself.
    for (let suspect = -1; at < links.length; suspect = at) {
      const finished = finishesWithin(TIME_LIMIT_MS, () => {
        for (; at < links.length; at++) {
          const link = links[at] as string | Target;
          if (!this.verdicts.has(link)) this.verdicts.set(link, this.judge(link, isStart));
        }
      });
      if (!finished && at === suspect) this.verdicts.set(links[at] as string | Target, { refusal: RUNAWAY_REGEX });
    }
  }

  private judge(link: string | Target, isStart: boolean): Verdict {
    const target = typeof link === 'string' ? { url: link } : link;
    const refusal = this.job.scope.refusal(target.url, isStart);
    return refusal === undefined ? { key: this.job.identity.requestKey(target) } : { refusal };
  }
}
