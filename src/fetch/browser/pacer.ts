export interface Ticket {
  /** Data requests keep their distance; scripts and styles need only a free slot. */
  isData: boolean;
  /** Goes after all others, so that a page that polls cannot starve them. */
  isPoll: boolean;
  signal: AbortSignal;
}

interface Lane {
  active: number;
  nextDataAt: number;
  waiting: (Ticket & { admit(leave: (() => void) | undefined): void })[];
  timer?: NodeJS.Timeout;
}

/** Paces the requests of all open pages, host by host. */
export class Pacer {
  private readonly lanes = new Map<string, Lane>();

  constructor(private readonly settings: { delayMs: number; concurrency: number }) {}

  /** Waits for a turn, and gives the function that ends it, or nothing if the request's page has gone. */
  enter(host: string, ticket: Ticket): Promise<(() => void) | undefined> {
    const lane = this.lanes.get(host) ?? { active: 0, nextDataAt: 0, waiting: [] };
    this.lanes.set(host, lane);
    return new Promise((admit) => {
      lane.waiting.push({ ...ticket, admit });
      this.advance(host, lane);
    });
  }

  private advance(host: string, lane: Lane): void {
    clearTimeout(lane.timer);
    for (const { signal, admit } of lane.waiting) if (signal.aborted) admit(undefined);
    lane.waiting = lane.waiting.filter(({ signal }) => !signal.aborted);
    const now = performance.now();
    while (lane.active < this.settings.concurrency) {
      const due = lane.waiting.filter(({ isData }) => !isData || now >= lane.nextDataAt);
      const next = due.find(({ isPoll }) => !isPoll) ?? due[0];
      if (!next) break;
      lane.waiting.splice(lane.waiting.indexOf(next), 1);
      lane.active++;
      if (next.isData) lane.nextDataAt = now + this.settings.delayMs;
      next.admit(() => {
        lane.active--;
        this.advance(host, lane);
      });
    }
    if (now < lane.nextDataAt) lane.timer = setTimeout(() => this.advance(host, lane), lane.nextDataAt - now).unref();
    else if (lane.active === 0) this.lanes.delete(host);
  }
}
