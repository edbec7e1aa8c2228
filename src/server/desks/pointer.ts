import type { Job } from '../../crawl/job.js';
import type { PageType } from '../../extract/page-type.js';
import { typeNamed } from '../../extract/plan.js';
import { oneOrMany } from '../../import/draft.js';
import type { Extraction } from '../../library/extraction.js';
import { endsOfStarts } from '../../library/extractor.js';
import type { Node } from '../../page/node.js';
import type { Page } from '../../page/page.js';
import { Kind } from '../../page/tree.js';
import { hostOf, isWebUrl, resolveUrl, withoutFragment } from '../../page/url.js';
import { UsageError } from '../../rule/errors.js';
import { elementsIn, isLink, lineage, linkAt } from '../../suggest/elements.js';
import { unusedName } from '../../suggest/field-names.js';
import { pickField, pickLink, pickNext, pickRows } from '../../suggest/pointing.js';
import type { Suggestion } from '../../suggest/suggest.js';
import type { FieldChoices } from '../api/actions.js';
import type { Outcome } from './edits.js';
import { type Marks, readMarked } from './marks.js';
import type { CachedPage } from './pages.js';
import type { RuleText } from './rule-text.js';
import { STAND_IN_URL } from './start.js';

type Like = { field: string; rows: string; nodes: Node[] };

const pathOf = ({ as }: PageType) => (as === undefined ? [] : ['pages', as]);

/** Changes one page type by what is clicked on one of its pages. */
export class Pointer {
  private readonly elements: Map<number, Node>;
  private readonly path: string[];
  private readonly isProfile: boolean;

  private constructor(
    private readonly page: Page,
    private readonly job: Job,
    private readonly text: RuleText,
    private readonly type: PageType,
    private readonly reading: Extraction & { marks: Marks[] },
  ) {
    this.elements = new Map(page.format === 'html' ? elementsIn(page.document).map((node) => [node.order, node]) : []);
    this.path = pathOf(type);
    this.isProfile = job.source.outline.isProfile;
  }

  static async on(cached: CachedPage, job: Job, text: RuleText, as: string | undefined): Promise<Pointer> {
    const reading = await readMarked(job, cached, as);
    return new Pointer(cached.page, job, text, typeNamed(job.plan, as), reading);
  }

  addField(place: number, { read, all, alone, each }: FieldChoices): Outcome {
    const node = this.wholeOf(this.elementAt(place));
    const names = this.text.keysOf(...this.path, 'fields');
    const isPlain = read === undefined && !all;
    const known = names.find((name) => this.matchesOf(name).includes(node));
    if (known !== undefined && isPlain) return { summary: `That is already the field ${known}`, field: known };
    const like = isPlain && !alone && this.type.rows === undefined ? this.likeOf(node, names) : undefined;
    // The cells of a detail page's table look like rows, but its record has room for one value each.
    if (like && each) this.followInstead();
    if (like && (each || !this.isMerged())) return this.generalise(like, names);

    const rows = this.rows();
    const taken = [...names, ...this.neighbouringFields()];
    const draft = pickField(node, rows, { ...(read && { read }), all: all === true, taken });
    const name = (this.isProfile && isPlain && this.resultField(node, rows, names)) || draft.name;
    this.text.set([...this.path, 'fields', name], draft.field);
    return { summary: `Added the field ${name}`, field: name, mayBeList: like !== undefined };
  }

  goThrough(place: number): Outcome {
    const node = this.elementAt(place);
    const href = linkAt(node)?.attribute('href');
    const url = href === undefined ? null : resolveUrl(href, this.page.baseUrl, this.page.charset);
    if (url === null || !isWebUrl(url)) throw new UsageError('that is not a link to a page');
    const known = this.reading.links.find(
      (link) => link.as !== undefined && link.kind !== 'next' && withoutFragment(link.url) === withoutFragment(url),
    );
    if (known) return { summary: `Opened a page of ${known.as}`, open: { url, as: known.as } };

    const rows = this.rows();
    const get = pickLink(node, rows);
    if (get === undefined) throw new UsageError('that link is outside the rows');
    const as = unusedName('detail', [this.job.plan.top.name, ...this.job.plan.types.keys()]);
    const key = rows || this.isMerged() ? 'merge' : 'follow';
    if (key === 'follow') this.admit(hostOf(url));
    const earlier = this.text.get(...this.path, key);
    this.text.set([...this.path, key], earlier === undefined ? { get, as } : [...[earlier].flat(), { get, as }]);
    this.text.set(['pages', as], {});
    const effect = key === 'merge' ? 'join this record' : 'make a record for each such link';
    return { summary: `The fields that you pick on ${as} ${effect}`, open: { url, as } };
  }

  setNext(place: number): Outcome {
    const next = pickNext(this.elementAt(place));
    if (next === undefined) throw new UsageError('that is not a link; click the one that leads to the next page');
    this.text.set([...this.path, 'next'], next);
    return { summary: 'Set the link to the next page' };
  }

  adopt(suggestion: Suggestion | undefined): Outcome {
    if (suggestion === undefined)
      throw new UsageError('found no list and no article here; click what you want instead');
    const { rows, next, notes } = suggestion;
    const taken = this.neighbouringFields();
    const named = Object.entries(this.isProfile ? asResults(suggestion.fields) : suggestion.fields);
    const fields = Object.fromEntries(named.map(([name, field]) => [unusedName(name, taken), field]));
    for (const [key, value] of Object.entries({ rows, fields, ...(next !== undefined && { next }) }))
      this.text.set([...this.path, key], value);
    return { summary: [`Suggested ${Object.keys(fields).join(', ')}.`, ...notes].join(' ') };
  }

