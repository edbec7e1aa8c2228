import nthCheck from 'nth-check';
import type { Node } from '../node.js';
import { Kind } from '../tree.js';

/** A parent's elements and the place of each, counted once: counting for each row would make a long table quadratic. */
class Family {
  readonly elements: Node[];
  readonly places = new Map<Node, { amongAll: number; amongType: number }>();
  readonly typeCounts = new Map<string, number>();

  constructor(children: Node[]) {
    this.elements = children.filter(({ kind }) => kind === Kind.Element);
    this.elements.forEach((element, amongAll) => {
      const amongType = this.typeCounts.get(element.name) ?? 0;
      this.typeCounts.set(element.name, amongType + 1);
      this.places.set(element, { amongAll, amongType });
    });
  }
}

const families = new WeakMap<Node, Family>();
/** Up to here, walking the siblings is cheaper than building a `Family`. */
const FEW_SIBLINGS = 24;

export function familyOf(element: Node): Family {
  const { parent } = element;
  if (parent === null) return new Family([element]);
  let family = families.get(parent);
  if (family === undefined) {
    family = new Family(parent.children);
    families.set(parent, family);
  }
  return family;
}

/** How many elements come before this one (or after it), counting all of them or only those of its type. */
export function position(element: Node, fromEnd: boolean, ofType: boolean): number {
  let count = 0;
  let sibling = fromEnd ? element.next : element.previous;
  for (let walked = 0; sibling !== null && walked < FEW_SIBLINGS; walked++) {
    if (sibling.kind === Kind.Element && (!ofType || sibling.name === element.name)) count++;
    sibling = fromEnd ? sibling.next : sibling.previous;
  }
  if (sibling === null) return count;
  const { places, elements, typeCounts } = familyOf(element);
  const { amongAll = 0, amongType = 0 } = places.get(element) ?? {};
  if (ofType) return fromEnd ? (typeCounts.get(element.name) ?? 1) - 1 - amongType : amongType;
  return fromEnd ? elements.length - 1 - amongAll : amongAll;
}

/** The test for one of the four `:nth-` pseudo-classes. */
export function nthTest(name: string, formula: string): (element: Node) => boolean {
  if (!/^nth-(?:last-)?(?:child|of-type)$/.test(name)) throw new Error(`Unknown pseudo-class :${name}`);
  const [holds, fromEnd, ofType] = [nthCheck(formula), name.includes('last'), name.endsWith('type')];
  return (element) => holds(position(element, fromEnd, ofType));
}
