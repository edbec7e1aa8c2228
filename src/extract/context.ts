import type { Json } from '../page/json.js';
import type { Page } from '../page/page.js';
import { LinkResolver } from './link-resolver.js';
import type { Tracer } from './trace.js';
import type { Value } from './values.js';

export type Fields = Record<string, Json>;

/** Something on a page that did not become the data that the rule asked for. */
export interface Flaw {
  cause: 'required field missing' | 'key missing' | 'unreadable value';
  type: string;
  field: string;
  step: string;
  message: string;
}

/** Where a page stands in a list that `next` leads through. */
export interface ListPosition {
  page: number;
  /** Rows on the pages before it. */
  offset: number;
  /** Pages that the crawl has read of this list before it. The list may have been entered in the middle. */
  pagesBefore: number;
}

const FLAW_EXCERPT = 80;

/** What steps know of the extraction under way. */
export class Context {
  readonly flaws: Flaw[] = [];
  /** The values of `${page}` and `${offset}`. */
  position: ListPosition;
  /** The fields of the current record, as far as they are known. */
  fields: Fields = {};
  /** The current place in the rule. After a time-out, it names the culprit. */
  type = '';
  field = '';
  step = '';
  /** Why the page could not be read as JSON, if a step tried. */
  jsonError: Error | undefined;
  /** Results that are the same for every row, by the chain that gave them. */
  readonly shared = new Map<object, { values: Value[]; step: string }>();
  private resolver: LinkResolver | undefined;

  constructor(
    readonly page: Page,
    position: ListPosition = { page: 1, offset: 0, pagesBefore: 0 },
    public tracer?: Tracer | undefined,
  ) {
    this.position = position;
  }

  get links(): LinkResolver {
    this.resolver ??= new LinkResolver(this.page);
    return this.resolver;
  }

  untraced<T>(work: () => T): T {
    const { tracer } = this;
    this.tracer = undefined;
    const result = work();
    this.tracer = tracer;
    return result;
  }

  flaw(cause: Flaw['cause'], message: string): Flaw {
    return { cause, type: this.type, field: this.field, step: this.step, message };
  }

  /** Reports a value that a step could not read, and gives the null that takes its place. */
  unreadable(text: string, reason: string): null {
    const excerpt = text.length > FLAW_EXCERPT ? `${text.slice(0, FLAW_EXCERPT)}…` : text;
    this.flaws.push(this.flaw('unreadable value', `${JSON.stringify(excerpt)} ${reason}`));
    return null;
  }
}
