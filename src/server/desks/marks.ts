import type { Job } from '../../crawl/job.js';
import type { NamedStep } from '../../extract/chain.js';
import { Tracer } from '../../extract/trace.js';
import type { Value } from '../../extract/values.js';
import type { Extraction } from '../../library/extraction.js';
import { readSupplied, requireType } from '../../library/extractor.js';
import { Node } from '../../page/node.js';
import { Page } from '../../page/page.js';
import { Kind } from '../../page/tree.js';
import type { CachedPage } from './pages.js';

/** The elements that the steps of one chain gave, over all rows, by their places in the page. */
export interface Marks {
  type: string;
  field: string;
  /** In the order in which they end. Steps that gave no element are left out. */
  steps: { step: string; places: number[] }[];
}

export async function readMarked(
  job: Job,
  { input }: CachedPage,
  as: string | undefined,
): Promise<Extraction & { marks: Marks[] }> {
  requireType(job, as);
  const tracer = new MarkingTracer(job.plan.rule.vars);
  return { ...(await readSupplied(job, input, { as }, tracer)), marks: tracer.marks };
}

/** Also notes where on the page every value came from. */
class MarkingTracer extends Tracer {
  readonly marks: Marks[] = [];
  private current: Marks | undefined;
  private page: Page | undefined;

  override beginChain(type: string, field: string): void {
    super.beginChain(type, field);
    this.current = this.marks.find((marks) => marks.type === type && marks.field === field);
    if (this.current) return;
    this.current = { type, field, steps: [] };
    this.marks.push(this.current);
  }

  override enter(step: NamedStep, label: string, input: Value[]): (output: Value[]) => void {
    const traced = super.enter(step, label, input);
    const steps = this.current?.steps ?? [];
    if (input[0] instanceof Page) this.page = input[0];
    return (output) => {
      traced?.(output);
      let marked = steps.find((one) => one.step === label);
      for (const value of output) {
        const element = this.elementOf(value);
        if (!element) continue;
        if (marked === undefined) {
          marked = { step: label, places: [] };
          steps.push(marked);
        }
        marked.places.push(element.order);
      }
    };
  }

  /** Nodes that were parsed out of text are not on the page. */
  private elementOf(value: Value): Node | null {
    if (!(value instanceof Node) || this.page?.format !== 'html' || value.tree !== this.page.document.tree) return null;
    return value.kind === Kind.Element ? value : value.parent;
  }
}
