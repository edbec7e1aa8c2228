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
  steps: { step: string; places: number[]; firsts: number[] }[];
  /** Those that become its values: a field that does not gather takes only the first in each row. */
  taken: number[];
}

export async function readMarked(
  job: Job,
  { input }: CachedPage,
  as: string | undefined,
): Promise<Extraction & { marks: Marks[] }> {
  requireType(job, as);
  const tracer = new MarkingTracer(job.plan.rule.vars);
  const extraction = await readSupplied(job, input, { as }, tracer);
  const types = [job.plan.top, ...job.plan.types.values()];
  for (const marks of tracer.marks) {
    const column = types.find(({ name }) => name === marks.type)?.own.find(({ name }) => name === marks.field);
    marks.taken = marks.steps.at(-1)?.[column && !column.gather ? 'firsts' : 'places'] ?? [];
  }
  return { ...extraction, marks: tracer.marks };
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
    this.current = { type, field, steps: [], taken: [] };
    this.marks.push(this.current);
  }

  override enter(step: NamedStep, label: string, input: Value[]): (output: Value[]) => void {
    const traced = super.enter(step, label, input);
    const steps = this.current?.steps ?? [];
    if (input[0] instanceof Page) this.page = input[0];
    return (output) => {
      traced?.(output);
      const places = output.flatMap((value) => this.elementOf(value)?.order ?? []);
      if (places.length === 0) return;
      if (!steps.some((one) => one.step === label)) steps.push({ step: label, places: [], firsts: [] });
      const marked = steps.find((one) => one.step === label) as Marks['steps'][number];
      marked.firsts.push(places[0] as number);
      for (const place of places) marked.places.push(place);
    };
  }

  /** Nodes that were parsed out of text are not on the page. */
  private elementOf(value: Value): Node | null {
    if (!(value instanceof Node) || this.page?.format !== 'html' || value.tree !== this.page.document.tree) return null;
    return value.kind === Kind.Element ? value : value.parent;
  }
}
