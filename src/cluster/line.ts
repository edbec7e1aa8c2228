import { createCipheriv, createDecipheriv } from 'node:crypto';
import { deserialize, serialize } from 'node:v8';

export interface Letter {
  line: string;
  /** From 0, in each direction. */
  number: number;
  sealed: Buffer;
  /** What proves it whole, in base64. */
  tag: string;
  /** On a line's first letter: the master's id and public key. */
  caller?: { id: string; key: string };
}

export interface LineEnds<In> {
  deliver(letter: Letter): Promise<unknown>;
  onMessage(message: In): void;
  /** Whatever was sent on it may or may not have been done. */
  onBroken(reason: string): void;
}

/** In a beat, in place of a count of letters. */
export const ENDED = -1;
/** The other end may get a line's first letter only after the line has ended, so that is told for a while. */
const ENDED_TICKS = 10;

const CIPHER = 'aes-128-gcm';
const TAG_BYTES = 16;

/**
 * Messages between one job and one worker, each given once and in order. Nothing is ever sent again: if Redis loses a
 * letter or the other end falls silent, the line is broken, and the master leases its requests anew.
 * Letters are encrypted, because requests hold cookies and secrets, and Redis may write them to a disk or a log.
 */
export class Line<Out = unknown, In = unknown> {
  sent = 0;
  private received = 0;
  private readonly early = new Map<number, Letter>();
  private pending: Out[] = [];
  private isSending = false;
  private isDue = false;
  private sentAt = 0;
  private linger: NodeJS.Timeout | undefined;
  private isEnded = false;
  /** How many letters the other end last said it had sent. */
  private claimed = 0;
  /** In ticks, so that a pause of this process is not held against the other. */
  private readonly idle = { silent: 0, stuck: 0, ended: 0 };

  constructor(
    readonly id: string,
    readonly peer: string,
    private readonly key: Buffer,
    private readonly isCaller: boolean,
    private readonly ends: LineEnds<In>,
  ) {}

  get isOpen(): boolean {
    return !this.isEnded;
  }

  get isForgotten(): boolean {
    return this.idle.ended > ENDED_TICKS;
  }

  /** What is sent while a letter is on its way goes together in the next. It may wait for more until `gapMs` after the last. */
  send(message: Out, gapMs = 0): void {
    this.pending.push(message);
    const waitMs = this.sentAt + gapMs - performance.now();
    if (waitMs <= 0) this.sendSoon();
    else this.linger ??= setTimeout(() => this.sendSoon(), waitMs);
  }

  receive(letter: Letter): void {
    if (letter.number >= this.received) this.early.set(letter.number, letter);
    for (
      let next = this.early.get(this.received);
      next !== undefined && this.isOpen;
      next = this.early.get(this.received)
    ) {
      this.early.delete(this.received++);
      const messages = this.unseal(next);
      this.idle.stuck = 0;
      if (messages === undefined) this.break('a job in Redis was damaged');
      for (const message of messages ?? []) if (this.isOpen) this.ends.onMessage(message);
    }
  }

  /** From the other end's beat. Undefined if it did not name this line. */
  hear(claimed: number | undefined): void {
    if (claimed === ENDED) this.break('it has ended the job');
    if (claimed === undefined || !this.isOpen) return;
    this.claimed = claimed;
    this.idle.silent = 0;
  }

  tick(patience: number): void {
    const { idle } = this;
    if (this.isEnded) idle.ended++;
    idle.stuck = this.received < this.claimed ? idle.stuck + 1 : 0;
    if (++idle.silent > patience) this.break('it has stopped answering');
    else if (idle.stuck > patience) this.break('Redis has lost a job');
  }

  break(reason: string): void {
    if (this.isEnded) return;
    this.end();
    this.ends.onBroken(reason);
  }

  end(): void {
    this.isEnded = true;
  }

  private sendSoon(): void {
    this.isDue = true;
    if (this.isSending) return;
    this.isSending = true;
    setImmediate(() => this.flush().catch((error: Error) => this.break(`Redis refused a job: ${error.message}`)));
  }

  private async flush(): Promise<void> {
    while (this.isDue && this.isOpen) {
      clearTimeout(this.linger);
      [this.isDue, this.linger, this.sentAt] = [false, undefined, performance.now()];
      const number = this.sent++;
      const cipher = createCipheriv(CIPHER, this.key, nonceOf(number, this.isCaller));
      const sealed = cipher.update(serialize(this.pending));
      cipher.final();
      this.pending = [];
      await this.ends.deliver({ line: this.id, number, sealed, tag: cipher.getAuthTag().toString('base64') });
    }
    this.isSending = false;
  }

  private unseal({ number, sealed, tag }: Letter): In[] | undefined {
    try {
      const decipher = createDecipheriv(CIPHER, this.key, nonceOf(number, !this.isCaller), {
        authTagLength: TAG_BYTES,
      });
      const plain = decipher.setAuthTag(Buffer.from(tag, 'base64')).update(sealed);
      decipher.final();
      return deserialize(plain);
    } catch {
      return undefined;
    }
  }
}

function nonceOf(number: number, isFromCaller: boolean): Buffer {
  const nonce = Buffer.alloc(12);
  nonce.writeUIntBE(number, 0, 6);
  nonce[11] = Number(isFromCaller);
  return nonce;
}
