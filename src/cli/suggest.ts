import { type SuggestOptions, suggest } from '../library/suggest.js';
import { environmentName } from '../rule/secrets.js';
import { counted, EXIT, formatCount, paint, printable, tell } from './terminal.js';

const LONGEST_VALUE = 90;
const KINDS = { list: 'A list', article: 'An article', record: 'A page about one thing' };

export async function suggestCommand(page: string, options: SuggestOptions): Promise<void> {
  const { yaml, kind, fields, notes, secrets, extraction } = await suggest(page, options);
  const { records, links, failures } = extraction;
  process.stdout.on('error', () => process.exit(EXIT.stopped)).write(printable(yaml));

  const fieldLine = (name: string) => {
    const values = records.map((record) => record[name]).filter((value) => value !== null);
    const shown = JSON.stringify(values[0] ?? null);
    const gaps = values.length < records.length ? ` (in ${formatCount(values.length)})` : '';
    const value = shown.length > LONGEST_VALUE ? `${shown.slice(0, LONGEST_VALUE).toWellFormed()}…` : shown;
    return paint(null, `  ${name}${gaps}: `) + paint('green', value);
  };
  const next = links.find((link) => link.kind === 'next');
  tell(
    `${KINDS[kind]}: ${counted(records.length, 'record')} on this page.`,
    ...Object.keys(fields).map(fieldLine),
    ...(next ? [paint(null, `The next page is ${next.url}`)] : []),
    ...failures.slice(0, 3).map(({ field, cause, message }) => paint('yellow', `${field ?? cause}: ${message}`)),
    ...notes.map((note) => paint('yellow', note)),
    ...Object.keys(secrets).map((name) =>
      paint('yellow', `The secret "${name}" is not in the rule: set ${environmentName(name)} to run it.`),
    ),
  );
}
