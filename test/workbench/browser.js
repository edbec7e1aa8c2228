import { mkdirSync } from 'node:fs';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { chromiumPath } from '../support/environment.js';
import { serve } from '../support/site.js';
import { startServer } from '../support/workbench.js';
import { shop } from './site.js';

/** With this, the tests also save a picture of every screen, light and dark. */
const SCREENSHOTS = process.env.WINDROW_SCREENSHOTS;

let browser;

export function withChromium() {
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: chromiumPath });
  });
  afterAll(() => browser.close());
}

/** A server, a site, and a laptop's window on the workbench. A script error there fails the test. */
export async function openWorkbench({ routes = shop, ...options } = {}) {
  const [server, site] = await Promise.all([startServer(options), serve(routes)]);
  const context = await browser.newContext({ viewport: { width: 1366, height: 768 } });
  context.setDefaultTimeout(20_000);
  const page = await context.newPage();
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.stack));
  const shot = async (name) => {
    if (!SCREENSHOTS) return;
    mkdirSync(SCREENSHOTS, { recursive: true });
    await page.waitForTimeout(400);
    for (const colorScheme of ['dark', 'light']) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: `${SCREENSHOTS}/${name}-${colorScheme}.png` });
    }
  };
  onTestFinished(async ({ task }) => {
    if (task.result?.state === 'fail') await shot('failed');
    await context.close();
    expect(errors).toEqual([]);
  });
  await page.goto(server.link);

  const frame = page.frameLocator('iframe');
  const button = (name) => page.getByRole('button', { name, exact: true });
  const see = (text) => page.getByText(text).first().waitFor();
  const laidOut = () => page.locator('iframe[aria-busy=false]').waitFor();
  return {
    ...{ server, site, page, frame, button, see, shot, laidOut },
    go: (path) => page.goto(`${server.url}/#${path}`),
    code: page.getByRole('textbox', { name: 'Rule', exact: true }),
    ruleText: async () => (await page.locator('.code .cm-line').allTextContents()).join('\n'),
    /** Clicks in the fetched page, and waits for what the editor says to that. */
    async point(text, answer) {
      await laidOut();
      await frame.getByText(text).first().click();
      await see(answer);
    },
    cells: (column) => page.locator(`table[aria-label=Records] tbody td:nth-child(${column + 1})`).allTextContents(),
  };
}

export const eventually = (read) => expect.poll(read, { timeout: 20_000 });
