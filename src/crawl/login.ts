import type { Context, Fields } from '../extract/context.js';
import type { Login } from '../extract/login.js';
import type { Link } from '../extract/request-template.js';
import type { PageInput } from '../page/page.js';
import { type Ending, failed } from '../visit/messages.js';
import { refreshTarget } from '../visit/refresh.js';
import type { Trip } from '../visit/trip.js';
import { type Errands, failureOf } from './errands.js';
import type { Job } from './job.js';

/** What a page of the login gave. */
interface Stage {
  url: string;
  vars: Fields;
  link: Link | undefined;
}

export interface LoginResult {
  /** Why it failed, if it did. */
  problem?: string;
  /** Set if a page lacked the next step's link, as the login page does for someone who is still logged in. */
  lacksLink?: boolean;
  /** The addresses of its steps. */
  pages: string[];
}

/** Takes the login's steps. Their vars join the secrets of `errands`. */
export async function logIn(job: Job, errands: Errands): Promise<LoginResult> {
  const steps = job.plan.login as Login;
  const { outgoing } = errands;
  const pages: string[] = [];

  /** Fetches the page of step `index` (-1: the page before the first), and finds on it what is wanted next. */
  const take = async (
    link: Link,
    from: string | null,
    index: number,
    supplied?: PageInput,
  ): Promise<Stage | string> => {
    let stage: Stage | undefined;
    const look = (trip: Trip, context: Context): Ending => {
      const alarm = supplied ? undefined : trip.alarmIn(context);
      if (alarm) return alarm;
      if (steps[index]?.isRefused(context, link))
        return failed({ cause: 'the login form came back', message: 'are the credentials right?', isPassing: false });
      const found = {
        url: context.page.url,
        vars: steps[index]?.readVars(context) ?? {},
        link: steps[index + 1]?.find(context),
      };
      // "You are now logged in" pages move on by themselves, but they may also be where the token is.
      const isWanted =
        Object.values(found.vars).some((value) => value !== null) || (found.link && !steps[index + 1]?.needsNoPage);
      const location = isWanted ? undefined : refreshTarget(context.page);
      if (location !== undefined) return { kind: 'redirect', status: 303, location };
      stage = found;
      return { kind: 'text', text: '' };
    };
    const read = (trip: Trip, input: PageInput) => trip.look(input, (context) => look(trip, context));
    const result = await (supplied
      ? errands.read(supplied, {}, { read })
      : errands.run({ ...link, purpose: 'login' }, from, { read }));
    if (stage) return stage;
    const { cause, message } = failureOf(result as Ending);
    return `${link.url}: ${cause}${message && `: ${message}`}`;
  };

  const { url } = job.starts[0]?.at(0) ?? { url: 'about:blank' };
  const blank = steps[0]?.needsNoPage ? { url, body: Buffer.alloc(0), charset: job.plan.rule.http.charset } : undefined;
  let stage = await take({ url }, null, -1, blank);
  for (const index of steps.keys()) {
    if (typeof stage === 'string') break;
    const step = `step ${index + 1}`;
    if (stage.link === undefined)
      return { pages, problem: `${step} finds no link or form on ${stage.url}`, lacksLink: true };
    pages.push(stage.link.url);
    stage = await take(stage.link, index === 0 && blank ? null : stage.url, index);
    if (typeof stage === 'string') return { pages, problem: `${step}, ${stage}` };
    for (const [name, value] of Object.entries(stage.vars)) {
      if (value === null)
        return { pages, problem: `${step} finds no "${name}" on ${stage.url}; are the credentials right?` };
      outgoing.secrets = { ...outgoing.secrets, [name]: typeof value === 'object' ? JSON.stringify(value) : value };
    }
  }
  return typeof stage === 'string' ? { pages, problem: stage } : { pages };
}
