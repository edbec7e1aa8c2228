import { type Json, LongNumber } from '../page/json.js';
import { encodeForm, encodeUrlComponent } from '../page/url.js';
import type { LinkSpec } from '../rule/schema.js';
import { isMap } from '../rule/shapes.js';
import { Template } from '../rule/template.js';
import type { Fields } from './context.js';
import type { Lookup } from './placeholders.js';
import type { Site } from './site.js';
import { textOrNull, toJson, toText } from './values.js';

/** A request that a rule or a page asks for. Plain data. */
export interface Link {
  url: string;
  as?: string;
  /** Absent for GET. */
  method?: string;
  body?: string;
  /** By lower-case name. */
  headers?: Record<string, string>;
  /** Fields for the records that it leads to. */
  carry?: Fields;
  /** For a part of a record: the record's fields that the part's templates name. */
  lent?: Fields;
  /** On a further page of a record: the number that the pager gives it. */
  pageNumber?: number;
  /** The charset for a secret in its query or form, unless that is UTF-8. */
  charset?: string;
}

/** What a `<form>` would send by itself. */
export interface Submission {
  method: string;
  entries: [string, string][];
  charset: string;
}

/** Fills a URL template. Null if a placeholder has no value. */
export function renderUrl(template: Template, lookup: Lookup, charset: string): string | null {
  return template.render((name, before) => {
    const text = textOrNull(lookup(name));
    // At the very start a placeholder is the address itself, or its beginning.
    if (text === null || before === '') return text;
    if (/[?#]/.test(before)) return encodeUrlComponent(text, charset);
    const encoded = encodeUrlComponent(text);
    if (/^\w+:\/\/[^/]*$/.test(before)) return encoded.replace(/%3A(?=\d+$)/, ':');
    // No escape keeps `..` from climbing out of the path.
    return /^\.\.?$/.test(text) && before.endsWith('/') ? null : encoded;
  });
}

/** The `method`, `form`, `json`, `body` and `headers` of a link or a start, with their placeholders. */
export class RequestTemplate {
  /** Whether a request is more than its address. */
  readonly hasBody: boolean;
  private readonly form: [string, Template[]][] | undefined;
  private readonly json: ((lookup: Lookup) => string) | undefined;
  private readonly body: Template | undefined;
  private readonly headers: [string, Template][];
  private readonly hasPlaceholders: boolean;

  constructor(
    private readonly spec: Pick<LinkSpec, 'url' | 'as' | 'method' | 'form' | 'json' | 'body' | 'headers'>,
    site: Site,
    known: string[],
  ) {
    const compile = (text: string, at: Site) => at.attempt(() => new Template(text, known)) ?? new Template('');
    const { form, json, body, headers = {} } = spec;
    if (form !== undefined && json !== undefined) site.at('json').refuse('a request has either form or json', true);
    if (json !== undefined && /^(?:GET|HEAD)$/i.test(spec.method ?? ''))
      site.at('method').refuse('a JSON body needs POST, PUT or the like');
    if (body !== undefined && (form !== undefined || json !== undefined))
      site.at('body').refuse('a request with body has neither form nor json', true);
    if (body !== undefined && /^(?:GET|HEAD)$/i.test(spec.method ?? ''))
      site.at('method').refuse('a body needs POST, PUT or the like');
    this.body = body === undefined ? undefined : compile(body, site.at('body'));
    this.hasPlaceholders = JSON.stringify([spec.url, form, body]).includes('${');
    this.hasBody = form !== undefined || json !== undefined || body !== undefined;
    this.form =
      form &&
      Object.entries(form).map(([name, texts]) => [name, texts.map((text) => compile(text, site.at('form', name)))]);
    this.json = json === undefined ? undefined : compileJson(json, site.at('json'), compile);
    this.headers = Object.entries(headers).map(([name, text]) => [
      name.toLowerCase(),
      compile(text, site.at('headers', name)),
    ]);
  }

  build(url: string, lookup: Lookup, pageCharset: string, submission?: Submission): Link {
    const link: Link = { url };
    if (this.spec.as !== undefined) link.as = this.spec.as;
    const method = this.spec.method?.toUpperCase() ?? submission?.method ?? (this.hasBody ? 'POST' : 'GET');
    if (method !== 'GET') link.method = method;
    const fill = (template: Template) => template.render((name) => toText(lookup(name))) as string;

    if (this.json) {
      link.method ??= 'POST';
      link.body = this.json(lookup);
      link.headers = { 'content-type': 'application/json' };
    } else if (this.body) {
      link.method ??= 'POST';
      link.body = this.body.render((name, before) => escapeInBody(toText(lookup(name)), before, pageCharset)) as string;
      link.headers = { 'content-type': 'application/x-www-form-urlencoded' };
    } else if (this.form || submission) {
      const own = (this.form ?? []).flatMap(([name, templates]) =>
        templates.map((one): [string, string] => [name, fill(one)]),
      );
      const encoded = encodeForm(overlay(submission?.entries ?? [], own), submission?.charset ?? pageCharset);
      if (method !== 'GET') {
        link.body = encoded;
        link.headers = { 'content-type': 'application/x-www-form-urlencoded' };
      } else {
        // A browser replaces the query of a form's action; a rule's own URL keeps it.
        const base = submission ? url.replace(/\?.*/, '') : url;
        link.url = `${base}${base.includes('?') ? '&' : '?'}${encoded}`;
      }
    }
    const charset = submission?.charset ?? pageCharset;
    if (this.hasPlaceholders && charset !== 'utf-8') link.charset = charset;
    for (const [name, template] of this.headers) link.headers = { ...link.headers, [name]: fill(template) };
    return link;
  }
}

/** How a body begins tells whether it is JSON, XML or a form. */
function escapeInBody(text: string, before: string, charset: string): string {
  if (/^\s*["[{]/.test(before)) return JSON.stringify(text).slice(1, -1);
  if (/^\s*</.test(before)) return text.replace(/[<>&"']/g, (char) => `&#${char.charCodeAt(0)};`);
  return encodeForm([['', text]], charset).slice(1);
}

/** The rule's fields take the places of the form's fields of the same name. */
function overlay(base: [string, string][], own: [string, string][]): [string, string][] {
  const waiting = new Set(own.map(([name]) => name));
  const overridden = new Set(waiting);
  const take = (name: string) => (waiting.delete(name) ? own.filter(([ownName]) => ownName === name) : []);
  return [
    ...base.flatMap((entry) => (overridden.has(entry[0]) ? take(entry[0]) : [entry])),
    ...[...waiting].flatMap(take),
  ];
}

/** Writes JSON text directly, so that a long number goes out as the number it came in as. */
function compileJson(
  value: Json,
  site: Site,
  compile: (text: string, at: Site) => Template,
): (lookup: Lookup) => string {
  if (Array.isArray(value)) {
    const items = value.map((item, index) => compileJson(item, site.at(index), compile));
    return (lookup) => `[${items.map((item) => item(lookup)).join(',')}]`;
  }
  if (isMap(value)) {
    const members = Object.entries(value).map(
      ([key, item]) => [JSON.stringify(key), compileJson(item, site.at(key), compile)] as const,
    );
    return (lookup) => `{${members.map(([key, member]) => `${key}:${member(lookup)}`).join(',')}}`;
  }
  if (typeof value !== 'string') return () => JSON.stringify(value);
  const template = compile(value, site);
  const { loneName } = template;
  if (loneName === undefined) return (lookup) => JSON.stringify(template.render((name) => toText(lookup(name))));
  return (lookup) => {
    const inserted = lookup(loneName);
    return inserted instanceof LongNumber ? inserted.digits : JSON.stringify(inserted === '' ? '' : toJson(inserted));
  };
}
