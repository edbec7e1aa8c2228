import { createRequire } from 'node:module';
import type { TZDate } from '@date-fns/tz';
import type { Chrono, ParsedResult } from 'chrono-node';
import { InvalidValue, suggest } from '../rule/errors.js';
import type { Reading } from './number.js';

const require = createRequire(import.meta.url);

export interface DateOptions {
  format?: string | undefined;
  zone?: string | undefined;
  locale?: string | undefined;
}

/** A date as a wall clock shows it. `offset` is in minutes east of UTC, where the text states one. */
interface Clock {
  parts: [year: number, month: number, day: number, hour: number, minute: number, second: number, ms: number];
  precision: 'month' | 'day' | 'time';
  offset?: number | undefined;
}

const LANGUAGES = ['de', 'en', 'es', 'fr', 'it', 'ja', 'nl', 'pt', 'ru', 'sv', 'uk', 'zh'];
const AMBIGUOUS_ZONE = / (?:CST|IST)\b/;
const LONGEST_TEXT = 500;
const JUST_NOW = /^(?:刚刚|刚才|剛剛|剛才|just now|moments? ago)$/i;
/** Spans of less than a day are counted on the real clock, which a change to summer time does not touch. */
const SHORT_SPAN =
  /\b(?:now|h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?)\b|\d[hms]\b|小时|小時|[分秒][钟鐘]?[前后後]|時間|stunde|minut|heure|hora/i;

/** Reads dates as sites write them, and gives ISO 8601 with no more precision than the text has. */
export class DateReader {
  private readonly format: string | undefined;

  constructor(private readonly options: DateOptions) {
    const { zone, locale, format } = options;
    if (zone !== undefined && !isZone(zone)) {
      throw new InvalidValue(
        `unknown time zone "${zone}": write a name such as Asia/Shanghai, or an offset such as +08:00`,
      );
    }
    if (locale !== undefined && !LANGUAGES.includes(locale.slice(0, 2))) {
      throw new InvalidValue(`dates cannot be read in "${locale}": ${suggest(locale, LANGUAGES)}`);
    }
    if (format === undefined) return;
    if (format.includes('%')) throw new InvalidValue('write a date format with letters, as in dd/MM/yyyy HH:mm');
    this.format = format.replace(/'[^']*'|[YDT]/g, (token) => ({ Y: 'y', D: 'd', T: "'T'" })[token] ?? token);
    try {
      const sample = require('date-fns/format').format(new Date(2000, 0, 1), this.format);
      require('date-fns/parse').parse(sample, this.format, 0);
    } catch (error) {
      throw new InvalidValue(`bad date format: ${(error as Error).message}`);
    }
  }

  read(written: string, now: number): Reading<string> {
    if (written.length > LONGEST_TEXT) return { problem: 'is too long to be a date; cut it out with a regex step' };
    const text = written.replace(/[\uFF01-\uFF5E\s]/g, (char) => char.normalize('NFKC')).trim();
    const clock = this.format === undefined ? this.readFreely(text, now) : this.readFormat(text, this.format, now);
    return 'problem' in clock ? clock : { value: this.toIso(clock) };
  }

  private readFormat(text: string, format: string, now: number): Clock | { problem: string } {
    const { parse } = require('date-fns/parse') as typeof import('date-fns/parse');
    const { TZDate, tz } = require('@date-fns/tz') as typeof import('@date-fns/tz');
    const tokens = format.replace(/'[^']*'/g, '');
    // Read in UTC, where every wall-clock time exists.
    const today = this.clockAt(now).parts;
    const parseIn = (year: number) =>
      parse(text, format, new TZDate(year, today[1] - 1, today[2], 'UTC'), { in: tz('UTC') });
    let date = parseIn(today[0]);
    if (!tokens.includes('y') && !(date.getTime() <= now + 86_400_000)) date = parseIn(today[0] - 1);
    if (Number.isNaN(date.getTime())) return { problem: `does not fit the format ${this.options.format}` };
    if (/[xX]/.test(tokens)) return this.clockAt(date.getTime());
    return { parts: partsOf(date), precision: /[Hhkm]/.test(tokens) ? 'time' : tokens.includes('d') ? 'day' : 'month' };
  }

