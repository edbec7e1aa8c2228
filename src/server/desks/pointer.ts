import type { Job } from '../../crawl/job.js';
import type { PageType } from '../../extract/page-type.js';
import { typeNamed } from '../../extract/plan.js';
import type { Extraction } from '../../library/extraction.js';
import type { Node } from '../../page/node.js';
import type { Page } from '../../page/page.js';
import { UsageError } from '../../rule/errors.js';
import { elementsIn } from '../../suggest/elements.js';
import { type Marks, readMarked } from './marks.js';
import type { CachedPage } from './pages.js';
import type { RuleText } from './rule-text.js';

export const pathOf = ({ as }: PageType) => (as === undefined ? [] : ['pages', as]);

/** One page type as it stands in the rule, and what it makes of the page that is being clicked on. */
export class Pointer {
  private readonly elements: Map<number, Node>;
  readonly path: string[];
  readonly isProfile: boolean;

  private constructor(
    readonly page: Page,
    readonly job: Job,
    readonly text: RuleText,
    readonly type: PageType,
    readonly reading: Extraction & { marks: Marks[] },
  ) {
    this.elements = new Map(page.format === 'html' ? elementsIn(page.document).map((node) => [node.order, node]) : []);
    this.path = pathOf(type);
    this.isProfile = job.source.outline.isProfile;
  }

  static async on(cached: CachedPage, job: Job, text: RuleText, as: string | undefined): Promise<Pointer> {
    const reading = await readMarked(job, cached, as);
    return new Pointer(cached.page, job, text, typeNamed(job.plan, as), reading);
  }

  rows(): Node[] | undefined {
    if (this.type.rows === undefined) return undefined;
    const rows = this.matchesOf('rows');
    if (rows.length === 0) throw new UsageError('"rows" matches no element of this page; mend or remove it first');
    return rows;
  }

  matchesOf(field: string): Node[] {
    const marks = this.reading.marks.find((one) => one.type === this.type.name && one.field === field);
    return marks?.taken.flatMap((place) => this.elements.get(place) ?? []) ?? [];
  }

  elementAt(place: number): Node {
    const node = this.elements.get(place);
    if (node === undefined) throw new UsageError(`the page has no element ${place}`);
    return node;
  }

  owners(): PageType[] {
    const { top, types } = this.job.plan;
    return [top, ...types.values()].filter(({ merged }) => merged.includes(this.type));
  }

  isMerged(): boolean {
    return this.owners().length > 0;
  }

  /** The fields that other pages give to the same record. One of the same name would take their place. */
  neighbouringFields(): string[] {
    const family = [this.type, ...this.owners()].flatMap((type) => [type, ...type.merged]);
    return family.flatMap((type) => (type === this.type ? [] : type.own.map(({ name }) => name)));
  }
}
