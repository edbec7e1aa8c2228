import { CssSelector } from '../page/css/selector.js';
import type { Node } from '../page/node.js';
import { classesOf } from './class-names.js';
import { byLabel, type Choice, cheapestFirst, compoundsOf, joined, placesOf, tagOf } from './compounds.js';
import {
  bestOf,
  isCell,
  isStruck,
  lineage,
  lineOf,
  meanOf,
  neighbour,
  sampleOf,
  siblingsOf,
  widthOf,
} from './elements.js';
import { shapeOf } from './shapes.js';

const MOST_CHOICES = 80;
/** How many elements after a row may still belong to it, as `dd` does to `dt`. */
export const SIBLING_REACH = 4;
/** One point of cost is worth this share of the rows. */
const COST_WEIGHT = 0.02;
const UNSTRUCK = { text: ':not(del *, s *)', cost: 1 };

/** Where an element lies: in `top`, which is the row or one of the siblings after it. */
interface Seat {
  row: Node;
  top: Node;
}

/** Whether the first rows have such a sibling too. What comes after the last row alone is a pager or a footer. */
function isUsual(follower: Node, steps: number, rows: Set<Node>): boolean {
  const [first, second, third] = rows;
  return [first, second, third].some((row) => {
    let node = row;
    for (let step = 0; node && step < steps; step++) node = neighbour(node, 'next');
    const isBetweenRows = node && [second, third].some((one) => one && one.order > node.order);
    return isBetweenRows && node?.name === follower.name && !rows.has(node);
  });
}

export function seatOf(element: Node, rows: Set<Node>): Seat | undefined {
  const line = lineage(element);
  const around = line.find((node) => rows.has(node));
  if (around) return { row: around, top: around };
  for (const top of line) {
    let before = neighbour(top, 'previous');
    for (let steps = 0; before && steps < SIBLING_REACH; steps++, before = neighbour(before, 'previous'))
      if (rows.has(before)) return isUsual(top, steps + 1, rows) ? { row: before, top } : undefined;
  }
  return undefined;
}

/** `+ dd`, or `+ dd + dd`; nothing for the row itself. */
function hopTo({ row, top }: Seat): string {
  const hops = [];
  for (let node = top; node !== row; node = neighbour(node, 'previous') as Node) hops.unshift(`+ ${tagOf(node)}`);
  return hops.join(' ');
}

function choicesFor(element: Node, seat: Seat, isForAll: boolean): Choice[] {
  const hop = hopTo(seat);
  if (element === seat.top) return [{ text: hop || ':scope', cost: 0 }];
  const waysTo = (node: Node, most: number) => [
    ...compoundsOf(node).slice(0, most),
    ...placesOf(node),
    ...byLabel(node),
  ];
  const plain = isForAll ? compoundsOf(element) : waysTo(element, 6);
  // In a row on sale, the old price comes first and looks the same.
  const unstruck =
    shapeOf(lineOf(element)) === 'price' ? plain.slice(0, 2).map((one) => joined(one, '', UNSTRUCK)) : [];
  const owns = [...plain, ...unstruck];
  const between = lineage(element, seat.top).slice(1);
  const direct = (choice: Choice) => ({ text: `> ${choice.text}`, cost: choice.cost + 0.4 });
  const choices = owns.flatMap((own) => [
    own,
    ...(between.length === 0 ? [direct(own)] : []),
    ...between.flatMap((ancestor, level) =>
      waysTo(ancestor, 3).flatMap((outer) => {
        const both = [joined(outer, ' ', own), ...(level === 0 ? [joined(outer, ' ', direct(own))] : [])];
        return level === between.length - 1 ? [...both, ...both.map(direct)] : both;
      }),
    ),
  ]);
  const isOnly = (node: Node) => siblingsOf(node).every((sibling) => sibling === node || sibling.name !== node.name);
  const steps = lineage(element, seat.top).map((node) =>
    (isForAll && node === element) || isOnly(node) ? tagOf(node) : (placesOf(node)[0] as Choice).text,
  );
  const path = { text: `> ${steps.reverse().join(' > ')}`, cost: 3.2 * steps.length + 1 };
  // A bare `a` or `td` is right only by luck once a row has another.
  const costed = choices.map((one) => (/^(?:> )?(?:a|td)$/.test(one.text) ? { ...one, cost: one.cost + 1.2 } : one));
  return [...cheapestFirst(costed).slice(0, MOST_CHOICES), path].map(({ text, cost }) => ({
    text: `${hop} ${text}`.trim(),
    cost,
  }));
}

