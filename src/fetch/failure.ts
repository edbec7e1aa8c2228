/** Why a page gave nothing. `cause` is short and shared by failures of one kind; `message` has the particulars. */
export interface Failure {
  cause: string;
  message: string;
  /** Whether the same request may well succeed later. */
  isPassing: boolean;
  status?: number;
}

/** Carries a failure through code that knows only errors, such as undici's and Node's streams. */
export class FailureError extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

const PASSING_CAUSES: Record<string, string> = {
  ECONNREFUSED: 'connection refused',
  ECONNRESET: 'connection closed',
  EPIPE: 'connection closed',
  UND_ERR_SOCKET: 'connection closed',
  UND_ERR_RES_CONTENT_LENGTH_MISMATCH: 'connection closed',
  ERR_HTTP2_SESSION_ERROR: 'connection closed',
  ERR_HTTP2_STREAM_CANCEL: 'connection closed',
  ERR_HTTP2_STREAM_ERROR: 'connection closed',
  EHOSTUNREACH: 'host unreachable',
  ENETUNREACH: 'host unreachable',
  EAI_AGAIN: 'name lookup failed',
  ETIMEDOUT: 'timed out',
  UND_ERR_CONNECT_TIMEOUT: 'timed out',
};

export function networkFailure(error: Error): Failure {
  if (error instanceof FailureError) return error.failure;
  // With several addresses to try, Node reports them all in one error that has no message of its own.
  const { code = '', message } = (error instanceof AggregateError ? error.errors[0] : error) as NodeJS.ErrnoException;
  const failure = (cause: string, isPassing: boolean) => ({ cause, message: message.trim(), isPassing });
  if (code === 'ENOTFOUND') return failure('host not found', false);
  if (/CERT|SSL|TLS|UNABLE_TO/.test(code)) return failure('TLS failed', false);
  if (code === 'UND_ERR_INVALID_ARG' || code === 'UND_ERR_NOT_SUPPORTED') return badRequest(message);
  if (isEarlyEnd(error)) return connectionClosed('the connection closed before the last chunk');
  if (code === 'UND_ERR_HEADERS_OVERFLOW') return badResponse(message);
  return failure(PASSING_CAUSES[code] ?? 'network error', true);
}

/** undici's parse errors have no code, so this one is known by its words. */
export function isEarlyEnd({ message }: Error): boolean {
  return message.endsWith('(Invalid EOF state)');
}

export function statusFailure(status: number, statusText: string): Failure {
  const isPassing = [408, 425, 429].includes(status) || (status >= 500 && status !== 501);
  return { cause: `HTTP ${status}`, message: statusText, isPassing, status };
}

export function tooLarge(maxBytes: number): Failure {
  const size = maxBytes >= 1 << 20 ? `${+(maxBytes / 2 ** 20).toFixed(1)}MB` : `${maxBytes.toLocaleString('en')} bytes`;
  return { cause: 'too large', message: `the body is larger than ${size} (http.maxBytes)`, isPassing: false };
}

export function badRequest(reason: string): Failure {
  return { cause: 'bad request', message: reason, isPassing: false };
}

export function badResponse(reason: string): Failure {
  return { cause: 'bad response', message: reason, isPassing: false };
}

export function connectionClosed(message: string): Failure {
  return { cause: 'connection closed', message, isPassing: true };
}

/** `disk unusable` is no fault of the one file, and would meet every other as well. */
export function cannotWrite({ code = '', message }: NodeJS.ErrnoException): Failure {
  return {
    cause: /^E(?:NOSPC|DQUOT|ROFS|ACCES|IO|FBIG)$/.test(code) ? 'disk unusable' : 'cannot write',
    message,
    isPassing: false,
  };
}
