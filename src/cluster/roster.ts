import { RateMeter } from '../crawl/events.js';
import { parseBeat } from './beat.js';
import type { WorkerFacts } from './messages.js';
import type { RedisServer } from './redis.js';

export interface WorkerInfo extends WorkerFacts {
  id: string;
  /** Over the last ten seconds. */
  pagesPerSecond: number;
}

const SILENT_MS = 6_000;

/** The workers that have been heard lately. */
export class Roster {
  private readonly heard = new Map<string, { info: WorkerInfo; rate: RateMeter; at: number }>();

  constructor(redis: RedisServer) {
    redis.listen([redis.channel('workers')], (message) => {
      const beat = parseBeat<WorkerFacts>(message);
      if (beat === undefined) return;
      const { id, facts, isGone } = beat;
      const [rate = new RateMeter(), at] = [this.heard.get(id)?.rate, performance.now()];
      this.heard.set(id, { info: { ...facts, id, pagesPerSecond: rate.update(facts.pages, at) }, rate, at });
      if (isGone) this.heard.delete(id);
    });
  }

  list(): WorkerInfo[] {
    for (const [id, { at }] of this.heard) if (performance.now() - at > SILENT_MS) this.heard.delete(id);
    return Array.from(this.heard.values(), ({ info }) => info).sort((a, b) => a.name.localeCompare(b.name));
  }
}
