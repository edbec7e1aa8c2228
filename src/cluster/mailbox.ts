import { Queue, Worker } from 'bullmq';
import type { Letter } from './line.js';
import type { RedisServer } from './redis.js';

const PREFIX = 'windrow';
/** The names of all queues, each of which has a key that lasts while its owner lives. */
const QUEUES = `${PREFIX}:queues`;
const aliveKey = (id: string) => `${PREFIX}:alive:${id}`;
const ALIVE_SECONDS = 60;
const ONCE = { attempts: 1, removeOnComplete: true, removeOnFail: true };

/** A job's data is JSON, and passes through Lua. More than this costs less as bytes under a key of its own. */
const MOST_INLINE_BYTES = 32 << 10;

type JobData = Omit<Letter, 'sealed'> & { base64?: string; parcel?: string };

/** One process's BullMQ queue, and its way to those of the others. */
export class Mailbox {
  private readonly inbox: Worker<JobData>;
  private readonly outboxes = new Map<string, Queue<JobData>>();
  private readonly upkeep = setInterval(() => void this.tidy(), (ALIVE_SECONDS * 1000) / 4);

  constructor(
    private readonly redis: RedisServer,
    private readonly id: string,
    onLetter: (letter: Letter) => void,
  ) {
    // A letter is done with once it is read, and lines notice what is lost. So no job needs a lock or a second try.
    this.inbox = new Worker<JobData>(id, async ({ data }) => onLetter(await this.unpack(data)), {
      connection: redis.commands,
      prefix: PREFIX,
      concurrency: 2,
      skipStalledCheck: true,
      skipLockRenewal: true,
      skipVersionCheck: true,
      runRetryDelay: 250,
      drainDelay: 2,
    }).on('error', () => {});
    void this.tidy();
  }

  send(to: string, letter: Letter): Promise<unknown> {
    let outbox = this.outboxes.get(to);
    if (outbox === undefined) {
      outbox = this.queue(to);
      this.outboxes.set(to, outbox);
    }
    const { sealed, ...label } = letter;
    if (sealed.length <= MOST_INLINE_BYTES)
      return outbox.add('letter', { ...label, base64: sealed.toString('base64') }, ONCE);
    // Both go by one connection, so the parcel is there before its job.
    const parcel = `${PREFIX}:parcel:${to}:${letter.line}:${letter.number}`;
    return Promise.all([
      this.redis.commands.set(parcel, sealed, 'EX', ALIVE_SECONDS),
      outbox.add('letter', { ...label, parcel }, ONCE),
    ]);
  }

  /** Nothing more will be sent there. */
  forget(peer: string): void {
    this.outboxes
      .get(peer)
      ?.close()
      .catch(() => {});
    this.outboxes.delete(peer);
  }

  async close(): Promise<void> {
    clearInterval(this.upkeep);
    for (const peer of this.outboxes.keys()) this.forget(peer);
    await this.inbox.close(true);
    await this.redis.commands.del(aliveKey(this.id));
    await this.remove(this.id);
  }

  private async unpack({ base64 = '', parcel, ...label }: JobData): Promise<Letter> {
    const sealed = parcel ? await this.redis.commands.getdelBuffer(parcel) : Buffer.from(base64, 'base64');
    if (sealed === null) throw new Error('its parcel is gone');
    return { ...label, sealed };
  }

  private queue(id: string): Queue<JobData> {
    const options = {
      connection: this.redis.commands,
      prefix: PREFIX,
      skipVersionCheck: true,
      streams: { events: { maxLen: 1 } },
    };
    return new Queue<JobData>(id, options).on('error', () => {});
  }

  private async remove(id: string): Promise<void> {
    const queue = this.queue(id);
    await queue.obliterate({ force: true }).finally(() => queue.close());
  }

  /** Removes the queues of processes that have gone. One that closed its own may have had a late letter since. */
  private async tidy(): Promise<void> {
    const { commands, isUp } = this.redis;
    try {
      if (!isUp) return;
      await commands.multi().set(aliveKey(this.id), 1, 'EX', ALIVE_SECONDS).sadd(QUEUES, this.id).exec();
      for (const id of await commands.smembers(QUEUES)) {
        if (await commands.exists(aliveKey(id))) continue;
        await this.remove(id);
        await commands.srem(QUEUES, id);
      }
    } catch {
      // The next round does it.
    }
  }
}
