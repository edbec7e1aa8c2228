import type { Browser, BrowserContext } from 'playwright-core';
import type { Failure } from '../failure.js';
import { act } from './actions.js';
import { Clock } from './clock.js';
import { changedCookies, putCookies } from './cookies.js';
import { intercept } from './intercept.js';
import { type Rendered, type RenderJob, RenderStop, renderFailure } from './job.js';
import { PRELUDE } from './page-scripts.js';
import { documentReply } from './reply.js';
import { Tab } from './tab.js';
import { type Shared, Traffic } from './traffic.js';

/** A page that still answers ends its own step. One that is this far past its time no longer does. */
const GRACE_MS = 4_000;
/** Opening or closing a context runs nothing of the page's, so a browser that takes this long has frozen. */
const FROZEN_MS = 60_000;
const CRASHED: Failure = { cause: 'browser crashed', message: 'the browser or its tab crashed', isPassing: true };

/** The life of one page, in a context of its own. */
export async function renderPage(browser: Browser, job: RenderJob, shared: Shared): Promise<Rendered | Failure> {
  const { settings } = shared;
  const ending = new AbortController();
  const { signal } = ending;
  const clock = new Clock();
  const traffic = new Traffic(job, shared, clock, signal);
  const ended = new Promise<never>((_resolve, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
  const stop = (failure: Failure) => ending.abort(new RenderStop(failure));
  const onCrash = () => stop(CRASHED);
  let fault: unknown;
  const closeIfFrozen = () => setTimeout(() => browser.close().catch(onCrash), FROZEN_MS);
  let watchdog = closeIfFrozen();

  async function load(context: BrowserContext): Promise<Rendered> {
    const cookiesBefore = await putCookies(context, job.cookies);
    await context.addInitScript(PRELUDE);
    const page = await context.newPage();
    page.on('crash', onCrash).on('close', onCrash);
    // Either may be gone before it is dealt with.
    context.on('page', (popup) => popup.close().catch(() => {}));
    context.on('dialog', (dialog) => dialog[dialog.type() === 'beforeunload' ? 'accept' : 'dismiss']().catch(() => {}));
    const session = await context.newCDPSession(page);
    const frameId = (await session.send('Page.getFrameTree')).frameTree.frame.id;
    await intercept(session, frameId, documentReply(job), traffic, (error) => {
      fault = error;
      ending.abort(error);
    });

    signal.throwIfAborted();
    clearTimeout(watchdog);
    clock.restart();
    watchdog = setInterval(() => {
      if (clock.elapsedMs > settings.timeoutMs + GRACE_MS) stop(overrun(traffic.awaited, settings.timeoutMs));
    }, 100);
    const { errorText } = await session.send('Page.navigate', { url: job.url });
    if (errorText) throw new RenderStop(renderFailure(`the browser would not show the page: ${errorText}`));
    const tab = new Tab(session, frameId, traffic, clock, settings, signal);
    const cutShort = await act(tab, job.options, settings.maxRounds);
    const content = await tab.read();
    return { ...content, cookies: await changedCookies(context, cookiesBefore), ...(cutShort && { cutShort }) };
  }

  browser.on('disconnected', onCrash);
  const opening = browser.newContext({ userAgent: job.userAgent, serviceWorkers: 'block', acceptDownloads: false });
  try {
    const rendered = await Promise.race([opening.then(load), ended]);
    return traffic.trouble ?? rendered;
  } catch (error) {
    if (error === fault) throw error;
    // A failed request is the likelier cause of whatever went wrong after it.
    if (error instanceof RenderStop) return traffic.trouble ?? error.failure;
    // Playwright's calls may fail before it has said that the browser is gone.
    return { ...CRASHED, message: (error as Error).message.split('\n')[0] as string };
  } finally {
    clearInterval(watchdog);
    ending.abort();
    browser.off('disconnected', onCrash);
    watchdog = closeIfFrozen();
    // A context whose browser has gone has nothing left to close.
    await opening.then((context) => context.close()).catch(() => {});
    clearTimeout(watchdog);
  }
}

function overrun(awaited: string | undefined, timeoutMs: number): Failure {
  const limit = `after ${timeoutMs / 1000}s (http.timeout)`;
  return awaited
    ? { cause: 'timed out', message: `${awaited} had not answered ${limit}`, isPassing: true }
    : { cause: 'too slow', message: `a script of the page was still running ${limit}`, isPassing: false };
}
