import type { LookupFunction } from 'node:net';
import type { Plan } from '../extract/plan.js';
import type { Tracer } from '../extract/trace.js';
import { Vault } from '../extract/vault.js';
import { Renderer } from '../fetch/browser/renderer.js';
import { HttpClient } from '../fetch/http.js';
import type { PageInput } from '../page/page.js';
import { PageError } from '../page/page-error.js';
import { decodeUserText } from '../rule/files.js';
import { concealed } from './concealment.js';
import type { Copier } from './copier.js';
import { Download } from './download/download.js';
import { keepPage, keepRendering, restorePage, restoreRendering } from './kept-page.js';
import { type Ending, failed, type KeptPage, type Outcome, type PageOutcome, type Request } from './messages.js';
import { PageVisit, type Reading, type Render } from './page-visit.js';
import type { Hooks } from './plugins/hooks.js';
import { toStorable } from './plugins/request.js';
import { toPortable } from './portable.js';
import { renderPage } from './render.js';
import { visitSitemap } from './sitemap-visit.js';
import { TimedQueue } from './time-limit.js';
import { isSuccess, type Outfit, Trip } from './trip.js';
import { validatorsOf } from './validators.js';
import { toWire } from './wire.js';

/** RFC 9309 asks crawlers to read at least 500 KB of robots.txt. */
const ROBOTS_BYTES = 512 << 10;

/** A rule as a thread runs it. */
export interface Program {
  plan: Plan;
  /** Absent if there are no plugins. */
  hooks: Hooks | undefined;
  lookup?: LookupFunction | undefined;
  /** Only for a mirror. */
  copier?: Copier | undefined;
}

export interface VisitOptions {
  /** Called when the host has sent its page. */
  onAnswer?: (id: number) => void;
  /** Called with a page before plugins see it, and again with what the browser makes of it. */
  onPage?: ((input: PageInput) => void) | undefined;
  tracer?: Tracer | undefined;
  /** The page, if it is not to be fetched. */
  supplied?: PageInput;
  /** Reads the page in place of the rule's page types. */
  read?: (trip: Trip, input: PageInput) => Promise<Ending>;
}

/** Turns a request into an outcome. It knows nothing of the crawl, so it runs alike on any thread. */
export class Visitor {
  private readonly outfit: Outfit;
  private readonly copier: Copier | undefined;
  private renderer: Renderer | undefined;
  private vault: { of: string | undefined; is: Vault };

  /** A client that is lent to it stays open. */
  constructor(
    { plan, hooks, lookup, copier }: Program,
    queue = new TimedQueue(),
    private readonly lent?: HttpClient,
  ) {
    this.copier = copier;
    this.outfit = { plan, hooks, queue, client: lent ?? new HttpClient(lookup) };
    this.vault = { of: undefined, is: new Vault(plan.secrets) };
  }

  async visit(request: Request, options: VisitOptions): Promise<Outcome> {
    const { result, cookies, validators, kept, copy } = await this.travel(request, options);
    const outcome = (result.kind === 'read' ? toOutcome(result) : result) as Outcome;
    outcome.id = request.id;
    if (cookies) outcome.cookies = cookies;
    if (validators) outcome.validators = validators;
    if (kept) outcome.kept = kept;
    if (copy) outcome.copy = copy;
    return outcome;
  }

  /** As `visit`, for a caller on this thread. */
  async travel(
    request: Request,
    options: VisitOptions,
  ): Promise<{ result: Reading | Ending } & Pick<Outcome, 'cookies' | 'validators' | 'kept' | 'copy'>> {
    const trip = this.begin(request);
    if (!(trip instanceof Trip)) return { result: trip };
    trip.tracer = options.tracer;
    trip.onPage = options.onPage;
    let result: Reading | Ending;
    try {
      const { supplied, read } = options;
      result = await (supplied
        ? (read?.(trip, supplied) ?? new PageVisit(trip, supplied).run())
        : request.stored
          ? reread(trip, request.stored)
          : this.fetch(trip, options));
    } catch (error) {
      if (!(error instanceof PageError)) throw error;
      result = failed({ cause: error.code, message: error.message, isPassing: false });
    }
    const { cookies, validators, kept, copy } = trip;
    if (this.outfit.plan.secrets.isEmpty) return { result, cookies, validators, kept, copy };
    return {
      validators: validators?.every((text) => trip.vault.mask(text) === text) ? validators : undefined,
      kept,
      copy,
      result: concealed(result, trip.vault),
      cookies: cookies?.map(([url, line]) => [trip.vault.mask(url), line.replace(/^[^;]*/, trip.vault.mask)]),
    };
  }

