import { createECDH, hkdfSync, randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { BEAT_MS, type Beat, EDITION, parseBeat } from './beat.js';
import { ENDED, type Letter, Line, type LineEnds } from './line.js';
import { Mailbox } from './mailbox.js';
import type { RedisServer } from './redis.js';

export type Handlers<In> = Omit<LineEnds<In>, 'deliver'>;

/** What a master or a worker does with its post. */
export interface Party<Out, In, Heard> {
  role: 'master' | 'worker';
  /** For its beats. */
  facts(): object;
  onBeat?(beat: Beat<Heard>): void;
  onTick?(): void;
  /** For a line that a master opens. Undefined leaves it unanswered. */
  onCall?(master: string, line: () => Line<Out, In>): Handlers<In> | undefined;
}

/** In ticks. A master waits six seconds for a worker. A worker waits longer, since its waiting holds up nothing. */
const PATIENCE = { master: 12, worker: 30 };
/** A worker that has stood still this long may have lost its leases, and must not fetch what others now do. */
const FROZEN_MS = 5_000;
const GOODBYE_MS = 1_000;

const newId = () => randomBytes(8).toString('hex');

/** One process's lines, and the beats by which both ends know that they hold. */
export class Post<Out, In, Heard = unknown> {
  private readonly id = newId();
  private readonly keys = createECDH('prime256v1');
  private readonly key = this.keys.generateKeys('base64');
  private readonly lines = new Map<string, Line<Out, In>>();
  private readonly mailbox: Mailbox;
  private readonly timer = setInterval(() => this.tick(), BEAT_MS);
  private tickedAt = performance.now();

  constructor(
    private readonly redis: RedisServer,
    private readonly party: Party<Out, In, Heard>,
  ) {
    this.mailbox = new Mailbox(redis, this.id, (letter) => this.receive(letter));
    const others = redis.channel(party.role === 'master' ? 'workers' : 'masters');
    // A master's first beat has the workers answer at once.
    redis.listen(
      [others],
      (message) => this.hear(parseBeat(message)),
      () => this.beat({ isNew: true }),
    );
  }

  call({ id, key }: Beat, handlers: Handlers<In>): Line<Out, In> {
    return this.open(newId(), { id, key }, handlers);
  }

  beat(more: object = {}): Promise<void> {
    const { id, key, party, redis } = this;
    const lines = Object.fromEntries(
      Array.from(this.lines.values(), (line) => [line.id, line.isOpen ? line.sent : ENDED]),
    );
    const beat: Beat = { id, key, edition: EDITION, lines, facts: party.facts(), ...more };
    return redis.publish(redis.channel(`${party.role}s`), JSON.stringify(beat));
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    for (const line of this.lines.values()) line.end();
    const goodbye = Promise.allSettled([this.beat({ isGone: true }), this.mailbox.close()]);
    await Promise.race([goodbye, sleep(GOODBYE_MS, undefined, { ref: false })]);
    this.redis.close();
  }

  private open(id: string, peer: { id: string; key: string }, handlers: Handlers<In>): Line<Out, In> {
    const isCaller = this.party.role === 'master';
    const key = Buffer.from(hkdfSync('sha256', this.keys.computeSecret(peer.key, 'base64'), id, '', 16));
    const caller = { id: this.id, key: this.key };
    const deliver = (letter: Letter) =>
      this.mailbox.send(peer.id, isCaller && letter.number === 0 ? { ...letter, caller } : letter).catch((error) => {
        this.redis.noteRefusal(error);
        throw error;
      });
    const line = new Line<Out, In>(id, peer.id, key, isCaller, { ...handlers, deliver });
    this.lines.set(id, line);
    return line;
  }

  private receive(letter: Letter): void {
    if (this.hasBeenFrozen()) return;
    const { line: id, caller } = letter;
    const handlers =
      caller && !this.lines.has(id) && this.party.onCall?.(caller.id, () => this.lines.get(id) as Line<Out, In>);
    if (handlers) this.open(id, caller, handlers);
    this.lines.get(id)?.receive(letter);
  }

  private hear(beat: (Beat<Heard> & { isNew?: true }) | undefined): void {
    if (beat === undefined) return;
    for (const line of this.lines.values()) {
      if (line.peer !== beat.id) continue;
      if (beat.isGone) line.break('it has left');
      else line.hear(beat.lines[line.id]);
    }
    if (beat.isNew && this.party.role === 'worker') void this.beat();
    this.party.onBeat?.(beat);
  }

  private hasBeenFrozen(): boolean {
    const isLate = this.party.role === 'worker' && performance.now() - this.tickedAt > FROZEN_MS;
    if (isLate) for (const line of this.lines.values()) line.break('this worker stood still for too long');
    return isLate;
  }

  private tick(): void {
    this.hasBeenFrozen();
    this.tickedAt = performance.now();
    for (const line of this.lines.values()) {
      line.tick(PATIENCE[this.party.role]);
      if (!line.isForgotten) continue;
      this.lines.delete(line.id);
      if (![...this.lines.values()].some(({ peer }) => peer === line.peer)) this.mailbox.forget(line.peer);
    }
    this.party.onTick?.();
    void this.beat();
  }
}
