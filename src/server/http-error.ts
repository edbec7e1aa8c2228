import { UsageError } from '../rule/errors.js';

export type ErrorStatus = 400 | 401 | 403 | 404 | 409 | 413 | 422 | 429 | 502 | 503;

/** A refusal with a status of its own. Any other `UsageError` is a 400, and a `RuleError` a 422. */
export class HttpError extends UsageError {
  constructor(
    readonly status: ErrorStatus,
    message: string,
    /** More for the body of the reply. */
    readonly details: object = {},
  ) {
    super(message);
  }
}
