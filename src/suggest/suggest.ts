import type { Json } from '../page/json.js';
import type { Node } from '../page/node.js';
import type { Page } from '../page/page.js';
import { PageError } from '../page/page-error.js';
import { lineage, neighbour, sampleOf, select, shareOf } from './elements.js';
import { ExampleFinder, fieldFor, type Sighting } from './examples.js';
import { suggestForJson } from './json-type.js';
import { namedRows } from './likeness.js';
import { findLists, type List } from './main-list.js';
import { findNext } from './next-link.js';
import { areEntries, holdsRecords, isNoteworthy, outweighs } from './page-kind.js';
import { selectorOfAll } from './page-selector.js';
import { chainOf } from './readings.js';
import { RowFields } from './row-fields.js';
import { RowSample } from './row-sample.js';
import { likenessInRows, seatOf } from './row-selector.js';
import { SinglePage } from './single-page.js';
import { Survey } from './survey.js';
import { suggestForXml } from './xml-type.js';

export type Suggestion = {
  kind: 'list' | 'article' | 'record';
  rows?: string;
  fields: Record<string, unknown>;
  /** The selector of the detail link in a row. */
  detail?: string;
  next?: unknown;
  notes: string[];
};

type Examples = [name: string, text: string][];

/** Less than this is a footer's small print. */
const LEAST_PROSE = 100;

/** A page type for this page. `examples` are values that it shows, by the name of their field. */
export function suggestType(page: Page, examples: Record<string, string> = {}): Suggestion | undefined {
  const given = Object.entries(examples);
  // A picture or an archive that was named by mistake.
  if (page.text.slice(0, 200).includes('\0')) return undefined;
  if (page.format === 'xml') return suggestForXml(page.document, given);
  const data = dataOf(page);
  if (data !== undefined) return suggestForJson(data, given);

  const survey = new Survey(page.document);
  const list = findLists(survey).find((one) => isNoteworthy(survey, one));
  const isOfRecords = list !== undefined && holdsRecords(survey, list.rows);
  const single = new SinglePage(page, survey, isOfRecords && areEntries(survey, list.rows) ? list.extent : []);
  const isList = isOfRecords && outweighs(survey, list, single);
  if (given.length > 0) return learn(page, survey, given, isList ? list : undefined);
  if (isList) return listType(survey, list.rows, (sample) => new RowFields(survey, sample).all());

  const isRecord = single.isProduct || (single.prose < 600 && single.labelled().length >= 2);
  if (!isRecord && single.prose < LEAST_PROSE && !single.isDated && !single.saysArticle && !single.shortBody())
    return undefined;
  const fields = Object.entries(isRecord ? single.recordFields() : single.articleFields()).filter(([, field]) => field);
  return { kind: isRecord ? 'record' : 'article', fields: Object.fromEntries(fields), notes: [] };
}

function dataOf(page: Page): Json | undefined {
  // A saved JSONP response has no header to say what it is.
  if (page.format !== 'text' && !/^\s*[\w$.]+\s*\(\s*[[{]/.test(page.text.slice(0, 200))) return undefined;
  try {
    return page.json;
  } catch (error) {
    if (error instanceof PageError) return undefined;
    throw error;
  }
}

function listType(
  survey: Survey,
  found: Node[],
  fieldsOf: (sample: RowSample) => Suggestion['fields'],
): Suggestion | undefined {
  const selector = selectorOfAll(namedRows(found));
  const rows = select(selector, survey.root);
  const sample = new RowSample(rows);
  const fields = fieldsOf(sample);
  if (Object.keys(fields).length === 0) return undefined;
  const detail = sample.link?.selector;
  const { next, isScripted } = findNext(survey.root, rows);
  const notes = [];
  if (isScripted)
    notes.push('The button for the next page has no address. Give start a range of pages, or use render with click.');
  if (
    detail === undefined &&
    shareOf(sampleOf(rows), (row) => select('[onclick], a[href^=javascript]', row, 1)[0]) > 0.8
  )
    notes.push("A script opens the rows' pages, so there is no link. Make one with regex and template steps.");
  return {
    kind: 'list',
    rows: selector,
    fields,
    ...(detail && { detail }),
    ...(next !== undefined && { next }),
    notes,
  };
}

/** The fields are the examples. They are a list's if they lie in its rows. */
function learn(page: Page, survey: Survey, examples: Examples, main: List | undefined): Suggestion | undefined {
  const finder = new ExampleFinder(page, survey);
  const sightings = examples.map(([name, text]) => finder.find(name, text));
  const seated = (found: Sighting[], rows: Node[]) => {
    const rowSet = new Set(rows);
    return found.filter(({ element }) => seatOf(element, rowSet));
  };
  const list =
    main && sightings.some((found) => seated(found, main.rows).length > 0) ? main : listAround(survey, sightings, main);
  const fieldsIn = (rows: Node[] | undefined) => {
    const inRows = sightings.map((found) => (rows ? seated(found, rows) : []));
    // A value that many rows have, such as a date, is taken in the row of the rarest example.
    const rowSet = new Set(rows);
    const rowOf = ({ element }: Sighting) => seatOf(element, rowSet)?.row;
    const [rarest] = inRows.filter(({ length }) => length > 0).sort((a, b) => a.length - b.length)[0] ?? [];
    return examples.map(([name, text], at) => {
      const own = inRows[at] as Sighting[];
      const sighting = own.find((one) => rarest && rowOf(one) === rowOf(rarest)) ?? own[0] ?? sightings[at]?.[0];
      return [name, fieldFor(sighting as Sighting, text, rows)];
    });
  };
  if (list === undefined) return { kind: 'record', fields: Object.fromEntries(fieldsIn(undefined)), notes: [] };
  return listType(survey, list.rows, ({ link, rows }) => {
    const fields = Object.fromEntries(fieldsIn(rows));
    return link ? { ...fields, link: fields.link ?? chainOf(link.selector, ['url']) } : fields;
  });
}

/** A list other than the main one, which has all the examples in one of its rows. */
function listAround(survey: Survey, sightings: Sighting[][], main: List | undefined): List | undefined {
  const arounds = sightings.map((found) => {
    // Where there is no main list, a value that stands both in the page and in a list beside it means the page.
    const lines = (main ? found : found.slice(0, 1)).flatMap(({ element }) => lineage(element));
    return new Set(lines.flatMap((node) => (node.name === 'dd' ? [node, neighbour(node, 'previous')] : node)));
  });
  const lists = findLists(survey, (rows) => rows.some((row) => arounds.every((around) => around.has(row))));
  return lists.slice(0, 10).find(({ rows }) => {
    if (rows.length < 3 || !holdsRecords(survey, rows)) return false;
    const rowSet = new Set(rows);
    // The parts of a page are no list, though each may have a link or a heading.
    return sightings.every((found) => {
      const seen = found.find(({ element }) => seatOf(element, rowSet));
      return seen !== undefined && likenessInRows(seen.element, rows) > 0.5;
    });
  });
}
