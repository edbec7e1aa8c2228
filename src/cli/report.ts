import { relative } from 'node:path';
import { percent, type Report, type TableReport } from '../crawl/report.js';
import type { Group } from '../crawl/tally.js';
import { counted, formatCount, formatDuration, paint } from './terminal.js';

function tableLines({ name, records, fields }: TableReport): string[] {
  const lines = fields.map(({ name: field, filled, of }) => {
    const line = `  ${percent(filled / of).padStart(6)}  ${field}`;
    return paint(filled === 0 ? 'red' : null, line);
  });
  return [
    '',
    paint('bold', `${name}: ${counted(records, 'record')}`),
    ...(records > 0 ? lines.filter((_, at) => fields[at]?.of) : []),
  ];
}

function groupLines(title: string, groups: Group[], samplesShown: number): string[] {
  const lines = groups
    .toSorted((a, b) => b.count - a.count)
    .flatMap(({ cause, count, samples }) => [
      paint(null, `  ${formatCount(count).padStart(6)}  ${cause}`),
      ...samples
        .slice(0, samplesShown)
        .map(({ url, message }) => paint('dim', `          ${url}${message && `  ${message}`}`)),
    ]);
  return lines.length === 0 ? [] : ['', paint('bold', title), ...lines];
}

function verdictLines({ status, reasons, files, records, pages, downloads, elapsedMs }: Report): string[] {
  const failed = pages.failed > 0 ? ` (${formatCount(pages.failed)} more failed)` : '';
  const totals = `${counted(records, 'record')} from ${counted(pages.read, 'page')}${downloads > 0 ? ` and ${counted(downloads, 'file')}` : ''}${failed} in ${formatDuration(elapsedMs / 1000)}`;
  const names = files.map((file) => relative('.', file)).join(', ');
  if (status === 'finished')
    return [paint('green', `Finished: ${totals}.`), ...(names ? [paint(null, `Wrote ${names}.`)] : [])];
  const kept = names ? [paint(null, `The records are in ${names}; earlier outputs are untouched.`)] : [];
  if (status === 'stopped') {
    const resume = `Run the same command to go on; ${counted(pages.waiting, 'page')} still to fetch.`;
    return [paint('yellow', `Stopped after ${totals}: ${reasons.join('; ').replace(/[^?]$/, '$&.')}`), ...kept, resume];
  }
  return [
    paint('red', `Finished, but not as expected: ${totals}.`),
    ...reasons.map((reason) => paint(null, `  ${reason}`)),
    ...kept,
  ];
}

export function reportLines(report: Report): string[] {
  const { tables, blankRows, keyCollisions, incomplete, droppedByPlugins, pages } = report;
  const hasEmptyField = tables.some(({ fields }) => fields.some(({ filled }) => filled === 0));
  return [
    ...tables.flatMap(tableLines),
    ...(blankRows > 0 ? [`  Dropped ${counted(blankRows, 'row')} in which every field was null.`] : []),
    ...(keyCollisions > 0 ? [`  Dropped ${counted(keyCollisions, 'record')} whose key an earlier record had.`] : []),
    ...(droppedByPlugins > 0 ? [`  Plugins dropped ${counted(droppedByPlugins, 'record')}.`] : []),
    ...(incomplete > 0
      ? [paint('yellow', `  Marked ${counted(incomplete, 'record')} as _incomplete: a page or file failed.`)]
      : []),
    ...(hasEmptyField && pages.read > 0 ? ['  To see why a field is empty: windrow try RULE URL --trace'] : []),
    ...groupLines('Failed pages', report.failures, 3),
    ...groupLines('Rejected records and unreadable values', report.flaws, 3),
    ...groupLines('Links left alone', report.skipped, 1),
    ...groupLines('Lists that were ended', report.listEnds, 1),
    '',
    ...verdictLines(report),
  ];
}
