import type { Request } from '../visit/messages.js';
import { type Runner, type RunnerListener, shareOut } from '../visit/runner.js';
import type { Beat } from './beat.js';
import type { Line } from './line.js';
import type { Brief, Order, Reply, WorkerFacts } from './messages.js';
import type { Post } from './post.js';

export type MasterPost = Post<Order, Reply, WorkerFacts>;

/** What the master is told of its workers. */
export interface Staffing {
  onJoined(worker: Beat<WorkerFacts>): void;
  /** `pages` were leased to it. Without a `reason`, it has drained. */
  onLeft(worker: Beat<WorkerFacts>, pages: number, reason?: string): void;
  onRefused(worker: Beat<WorkerFacts>, reason: string): void;
  onClosed(runner: ClusterRunner): void;
}

interface Link {
  worker: Beat<WorkerFacts>;
  line: Line<Order, Reply>;
  /** 0 until it has taken the brief. */
  room: number;
  leased: Set<number>;
}

/** Someone may mend a plugin or mount a folder. */
const ASK_AGAIN_MS = 5_000;

/** Leases requests to the workers that have room. So none waits in Redis, where its host's clock would not hold. */
export class ClusterRunner implements Runner {
  private readonly links = new Map<string, Link>();
  private readonly refusedAt = new Map<string, number>();

  constructor(
    private readonly post: MasterPost,
    private readonly brief: Brief,
    private readonly listener: RunnerListener,
    private readonly staffing: Staffing,
  ) {}

  get room(): number {
    let room = 0;
    for (const link of this.links.values()) room += Math.max(0, link.room - link.leased.size);
    return room;
  }

  get hasWorkers(): boolean {
    return [...this.links.values()].some(({ room }) => room > 0);
  }

  meet(worker: Beat<WorkerFacts>): void {
    const refusedAt = this.refusedAt.get(worker.id) ?? Number.NEGATIVE_INFINITY;
    if (this.links.has(worker.id) || performance.now() - refusedAt < ASK_AGAIN_MS) return;
    const line = this.post.call(worker, {
      onMessage: (reply) => this.receive(link, reply),
      onBroken: (reason) => this.drop(link, reason),
    });
    const link: Link = { worker, line, room: 0, leased: new Set() };
    this.links.set(worker.id, link);
    line.send({ brief: this.brief });
  }

  submit(requests: Request[]): void {
    const lanes = [...this.links.values()]
      .filter(({ room }) => room > 0)
      .map((link) => ({ link, batch: [] as Request[] }));
    const loadOf = ({ link }: (typeof lanes)[number]) => link.leased.size / link.room;
    const idlest = () => lanes.reduce((a, b) => (loadOf(b) < loadOf(a) ? b : a));
    shareOut(requests, idlest, ({ link, batch }, request) => {
      link.leased.add(request.id);
      batch.push(request);
    });
    for (const { link, batch } of lanes) if (batch.length > 0) link.line.send({ requests: batch });
    // Those that have just had work go last, so that a slow crawl is spread too.
    for (const { link, batch } of lanes)
      if (batch.length > 0 && this.links.delete(link.worker.id)) this.links.set(link.worker.id, link);
  }

  async close(): Promise<void> {
    for (const { line } of this.links.values()) line.end();
    this.links.clear();
    this.staffing.onClosed(this);
    void this.post.beat();
  }

  private receive(link: Link, reply: Reply): void {
    const { worker, leased } = link;
    if ('refusal' in reply) {
      this.refusedAt.set(worker.id, performance.now());
      this.staffing.onRefused(worker, reply.refusal);
      this.drop(link);
      return;
    }
    if ('started' in reply) {
      this.listener.onStarted?.(reply.started.filter((id) => leased.has(id)));
      return;
    }
    if (link.room === 0 && reply.room > 0) this.staffing.onJoined(worker);
    link.room = reply.room;
    const outcomes = reply.outcomes.filter(({ id }) => leased.delete(id));
    if (reply.isDraining && leased.size === 0) this.drop(link);
    this.listener.onOutcomes(
      outcomes,
      reply.answered.filter((id) => leased.has(id)),
    );
  }

  private drop({ worker, line, leased }: Link, reason?: string): void {
    line.end();
    this.links.delete(worker.id);
    void this.post.beat();
    this.staffing.onLeft(worker, leased.size, reason);
    if (leased.size > 0) this.listener.onLost?.([...leased]);
  }
}
