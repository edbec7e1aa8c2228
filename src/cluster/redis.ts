import { isIP } from 'node:net';
import { Redis, type RedisOptions } from 'ioredis';
import { withoutBrackets } from '../fetch/address-guard.js';
import { StoppedError, UsageError } from '../rule/errors.js';

const RECONNECT_MS = 500;
/** Waiting would not mend these. */
const LASTING = /WRONGPASS|NOAUTH|NOPERM|DB index|password|certificate|altnames|SSL routines/i;

/** A Redis server: a connection for commands and one for notices, which both come back by themselves. */
export class RedisServer {
  /** Its URL without the password. */
  readonly name: string;
  readonly options: RedisOptions;
  readonly commands: Redis;
  private readonly subscriber: Redis;
  private trouble: Error | undefined;
  private isClosed = false;
  private readonly refusals = new Set<string>();

  /** `onNotice` is told when the server is lost, and when it is back. */
  constructor(
    url: string,
    private readonly onNotice: (message: string) => void,
  ) {
    ({ name: this.name, options: this.options } = parseRedisUrl(url));
    const connect = (more?: object) => new Redis({ ...this.options, lazyConnect: true, ...more });
    this.commands = connect();
    // This one tells of trouble for all. Without a listener, ioredis would print each error of those that BullMQ makes.
    this.commands.duplicate = ((more?: object) => connect(more).on('error', () => {})) as Redis['duplicate'];
    this.subscriber = this.commands.duplicate();
  }

  /** Unless `isPatient`, it rejects if the server cannot be reached now. A wrong password or certificate always does. */
  async open(isPatient: boolean): Promise<this> {
    const failure = await new Promise<Error | undefined>((resolve) => {
      this.commands
        .once('ready', resolve)
        .once('error', resolve)
        .connect()
        .catch(() => {});
    });
    if (failure && (!isPatient || LASTING.test(failure.message))) {
      this.close();
      const Refusal = LASTING.test(failure.message) ? UsageError : StoppedError;
      throw new Refusal(`cannot use ${this.name}: ${causeOf(failure)}`);
    }
    const noteTrouble = (error: Error) => {
      if (this.trouble === undefined && !this.isClosed) this.onNotice(`Waiting for ${this.name}: ${causeOf(error)}.`);
      this.trouble = error;
    };
    if (failure) noteTrouble(failure);
    this.commands.on('error', noteTrouble).on('ready', () => {
      if (this.trouble) this.onNotice(`${this.name} answers again.`);
      this.trouble = undefined;
    });
    return this;
  }

  get isUp(): boolean {
    return this.commands.status === 'ready';
  }

  /** Channels know nothing of databases, so ours carry the number. */
  channel(topic: 'workers' | 'masters' | 'rules'): string {
    return `windrow:${this.options.db}:${topic}`;
  }

  /** A notice that cannot be sent now is not sent later. */
  async publish(channel: string, message: string): Promise<void> {
    if (this.isUp) await this.commands.publish(channel, message).catch(this.noteRefusal);
  }

  /** `onListening` is called after every reconnection too, since notices may have been missed. */
  listen(channels: string[], onMessage: (message: string, channel: string) => void, onListening = () => {}): void {
    const { subscriber } = this;
    subscriber.on('message', (channel, message) => onMessage(message, channel));
    subscriber.on('ready', () => subscriber.subscribe(...channels).then(onListening, this.noteRefusal));
    subscriber.connect().catch(() => {});
  }

  /** For a command that the server would not carry out, as for want of rights or memory. */
  readonly noteRefusal = ({ name, message }: Error): void => {
    const cause = message.replace(/ script:.*/s, '');
    if (name === 'ReplyError' && !this.refusals.has(cause)) this.onNotice(`${this.name} refuses a command: ${cause}`);
    this.refusals.add(cause);
  };

  close(): void {
    this.isClosed = true;
    for (const connection of [this.commands, this.subscriber]) connection.on('error', () => {}).disconnect();
  }
}

function causeOf({ message, code }: NodeJS.ErrnoException): string {
  if (/NOAUTH/.test(message)) return 'it needs a password: write redis://:PASSWORD@host, or set WINDROW_REDIS_PASSWORD';
  if (/WRONGPASS/.test(message)) return 'the password or user name is wrong';
  return /certificate/.test(message)
    ? `${message}; NODE_EXTRA_CA_CERTS names an authority to trust`
    : message || String(code);
}

function parseRedisUrl(written: string): { name: string; options: RedisOptions } {
  const url = URL.parse(written);
  const decoded = (part = '') =>
    /%(?![\da-f]{2})/i.test(part)
      ? undefined
      : new URLSearchParams(`a=${part.replace(/[+&]/g, encodeURIComponent)}`).get('a');
  const [username, password] = [decoded(url?.username), decoded(url?.password)];
  const isPlain =
    url?.hostname && /^rediss?:$/.test(url.protocol) && /^\/?\d*$/.test(url.pathname + url.search + url.hash);
  // What was written may hold a password.
  if (!url || !isPlain || username === undefined || password === undefined)
    throw new UsageError(
      'a Redis URL is written as redis://user:password@host:port/database, or rediss:// for TLS; in a password, write / ? # % as %2F %3F %23 %25',
    );
  const host = withoutBrackets(url.hostname);
  const secret = password || process.env.WINDROW_REDIS_PASSWORD;
  const options: RedisOptions = {
    ...{ host, port: Number(url.port || 6379), db: Number(url.pathname.slice(1)) },
    ...(username && { username }),
    ...(secret && { password: secret }),
    ...(url.protocol === 'rediss:' && { tls: isIP(host) ? {} : { servername: host } }),
    maxRetriesPerRequest: null,
    retryStrategy: () => RECONNECT_MS,
    keepAlive: 5_000,
  };
  return { name: `${url.protocol}//${url.host}${url.pathname}`, options };
}
