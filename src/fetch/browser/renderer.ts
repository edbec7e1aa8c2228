import type { Browser } from 'playwright-core';
import type { Failure } from '../failure.js';
import { AssetCache } from './asset-cache.js';
import type { Rendered, RenderJob, RenderSettings } from './job.js';
import { launch } from './launch.js';
import { Pacer } from './pacer.js';
import type { Shared } from './traffic.js';

export type { BrowserCookie, Rendered, RenderJob, RenderOptions, RenderSettings, SubRequest } from './job.js';

const OPEN_PAGES = 4;
const CLOSED: Failure = { cause: 'browser closed', message: 'the browser was closed', isPassing: true };

/** One browser, started when first needed, and the queue of pages for it. */
export class Renderer {
  private readonly shared: Shared;
  private readonly waiting: (() => void)[] = [];
  private browser: Promise<Browser | Failure> | undefined;
  private hasStarted = false;
  private isClosed = false;
  private openPages = 0;

  constructor(settings: RenderSettings) {
    this.shared = { settings, pacer: new Pacer(settings), cache: new AssetCache() };
  }

  async render(job: RenderJob): Promise<Rendered | Failure> {
    if (this.openPages < OPEN_PAGES) this.openPages++;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    try {
      const { renderPage } = await import('./render-page.js');
      if (this.isClosed) return CLOSED;
      this.browser ??= this.start();
      const browser = await this.browser;
      if ('cause' in browser) return browser;
      const result = await renderPage(browser, job, this.shared);
      return this.isClosed && 'cause' in result ? CLOSED : result;
    } finally {
      const next = this.waiting.shift();
      if (next) next();
      else this.openPages--;
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    const browser = await this.browser;
    if (browser && !('cause' in browser)) await browser.close();
  }

  private async start(): Promise<Browser | Failure> {
    const browser = await launch();
    if ('cause' in browser) {
      // A browser that has never started will not start for the next page either.
      if (!this.hasStarted) return browser;
      this.browser = undefined;
      return { ...browser, isPassing: true };
    }
    this.hasStarted = true;
    return browser.once('disconnected', () => {
      this.browser = undefined;
    });
  }
}
