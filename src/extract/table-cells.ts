import { CssSelector } from '../page/css/selector.js';
import type { Node } from '../page/node.js';
import { visibleText } from '../page/text.js';

const ROWS = new CssSelector('tr');
/** Headings are looked for in this many rows. */
const HEADING_ROWS = 10;

/** Each with the number of its first column. */
function cellsOf(row: Node): [column: number, cell: Node][] {
  let next = 0;
  return row.children.flatMap((cell): [number, Node][] => {
    if (cell.name !== 'td' && cell.name !== 'th') return [];
    const column = next;
    next += Math.max(1, Number(cell.attribute('colspan')) || 1);
    return [[column, cell]];
  });
}

function tableOf(row: Node): Node | null {
  let table = row.parent;
  while (table !== null && table.name !== 'table') table = table.parent;
  return table;
}

/** Finds, in any row, the cell under a heading. */
export function cellFinder(heading: string): (row: Node) => Node | undefined {
  const plain = (text: string) => text.replace(/\s+/g, ' ').trim();
  const columns = new WeakMap<Node, number | undefined>();
  return (row) => {
    const table = tableOf(row);
    if (table === null) return undefined;
    if (!columns.has(table)) {
      const cells = ROWS.select(table, [], HEADING_ROWS).flatMap(cellsOf);
      columns.set(table, cells.find(([, cell]) => plain(visibleText(cell)) === plain(heading))?.[0]);
    }
    const wanted = columns.get(table);
    return wanted === undefined ? undefined : cellsOf(row).find(([column]) => column === wanted)?.[1];
  };
}

/** The heading of a cell's column: in the nearest of the table's first rows that `isHeadingRow` accepts. */
export function headingOver(cell: Node, isHeadingRow: (row: Node) => boolean): Node | undefined {
  const row = cell.parent;
  const table = row && tableOf(row);
  if (!row || !table) return undefined;
  const column = cellsOf(row).find(([, one]) => one === cell)?.[0];
  const above = ROWS.select(table, [], HEADING_ROWS).filter((one) => one.order < row.order && tableOf(one) === table);
  const headings = above.findLast((one) => cellsOf(one).length > 1 && isHeadingRow(one));
  return headings && cellsOf(headings).find(([at]) => at === column)?.[1];
}
