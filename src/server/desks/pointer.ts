import type { Job } from '../../crawl/job.js';
import type { PageType } from '../../extract/page-type.js';
import { typeNamed } from '../../extract/plan.js';
import type { Extraction } from '../../library/extraction.js';
import type { Node } from '../../page/node.js';
import type { Page } from '../../page/page.js';
import { isWebUrl, resolveUrl, withoutFragment } from '../../page/url.js';
import { UsageError } from '../../rule/errors.js';
import { elementsIn, linkAt } from '../../suggest/elements.js';
import { unusedName } from '../../suggest/field-names.js';
import { pickField, pickLink, pickNext, pickRows } from '../../suggest/pointing.js';
import type { Suggestion } from '../../suggest/suggest.js';
import type { FieldChoices } from '../api/actions.js';
import type { Outcome } from './edits.js';
import { type Marks, readMarked } from './marks.js';
import type { CachedPage } from './pages.js';
import type { RuleText } from './rule-text.js';
import { STAND_IN_URL } from './start.js';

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
    this.path = type.as === undefined ? [] : ['pages', type.as];
    this.isProfile = job.source.outline.isProfile;
  }

  static async on(cached: CachedPage, job: Job, text: RuleText, as: string | undefined): Promise<Pointer> {
    const reading = await readMarked(job, cached, as);
    return new Pointer(cached.page, job, text, typeNamed(job.plan, as), reading);
  }

  addField(place: number, { read, all, alone }: FieldChoices): Outcome {
    const node = this.elementAt(place);
    const names = this.text.keysOf(...this.path, 'fields');
    const isPlain = read === undefined && !all;
    const known = names.find((name) => this.matchesOf(name).includes(node));
    if (known !== undefined && isPlain) return { summary: `That is already the field ${known}`, field: known };
    const generalised = isPlain && !alone ? this.generalise(node, names) : undefined;
    if (generalised) return generalised;

    const rows = this.rows();
    const taken = [...names, ...this.neighbouringFields()];
    const draft = pickField(node, rows, { ...(read && { read }), all: all === true, taken });
    const name = (this.isProfile && isPlain && this.resultField(node, rows, names)) || draft.name;
    this.text.set([...this.path, 'fields', name], draft.field);
    return { summary: `Added the field ${name}`, field: name };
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

  /** A click on the like of a field makes rows, and moves the fields into them. */
  private generalise(node: Node, names: string[]): Outcome | undefined {
    // The cells of a detail page's table look like rows, but its record has room for one value each.
    if (this.type.rows !== undefined || this.isMerged()) return undefined;
    const firsts = names.flatMap((name) =>
      this.matchesOf(name)
        .slice(0, 1)
        .map((first) => ({ name, first })),
    );
    for (const { name: field, first: twin } of firsts.toReversed()) {
      const found = pickRows(twin, node);
      if (found === undefined) continue;
      this.text.set([...this.path, 'rows'], found.rows);
      for (const { name, first } of firsts) {
        const path = [...this.path, 'fields', name];
        const written = this.text.get(...path);
        const all = typeof written === 'object' && (written as { all?: boolean }).all === true;
        this.text.set(path, withWayOf(pickField(first, found.nodes, { read: 'html', all }).field, written));
      }
      return { summary: `Found ${found.nodes.length} rows`, field, isGeneralised: true };
    }
    return undefined;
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
