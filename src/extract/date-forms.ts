import type { ParsedResult } from 'chrono-node';

/** A date as a wall clock shows it. `offset` is in minutes east of UTC, where the text states one. */
export interface Clock {
  parts: [year: number, month: number, day: number, hour: number, minute: number, second: number, ms: number];
  precision: 'month' | 'day' | 'time';
  offset?: number | undefined;
}

const ISO = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:(Z)|([+-])(\d\d):?(\d\d)?)?)?$/;

/** Machines write any number of decimals for the seconds, and chrono misreads all but three. */
export function readIso(text: string): Clock | undefined {
  const [, day, time, second = '00', fraction = '', utc, sign, hours = '0', minutes = '0'] = ISO.exec(text) ?? [];
  const whole = `${day}T${time ?? '00:00'}:${second}`;
  // A day or an hour that does not exist comes back as another, or not at all.
  if (!new Date(`${whole}Z`).toJSON()?.startsWith(whole)) return undefined;
  const parts = [...whole.split(/[-T:]/), fraction.padEnd(3, '0').slice(0, 3)].map(Number) as Clock['parts'];
  const offset = (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
  return { parts, precision: time ? 'time' : 'day', offset: (utc ?? sign) ? offset : undefined };
}

/** Year-first dates have many spellings, in several scripts. One is enough for the parser. */
export function toPlainForm(text: string): string {
  if (/[上下中]午|晚上|凌晨|早上/.test(text) && text.includes('年')) return text;
  const pad = (digits: string) => digits.padStart(2, '0');
  return text
    .replace(/^((?:19|20)\d\d)(\d\d)(\d\d)$/, '$1-$2-$3')
    .replace(
      /(?<!\d)(\d{4}) ?[年년./-] ?(\d\d?) ?[月월./-] ?(\d\d?)(?!\d) ?[日号號일]? ?/g,
      (_all, y, m, d) => `${y}-${pad(m)}-${pad(d)} `,
    )
    .replace(/(?<=\d{4}-\d\d-\d\d )(?:\(?(?:星期|周|週)?[一二三四五六日天月火水木金土]\)? ?|T)/, '')
    .replace(
      /(?<=\d{4}-\d\d-\d\d )(\d\d?)[时時点](\d\d?)分?(?:(\d\d?)秒)?/,
      (_all, h, m, s = '0') => `${pad(h)}:${pad(m)}:${pad(s)}`,
    )
    .replace(
      /(\d{4}-\d\d-\d\d) (\d\d?):(?=\d\d(?::\d\d(?:\.\d+)?)?(?! ?[ap]\.?m|[\d:]| [A-Z]{3}| [+-]\d))/i,
      (_all, day, h) => `${day}T${pad(h)}:`,
    )
    .replace(/(?<!\d)(\d{4})(?:年|-)(\d\d?)月?$/, (_all, y, m) => `${pad(m)}/${y}`)
    .trim();
}

export function toClock({ start, text }: ParsedResult, whole: string): Clock | { problem: string } {
  if (!start.isCertain('year'))
    return { problem: 'has no year; give date a format, such as MM-dd, to take the latest' };
  if (/\d{4}|\d:\d\d/.test(whole.replace(text, '')))
    return { problem: 'was only partly understood; give date a format' };
  const get = (unit: Parameters<typeof start.get>[0]) => start.get(unit) ?? 0;
  const hasTime = start.isCertain('hour');
  const milliseconds = start.isCertain('millisecond') ? get('millisecond') : 0;
  const [hour, minute, second] = hasTime
    ? [get('hour'), get('minute'), start.isCertain('second') ? get('second') : 0]
    : [0, 0, 0];
  const statesOffset = hasTime && start.isCertain('timezoneOffset') && /\d:\d\d|[ap]m/i.test(text);
  return {
    parts: [get('year'), get('month'), get('day'), hour, minute, second, milliseconds],
    precision: hasTime ? 'time' : start.isCertain('day') ? 'day' : 'month',
    offset: statesOffset ? get('timezoneOffset') : undefined,
  };
}