  /** A search engine marks the query's words, and a click on one means the text around it. */
  private wholeOf(node: Node): Node {
    const { parent } = node;
    const isMarked =
      /^(?:em|strong|b|mark|font)$/.test(node.name) &&
      parent?.children.some((child) => child.kind === Kind.Text && child.data.trim() !== '');
    return parent && isMarked && (this.isProfile || lineage(node).some(isLink)) ? this.wholeOf(parent) : node;
  }

  /** The field that is the same thing in another row, and those rows. */
  private likeOf(node: Node, names: string[]): Like | undefined {
    for (const field of names.toReversed()) {
      const [twin] = this.matchesOf(field);
      const found = twin && pickRows(twin, node);
      if (found) return { field, ...found };
    }
    return undefined;
  }

  /** Makes the rows, and moves the fields into them. */
  private generalise({ field, rows, nodes }: Like, names: string[]): Outcome {
    this.text.set([...this.path, 'rows'], rows);
    for (const name of names) {
      const [[first], path] = [this.matchesOf(name), [...this.path, 'fields', name]];
      const written = this.text.get(...path);
      const all = typeof written === 'object' && (written as { all?: boolean }).all === true;
      if (first) this.text.set(path, withWayOf(pickField(first, nodes, { read: 'html', all }).field, written));
    }
    return { summary: `Found ${nodes.length} rows`, field, isGeneralised: !this.isMerged() };
  }

  /** The pages that merged this type now lead to it, and their fields go along into each of its records. */
  private followInstead(): void {
    for (const owner of this.owners()) {
      const path = pathOf(owner);
      const linksAt = (key: string) => [this.text.get(...path, key) ?? []].flat() as { as?: string }[];
      const [merges, carry] = [linksAt('merge'), owner.own.map(({ name }) => name)];
      const moved = merges
        .filter(({ as }) => as === this.type.as)
        .map((link) => ({ ...link, ...(carry.length > 0 && { carry }) }));
      if (moved.length === 0) continue;
      this.text.set([...path, 'merge'], oneOrMany(merges.filter(({ as }) => as !== this.type.as)));
      this.text.set([...path, 'follow'], oneOrMany([...linksAt('follow'), ...moved]));
      if (moved.length === merges.length) this.text.set([...path, 'table'], false);
    }
  }

  /** A followed link must be in scope, and a host that is named gets the rule's secrets. */
  private admit(host: string): void {
    const { plan, scope } = this.job;
    for (const start of endsOfStarts(this.job)) scope.addStart(start);
    if (scope.covers(host) || scope.admits(host) || host === hostOf(this.page.url)) return;
    const {
      http,
      secrets,
      scope: { hosts = [] },
    } = plan.rule;
    if (secrets.names.length > 0 || http.headers || http.cookies)
      throw new UsageError(
        `${host} is another host. Add it to scope.hosts if it may have this rule's headers and cookies`,
      );
    this.text.set(['scope', 'hosts'], [...new Set([...hosts, hostOf(this.page.url), host])]);
  }

  /** A profile's fields have fixed names, and the first link gives two of them. */
  private resultField(node: Node, rows: Node[] | undefined, names: string[]): string | undefined {
    const link = linkAt(node);
    if (names.includes('title') || link === undefined) return names.includes('snippet') ? undefined : 'snippet';
    const path = [...this.path, 'fields', 'url'];
    if ((this.text.get(...path) ?? STAND_IN_URL) === STAND_IN_URL)
      this.text.set(path, pickField(link, rows, { read: 'link' }).field);
    return 'title';
  }

  private rows(): Node[] | undefined {
    if (this.type.rows === undefined) return undefined;
    const rows = this.matchesOf('rows');
    if (rows.length === 0) throw new UsageError('"rows" matches no element of this page; mend or remove it first');
    return rows;
  }

  private matchesOf(field: string): Node[] {
    const marks = this.reading.marks.find((one) => one.type === this.type.name && one.field === field);
    return marks?.taken.flatMap((place) => this.elements.get(place) ?? []) ?? [];
  }

  private elementAt(place: number): Node {
    const node = this.elements.get(place);
    if (node === undefined) throw new UsageError(`the page has no element ${place}`);
    return node;
  }

  private owners(): PageType[] {
    const { top, types } = this.job.plan;
    return [top, ...types.values()].filter(({ merged }) => merged.includes(this.type));
  }

  private isMerged(): boolean {
    return this.owners().length > 0;
  }

  /** The fields that other pages give to the same record. One of the same name would take their place. */
  private neighbouringFields(): string[] {
    const family = [this.type, ...this.owners()].flatMap((type) => [type, ...type.merged]);
    return family.flatMap((type) => (type === this.type ? [] : type.own.map(({ name }) => name)));
  }
}

function asResults({ link, summary, ...others }: Record<string, unknown>): Record<string, unknown> {
  return { url: link ?? STAND_IN_URL, ...others, ...(summary !== undefined && { snippet: summary }) };
}

/** The field as it was written, but with the way to its element from `fresh`, whose last step only reads that. */
function withWayOf(fresh: unknown, written: unknown): unknown {
  const chainOf = (field: unknown) => [(field as { get?: unknown }).get ?? field].flat();
  const isSelector = (step: unknown) =>
    typeof step === 'object' && /^(?:css|xpath)$/.test(Object.keys(step ?? {})[0] ?? '');
  const later = chainOf(written).slice(1);
  const kept = later.slice(later.findLastIndex(isSelector) + 1);
  const chain = [...chainOf(fresh).slice(0, -1), ...kept];
  const get = chain.length === 1 && typeof chain[0] === 'string' ? chain[0] : chain;
  return typeof written === 'object' && !Array.isArray(written) ? { ...written, get } : get;
}
