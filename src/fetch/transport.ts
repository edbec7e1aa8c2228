// What passes between an exchange and a connection: the part of undici's `dispatch` that HTTP/2 offers as well.

export interface Message {
  method: string;
  path: string;
  headers: Record<string, string>;
  body: string | Buffer | undefined;
}

export interface Controller {
  pause(): void;
  resume(): void;
  abort(reason: Error): void;
}

export type RawHeaders = Record<string, string | string[] | undefined>;

export interface Receiver {
  onRequestStart(controller: Controller): void;
  onResponseStart(controller: Controller, status: number, headers: RawHeaders, statusText?: string): void;
  onResponseData(controller: Controller, chunk: Buffer): void;
  onResponseEnd(): void;
  onResponseError(controller: Controller | undefined, error: Error): void;
}
