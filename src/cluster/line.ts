import { createCipheriv, createDecipheriv } from 'node:crypto';
import { deserialize, serialize } from 'node:v8';

/** The data of a BullMQ job. */
export interface Letter {
  line: string;
  /** From 0, in each direction. */
  number: number;
  sealed: string;
  /** On a line's first letter: the master's id and public key. */
  caller?: { id: string; key: string };
}

export interface LineEnds<In> {
  deliver(letter: Letter): Promise<unknown>;
  onMessage(message: In): void;
  /** Whatever was sent on it may or may not have been done. */
  onBroken(reason: string): void;
}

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
  private readonly early = new Map<number, string>();
  private pending: Out[] = [];
  private isSending = false;
  private isEnded = false;
  /** How many letters the other end last said it had sent; undefined until it has spoken of this line. */
  private claimed: number | undefined;
  /** In ticks, so that a pause of this process is not held against the other. */
  private readonly idle = { silent: 0, stuck: 0 };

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

  /** What is sent while a letter is on its way goes together in the next. */
  send(message: Out): void {
    this.pending.push(message);
    if (this.isSending) return;
    this.isSending = true;
    setImmediate(() => this.flush().catch((error: Error) => this.break(`Redis refused a job: ${error.message}`)));
  }

  receive({ number, sealed }: Letter): void {
    if (number >= this.received) this.early.set(number, sealed);
    for (
      let next = this.early.get(this.received);
      next !== undefined && this.isOpen;
      next = this.early.get(this.received)
    ) {
      this.early.delete(this.received);
      const messages = this.unseal(this.received++, next);
      this.idle.stuck = 0;
      if (messages === undefined) this.break('a job in Redis was damaged');
      for (const message of messages ?? []) if (this.isOpen) this.ends.onMessage(message);
    }
  }

  /** From the other end's beat. Undefined if it did not name this line. */
  hear(claimed: number | undefined): void {
    if (claimed === undefined && this.claimed !== undefined) this.break('it has ended the job');
    if (claimed === undefined) return;
    this.claimed = claimed;
    this.idle.silent = 0;
  }

  tick(patience: number): void {
    const { idle } = this;
    idle.stuck = this.received < (this.claimed ?? 0) ? idle.stuck + 1 : 0;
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

  private async flush(): Promise<void> {
    while (this.pending.length > 0 && this.isOpen) {
      const number = this.sent++;
      const cipher = createCipheriv(CIPHER, this.key, nonceOf(number, this.isCaller));
      const sealed = Buffer.concat([cipher.update(serialize(this.pending)), cipher.final(), cipher.getAuthTag()]);
      this.pending = [];
      await this.ends.deliver({ line: this.id, number, sealed: sealed.toString('base64') });
    }
    this.isSending = false;
  }

  private unseal(number: number, sealed: string): In[] | undefined {
    try {
      const bytes = Buffer.from(sealed, 'base64');
      const decipher = createDecipheriv(CIPHER, this.key, nonceOf(number, !this.isCaller), {
        authTagLength: TAG_BYTES,
      });
      const plain = decipher.setAuthTag(bytes.subarray(-TAG_BYTES)).update(bytes.subarray(0, -TAG_BYTES));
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
