import type { RedisServer } from '../cluster/redis.js';
import type { Roster, WorkerInfo } from '../cluster/roster.js';

export interface ClusterStatus {
  /** Without its password. Absent if the server crawls by itself. */
  redis?: string;
  isConnected: boolean;
  workers: WorkerInfo[];
}

/** A server's view of its workers, and its notices to the programs that follow its rules. Each run connects by itself. */
export class Cluster {
  private constructor(
    private readonly redis: RedisServer,
    private readonly roster: Roster,
  ) {}

  /** It waits for a Redis that is down. */
  static async connect(url: string, onNotice: (message: string) => void): Promise<Cluster> {
    const [{ RedisServer }, { Roster }] = await Promise.all([
      import('../cluster/redis.js'),
      import('../cluster/roster.js'),
    ]);
    const redis = await new RedisServer(url, onNotice).open(true);
    const cluster = new Cluster(redis, new Roster(redis));
    redis.commands.on('ready', () => cluster.announceRules());
    return cluster;
  }

  get status(): ClusterStatus {
    return { redis: this.redis.name, isConnected: this.redis.isUp, workers: this.roster.list() };
  }

  announceRules(): void {
    void this.redis.publish(this.redis.channel('rules'), 'changed');
  }

  close(): void {
    this.redis.close();
  }
}