  private readFreely(text: string, now: number): Clock | { problem: string } {
    if (/^\d{10}$|^\d{13}$/.test(text)) return this.clockAt(Number(text.padEnd(13, '0')));
    if (JUST_NOW.test(text)) return this.clockAt(now - (now % 1000));

    // CST is China's time as well as Chicago's. The rule's zone says which.
    const [shortZone] = AMBIGUOUS_ZONE.exec(text) ?? [];
    if (shortZone && this.options.zone === undefined)
      return { problem: `has${shortZone}, which names several zones; give date a zone` };
    const plain = toPlainForm(text.replace(AMBIGUOUS_ZONE, ''));
    if (/\d{4}-(?:1[3-9]|[2-9]\d)-/.test(plain)) return { problem: 'has no such month' };
    const [, first, second] = /(?<![\d./-])(\d{1,2})[./-](\d{1,2})[./-](?:\d{4}|\d\d)(?!\d)/.exec(plain) ?? [];
    const isOrderOpen = Number(first) <= 12 && Number(second) <= 12 && Number(first) !== Number(second);
    if (isOrderOpen && (this.options.locale ?? 'en') === 'en') {
      return { problem: 'could be read day first or month first; say which with date: { format: dd/MM/yyyy }' };
    }
    if (/(?<![\d./-])\d\d-\d\d?-\d\d?(?!\d)/.test(plain)) return { problem: 'has a short year; give date a format' };

    // chrono counts from the machine's clock, so it is shown a machine time that reads as the site's does.
    const [year, month, ...rest] = this.clockAt(now).parts;
    const reference = new Date(year, month - 1, ...rest.slice(0, 4));
    const results = this.parserFor(plain).parse(plain, reference);
    const [result] = results;
    if (result === undefined) return { problem: 'is not a date that can be read; give date a format' };
    if (results.length > 1 || result.end) return { problem: 'holds more than one date; pick one with a regex step' };
    if (SHORT_SPAN.test(result.text) && !/\d:\d|\d{4}/.test(result.text)) {
      return this.clockAt(now - (now % 1000) + result.start.date().getTime() - reference.getTime());
    }
    return toClock(result, plain);
  }

  private parserFor(text: string): Chrono {
    const language =
      this.options.locale?.slice(0, 2) ?? (/[前昨今明后後周週期午晚早月][^:]/.test(`${text} `) ? 'zh' : 'en');
    const parsers = require(`chrono-node/${language}`);
    if (language === 'zh') return (/[時鐘個週後點號]/.test(text) ? parsers.hant : parsers.hans).casual;
    return language === 'en' && !/^en(?:-US)?$/i.test(this.options.locale ?? 'en') ? parsers.GB : parsers.casual;
  }

  private clockAt(instant: number): Clock {
    const { TZDate } = require('@date-fns/tz') as typeof import('@date-fns/tz');
    const date = new TZDate(instant, this.options.zone ?? 'UTC');
    return { parts: partsOf(date), precision: 'time', offset: -date.getTimezoneOffset() };
  }

  private toIso({ parts: [year, month, ...rest], precision, offset }: Clock): string {
    const iso = new Date(Date.UTC(year, month - 1, ...rest)).toISOString().replace(/(?:\.000)?Z/, '');
    if (precision !== 'time') return iso.slice(0, precision === 'day' ? 10 : 7);
    const { zone } = this.options;
    if (offset === undefined && zone === undefined) return iso;
    const { TZDate } = require('@date-fns/tz') as typeof import('@date-fns/tz');
    const minutes = offset ?? -new TZDate(year, month - 1, ...rest, zone).getTimezoneOffset();
    if (minutes === 0) return `${iso}Z`;
    return `${iso}${minutes < 0 ? '-' : '+'}${new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16)}`;
  }
}

function isZone(zone: string): boolean {
  try {
    return /^[+-](?:0\d|1[0-4]):[0-5]\d$/.test(zone) || Boolean(new Intl.DateTimeFormat('en', { timeZone: zone }));
  } catch {
    return false;
  }
}

function partsOf(date: Date | TZDate): Clock['parts'] {
  const time = [date.getHours(), date.getMinutes(), date.getSeconds(), date.getMilliseconds()] as const;
  return [date.getFullYear(), date.getMonth() + 1, date.getDate(), ...time];
}

/** Year-first dates have many spellings, in several scripts. One is enough for the parser. */
function toPlainForm(text: string): string {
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

function toClock({ start, text }: ParsedResult, whole: string): Clock | { problem: string } {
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