  private begin(request: Request): Trip | Ending {
    const { plan } = this.outfit;
    const of = request.secrets && JSON.stringify(request.secrets);
    if (of !== this.vault.of) this.vault = { of, is: new Vault(plan.secrets, request.secrets) };
    const wire = toWire(request, plan, this.vault.is);
    return 'cause' in wire ? failed(wire) : new Trip(this.outfit, request, this.vault.is, wire);
  }

  async close(): Promise<void> {
    this.outfit.queue.clear();
    await Promise.all([this.renderer?.close(), this.lent ? undefined : this.outfit.client.close()]);
  }

  private async fetch(trip: Trip, { onAnswer, read }: VisitOptions): Promise<Reading | Ending> {
    const { hooks, request } = trip;
    const { purpose } = request;
    if (purpose === 'robots' || purpose === 'rule') return this.fetchText(trip);
    if (hooks?.has('beforeRequest')) await trip.editRequest((outgoing) => hooks.beforeRequest(outgoing));
    if (purpose === 'download') return new Download(trip).run();

    const visitOf = (input: PageInput) => new PageVisit(trip, input, (...page) => this.render(trip, ...page));
    if (request.forCopy) return (this.copier as Copier).copy(trip, visitOf, onAnswer);

    const wantsBody = (status: number, headers: Record<string, string>) =>
      isSuccess(status) ? purpose === 'sitemap' || purpose === 'asset' || trip.isPage(headers) : trip.seesErrors;
    const response = await trip.send({ wantsBody });
    if ('cause' in response) return failed(response);
    const input = trip.inputOf(response);
    const visit = visitOf(input);
    if (response.body === null || !isSuccess(response.status)) return visit.withoutPage(response);
    if (purpose === 'sitemap') return visitSitemap(trip, input);
    if (read) return read(trip, await visit.editResponse());

    if (request.keeps) trip.kept = keepPage(trip, input);
    if (trip.mayFreeHost(response.body)) onAnswer?.(request.id);
    const result = await visit.run();
    response.release();
    return result;
  }

  private async fetchText(trip: Trip): Promise<Ending> {
    const isRobots = trip.request.purpose === 'robots';
    const maxBytes = Math.max(trip.plan.rule.http.maxBytes, isRobots ? ROBOTS_BYTES : 0);
    const response = await trip.send({ maxBytes, wantsBody: isSuccess });
    if ('cause' in response) return failed(response);
    const { body } = response;
    if (body === null) return trip.withoutPage(response);
    return { kind: 'text', text: isRobots ? body.toString('utf8', 0, ROBOTS_BYTES) : decodeUserText(body) };
  }

  private async render(trip: Trip, ...page: Parameters<Render>): Promise<PageInput | Ending> {
    // The shell may stay the same while its data changes.
    trip.validators = undefined;
    const rendered = await renderPage(this.browser(), trip, ...page);
    if (trip.kept && !('kind' in rendered)) keepRendering(trip.kept, rendered, trip.vault);
    return rendered;
  }

  private browser(): Renderer {
    const { timeout, delay, concurrency, maxBytes } = this.outfit.plan.rule.http;
    this.renderer ??= new Renderer({ timeoutMs: timeout, delayMs: delay, concurrency, maxBytes });
    return this.renderer;
  }
}

function reread(trip: Trip, stored: KeptPage): Promise<Reading | Ending> {
  if (trip.request.method === undefined && !stored.rendered) trip.validators = validatorsOf(stored.headers);
  const render: Render = async (input, _options, charset) => restoreRendering(stored, input, charset);
  return new PageVisit(trip, restorePage(trip, stored), render).run();
}

function toOutcome({ status, bytes, harvests, flaws, dropped, response }: Reading): PageOutcome {
  const outcome: PageOutcome = {
    kind: 'page',
    status,
    bytes,
    harvests: harvests.map((harvest) => toPortable(harvest, flaws)),
    flaws,
  };
  if (dropped) outcome.dropped = dropped;
  if (response) outcome.response = toStorable(response);
  return outcome;
}