const overlap = (a: string[], b: string[]) =>
  a.length + b.length === 0 ? 1 : (2 * a.filter((one) => b.includes(one)).length) / (a.length + b.length);

/** As `user` and `user-admin` are. */
const areVariants = (a: string[], b: string[]) =>
  a.some((one) => b.some((other) => one.startsWith(`${other}-`) || other.startsWith(`${one}-`)));

/** From -1 to 1: whether another element plays the part in its row that this one plays in its own. */
function likenessTo(model: Node, rows: Set<Node>): (other: Node) => number {
  const describe = (element: Node) => {
    const line = lineage(element, seatOf(element, rows)?.top);
    const text = lineOf(element);
    const cell = line.find(isCell);
    return {
      tag: element.name,
      classes: classesOf(element),
      around: line.slice(1).flatMap((node) => [node.name, ...classesOf(node)]),
      column: cell && siblingsOf(cell).indexOf(cell),
      shape: shapeOf(text),
      isStruck: isStruck(element),
      width: widthOf(text) + 4,
    };
  };
  const own = describe(model);
  const known = new Map<Node, number>();
  const compare = (other: ReturnType<typeof describe>) => {
    if (own.isStruck !== other.isStruck) return -1;
    const isNamedAlike = own.classes.some((name) => other.classes.includes(name));
    const signs = [
      isNamedAlike || own.classes.length + other.classes.length === 0
        ? 1
        : areVariants(own.classes, other.classes)
          ? 0.7
          : 0,
      Math.max(isNamedAlike ? 0.6 : 0, overlap(own.around, other.around)),
      own.tag === other.tag ? 1 : 0.5,
      own.shape === other.shape || other.shape === 'blank' ? 1 : 0.3,
      own.column === other.column || isNamedAlike ? 1 : 0.3,
      Math.min(own.width / other.width, other.width / own.width) ** 0.15,
    ];
    return 2 * signs.reduce((product, sign) => product * (0.25 + 0.75 * sign), 1) - 1;
  };
  return (other) => {
    if (!known.has(other)) known.set(other, compare(describe(other)));
    return known.get(other) as number;
  };
}

function bestChoice(element: Node, rows: Node[], group?: Node[]): { text: string; fit: number } | undefined {
  const rowSet = new Set(rows);
  const seat = seatOf(element, rowSet);
  if (seat === undefined) return undefined;
  const likeness = likenessTo(element, rowSet);
  const sample = sampleOf(rows);
  const wanted = group ?? [element];
  const choices = choicesFor(element, seat, group !== undefined);
  const fitting = choices.flatMap((choice) => {
    const selector = new CssSelector(choice.text);
    const found = selector.select(seat.row, [], group ? group.length + 1 : 1);
    return found.length === wanted.length && found.every((node, at) => node === wanted[at])
      ? { ...choice, selector }
      : [];
  });
  const judged = fitting.map(({ text, selector, cost }) => {
    const fit = meanOf(sample, (row) => {
      const found = selector.select(row, [], 2);
      // A selector that has to choose between two matches is less sure.
      return found[0] ? likeness(found[0]) - (found[1] && !group ? 0.03 : 0) : 0;
    });
    return { text, fit, cost };
  });
  return (
    bestOf(judged, ({ fit, cost }) => fit - cost * COST_WEIGHT) ?? { text: (choices.at(-1) as Choice).text, fit: 0 }
  );
}

/**
 * A selector from a row to this element, which finds its counterpart in as many other rows as can be. With `group`, it
 * is to find all of those elements, and no others. Undefined if the element belongs to no row.
 */
export const selectorInRows = (element: Node, rows: Node[], group?: Node[]) => bestChoice(element, rows, group)?.text;

/** Up to 1, if every row has a counterpart of the element. */
export const likenessInRows = (element: Node, rows: Node[]) => bestChoice(element, rows)?.fit ?? 0;
