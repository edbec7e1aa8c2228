import type { Json } from '../../page/json.js';

/** Why a page is fetched. */
export type Role = 'start' | 'list' | 'list-next' | 'content' | 'related' | 'content-next';

export interface PluginJob {
  readonly name: string;
  /** The same throughout a pass, resumes included. */
  readonly id: string;
}

export interface PluginRequest {
  url: string;
  method: string;
  /** By lower-case name, `cookie` and `referer` among them. */
  headers: Record<string, string>;
  body: string | Uint8Array | undefined;
  /** Encodes text in the body and the query, and overrides the charset that the response declares. */
  charset: string | undefined;
  readonly role: Role;
  readonly job: PluginJob;
}

export interface PluginResponse {
  readonly request: Readonly<PluginRequest>;
  /** What was asked for, before any redirect. */
  readonly url: string;
  readonly finalUrl: string;
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly charset: string;
  text: string;
  readonly role: Role;
  readonly job: PluginJob;
}

export interface PluginFile {
  url: string;
  /** From the rule's folder. */
  path: string;
  /** What the record says in place of the path. */
  replaceWith: string;
  cancel: boolean;
  /** The address about to be asked for. It differs from `url` after a redirect, when the hook runs again. */
  readonly finalUrl: string;
  readonly field: string;
  readonly pageUrl: string;
  readonly recordId: number;
}

export type PluginRecord = Record<string, Json>;
/** `start` and `end` say where in the text it stands. */
export type PluginLink = string | { url: string; as?: string; start?: number; end?: number };

export interface StepContext {
  url: string;
  /** The record so far. */
  fields: Readonly<PluginRecord>;
}

type MaybeAsync<T> = T | Promise<T>;
// biome-ignore lint/suspicious/noConfusingVoidType: a hook may simply not return
type Nothing = void | undefined;

/** A plugin module's default export. */
export interface Plugin {
  /** For messages; the file's name by default. */
  name?: string;
  beforeRequest?(request: PluginRequest): MaybeAsync<PluginRequest | Nothing>;
  afterResponse?(response: PluginResponse): MaybeAsync<PluginResponse | Nothing>;
  findLinks?(response: PluginResponse): MaybeAsync<PluginLink[] | Nothing>;
  processRecord?(record: PluginRecord, response: PluginResponse): MaybeAsync<PluginRecord | null | Nothing>;
  beforeDownload?(request: PluginRequest, file: PluginFile): MaybeAsync<PluginFile | Nothing>;
  /** Each is called for every value. A list gives several values. */
  // biome-ignore lint/suspicious/noExplicitAny: a step says for itself what it takes
  steps?: Record<string, (value: any, argument: any, context: StepContext) => MaybeAsync<Json | undefined>>;
}
