import type { Socket } from 'node:net';
import { badResponse, FailureError, isEarlyEnd } from './failure.js';

export const MAX_HEAD_BYTES = 256 << 10;

const LINE_FEED = 10;
/** Browsers look for the status line within the first few bytes. */
const STATUS_LINE = /^.{0,4}?HTTP\/(\d(?:\.\d)?)[ \t]+(\d{3})(?!\d)[ \t]*(.*)$/is;
const STATUS_LINE_BEGUN = /^(?:.{0,4}HTTP|.{0,7}$)/is;
const FIELD_NAME = /^([\w!#$%&'*+.^`|~-]+)[ \t]*:/;
const CHUNK_SIZE = /^([\da-f]+)[ \t]*(?:;|$)/i;
const CONTROL_BYTES = /[^\t -~\x80-\xff]/g;

/** The parser's complaint, if that is what the error is. */
export function parserComplaint(error: Error & { code?: string }, hasHead: boolean): string | undefined {
  if (error.name === 'HTTPParserError') return isEarlyEnd(error) ? undefined : error.message;
  // Once undici has seen a Content-Length, it blames that for any fault in the head.
  if (error.code === 'UND_ERR_RES_CONTENT_LENGTH_MISMATCH' && !hasHead) return 'the Content-Length is not valid';
  // An unsolicited 100 or 101.
  return error.code === 'UND_ERR_SOCKET' && /^bad (?:response|upgrade)$/.test(error.message)
    ? error.message
    : undefined;
}

/** Makes a socket yield well-formed HTTP/1.1 where the server sends what only a browser would read. */
export function tidyResponses(socket: Socket): void {
  const read = socket.read.bind(socket);
  const write = socket.write.bind(socket) as (...args: unknown[]) => boolean;
  const unshift = socket.unshift.bind(socket);
  let tidier = new ResponseTidier();
  /** So many bytes at the front of the socket's buffer have been through the tidier. */
  let tidyBytes = 0;

  // Requests are written in one go and never pipelined, so a response begins after each.
  socket.write = (...args: unknown[]) => {
    tidier = new ResponseTidier();
    return write(...args);
  };
  // undici also puts bytes back, when it is paused.
  socket.unshift = (chunk: Buffer) => {
    tidyBytes += chunk.length;
    unshift(chunk);
  };
  socket.read = (size) => {
    for (let chunk: Buffer | null = read(size); chunk !== null; chunk = read(size)) {
      const done = Math.min(tidyBytes, chunk.length);
      tidyBytes -= done;
      if (done === chunk.length) return chunk;
      try {
        socket.unshift(Buffer.concat([chunk.subarray(0, done), ...tidier.push(chunk.subarray(done))]));
      } catch (error) {
        socket.destroy(error as Error);
        break;
      }
    }
    return null;
  };
}

/** Rewrites the lines of one response: its head, and the framing of a chunked body. */
class ResponseTidier {
  private expects: 'status' | 'field' | 'chunk size' | 'chunk end' | 'trailer' = 'status';
  /** So many bytes pass as they are before the next line. */
  private rawBytes = 0;
  /** The bytes read as lines since anything was last passed on. */
  private heldBytes = 0;
  private line = '';
  private statusLine = '';
  private fields: string[] = [];

  *push(chunk: Buffer): Generator<Buffer> {
    for (let rest = chunk, used = 0; rest.length > 0; rest = rest.subarray(used)) {
      if (this.rawBytes > 0) {
        used = Math.min(this.rawBytes, rest.length);
        this.rawBytes -= used;
        yield rest.subarray(0, used);
        continue;
      }
      used = rest.indexOf(LINE_FEED) + 1 || rest.length;
      this.heldBytes += used;
      if (this.heldBytes > MAX_HEAD_BYTES) throw new FailureError(badResponse('the headers are too long'));
      this.line += rest.toString('latin1', 0, used);
      const isHopeless = this.expects === 'status' && !STATUS_LINE_BEGUN.test(this.line);
      if (rest[used - 1] !== LINE_FEED && !isHopeless) continue;

      const tidy = this.tidyLine(this.line.replace(/\r{0,2}\n$/, ''));
      this.line = '';
      if (tidy === '') continue;
      this.heldBytes = 0;
      yield Buffer.from(tidy, 'latin1');
    }
  }

  /** What to pass on, now that this line is in. */
  private tidyLine(line: string): string {
    switch (this.expects) {
      case 'status': {
        const [, version, status, text = ''] = STATUS_LINE.exec(line) ?? [];
        if (!status) return line === '' ? '' : this.passRest(line);
        this.statusLine = `HTTP/${Number(version) > 1 ? '1.1' : '1.0'} ${status} ${text.replace(CONTROL_BYTES, ' ')}`;
        this.fields = [];
        this.expects = 'field';
        return '';
      }
      case 'field':
        if (line === '') return this.endHead();
        this.fields.push(/^[ \t]/.test(line) ? (this.fields.pop() ?? '') + line.replace(/^[ \t]+/, ' ') : line);
        return '';
      case 'chunk size': {
        const size = CHUNK_SIZE.exec(line)?.[1];
        if (size === undefined) return this.passRest(line);
        this.rawBytes = Number.parseInt(size, 16);
        this.expects = this.rawBytes > 0 ? 'chunk end' : 'trailer';
        return `${size}\r\n`;
      }
      case 'chunk end':
        this.expects = 'chunk size';
        return `${line}\r\n`;
      case 'trailer':
        return line === '' ? this.passRest(line) : '';
    }
  }

  private endHead(): string {
    if (/^\S+ 1(?!01)/.test(this.statusLine)) {
      this.expects = 'status';
      return '';
    }
    const lines = [this.statusLine];
    const lengths = new Set<number>();
    let isChunked = false;
    for (const field of this.fields) {
      const name = FIELD_NAME.exec(field)?.[1]?.toLowerCase();
      const value = field.slice(field.indexOf(':') + 1).replace(CONTROL_BYTES, ' ');
      if (name === 'transfer-encoding') isChunked ||= /\bchunked\b/i.test(value);
      else if (name === 'content-length') {
        for (const length of value.split(',')) if (/^\s*\d+\s*$/.test(length)) lengths.add(Number(length));
      } else if (name) lines.push(`${name}:${value}`);
    }
    if (isChunked) {
      this.expects = 'chunk size';
      return `${lines.join('\r\n')}\r\ntransfer-encoding: chunked\r\n\r\n`;
    }
    // Browsers refuse this too: there is no telling where the body ends.
    if (lengths.size > 1) throw new FailureError(badResponse('the Content-Length headers differ'));
    for (const length of lengths) lines.push(`content-length: ${length}`);
    return this.passRest(`${lines.join('\r\n')}\r\n`);
  }

  /** Leaves all that follows to the parser: a plain body, or a fault for it to name. */
  private passRest(line: string): string {
    this.rawBytes = Number.POSITIVE_INFINITY;
    return `${line}\r\n`;
  }
}
