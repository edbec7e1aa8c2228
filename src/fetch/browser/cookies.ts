import type { BrowserContext } from 'playwright-core';
import type { BrowserCookie } from './job.js';

/** The end of the year 9999, beyond which Playwright takes no date. */
const LATEST_EXPIRY = 253_402_300_799;

/** Gives back the cookies as the browser holds them, so that one it refused or shortened does not look changed. */
export async function putCookies(context: BrowserContext, cookies: BrowserCookie[]): Promise<BrowserCookie[]> {
  if (cookies.length === 0) return [];
  const add = (some: BrowserCookie[]) =>
    context.addCookies(some.map((cookie) => ({ ...cookie, expires: Math.min(cookie.expires, LATEST_EXPIRY) })));
  // One cookie that Chromium dislikes fails its whole batch.
  await add(cookies).catch(() => Promise.allSettled(cookies.map((cookie) => add([cookie]))));
  return cookiesIn(context);
}

export async function changedCookies(context: BrowserContext, before: BrowserCookie[]): Promise<BrowserCookie[]> {
  const after = await cookiesIn(context);
  const idOf = ({ name, domain, path }: BrowserCookie) => `${name};${domain};${path}`;
  const unchanged = new Set(before.map((cookie) => JSON.stringify(cookie)));
  const remaining = new Set(after.map(idOf));
  return [
    ...after.filter((cookie) => !unchanged.has(JSON.stringify(cookie))),
    ...before.filter((cookie) => !remaining.has(idOf(cookie))).map((cookie) => ({ ...cookie, expires: 0 })),
  ];
}

async function cookiesIn(context: BrowserContext): Promise<BrowserCookie[]> {
  const cookies = await context.cookies();
  return cookies.map(({ name, value, domain, path, expires, httpOnly, secure }) => {
    return { name, value, domain, path, expires, httpOnly, secure };
  });
}
