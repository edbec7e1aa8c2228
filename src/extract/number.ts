import { exactNumber, type LongNumber } from '../page/json.js';

export type Reading<T> = { value: T } | { problem: string };

export interface NumberHints {
  /** The decimal mark of the rule's `locale`. */
  decimalMark?: string | undefined;
  /** The decimal mark of the page's language, asked for only when the digits leave a doubt. */
  pageMark(): string | undefined;
}

/** Powers of ten. */
const SCALES: Record<string, number> = {
  ...{ 十: 1, 百: 2, 千: 3, 万: 4, 萬: 4, 亿: 8, 億: 8, 만: 4, 억: 8, k: 3, w: 4, m: 6, b: 9, t: 12 },
  ...{ thousand: 3, lakh: 5, million: 6, mn: 6, mio: 6, crore: 7, billion: 9, bn: 9, mrd: 9, trillion: 12, tn: 12 },
};
const DIGITS = String.raw`\d{1,3}(?:[ '’]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\p{L}.])\.\d+`;
const SCALE_WORDS = Object.keys(SCALES).filter((word) => /^[a-z]/.test(word));
/** 千克 and 千米 are units, and 百分 a percentage. */
const SUFFIX = ` ?(?:[十百千]?[万萬亿億만억]+|[千百](?![克米瓦卡焦帕伏赫分])|(?:${SCALE_WORDS.join('|')})(?:(?<=[a-z]{4})s|(?<=on)en)?(?![a-z]))`;
const NUMBER = new RegExp(String.raw`(${DIGITS})(?:[eE]([+-]?\d{1,3})(?![\dA-Za-z]))?(${SUFFIX})?`, 'giu');
/** A dash counts as a minus only where it does not join two words, as it does in "SKU-12". */
const MINUS_BEFORE = /(?:^|[^A-Za-z\d-])[-−–](?:[A-Z]{0,3}\p{Sc} ?)?$/u;
/** Wherever these are written, the comma groups thousands. */
const COMMA_GROUPS = /[£$¥₹₩\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/u;

export function decimalMarkOf(locale: string): string | undefined {
  try {
    if (Intl.NumberFormat.supportedLocalesOf(locale).length === 0) return undefined;
    return new Intl.NumberFormat(locale, { numberingSystem: 'latn' }).format(1.5)[1];
  } catch {
    return undefined;
  }
}

/** Reads the one number in a text such as `£1,234.50`, `1.2万` or `22 in stock`. All digits are kept. */
export function readNumber(written: string, hints: NumberHints): Reading<number | LongNumber> {
  // Full-width digits become plain ones, but the 2 of m² must not.
  const text = written.replace(/[²³¹]/g, '').normalize('NFKC');
  const [match, another] = text.matchAll(NUMBER);
  if (match === undefined) return { problem: 'holds no number' };
  if (another !== undefined) return { problem: 'holds more than one number; pick one with a regex step' };

  const [, digits = '', exponent = '0', suffix = ''] = match;
  const mark = hints.decimalMark ?? inferDecimalMark(digits, text, hints);
  if (mark === undefined) return { problem: 'could be read two ways; say which with number: { locale: en } or de' };
  const [whole = '', fraction = '', ...extra] = digits.split(mark);
  const isWellGrouped = /^\d*$|^[1-9]\d{0,2}(?:(\D)\d{2,3})?(?:\D\d{2,3})*\D\d{3}$/.test(whole);
  if (extra.length > 0 || !isWellGrouped || /\D/.test(fraction)) return { problem: 'is not a well-formed number' };

  const scale = scaleOf(suffix, fraction !== '', /\p{Sc}/u.test(text));
  if (scale === undefined) return { problem: `may or may not be scaled by its ${suffix.trim()}` };
  const isAccountant = /\d-$/.test(text) || /^\(\p{Sc}[\d.,]+\)$|^\([\d,]+,\d{3}\.\d+\)$/u.test(text);
  if (isAccountant)
    return { problem: 'may be negative, as accountants write it; put a minus in front with a replace step' };
  const sign = MINUS_BEFORE.test(text.slice(Math.max(0, match.index - 8), match.index)) ? '-' : '';
  return { value: exactNumber(sign + shiftPoint(whole.replace(/\D/g, ''), fraction, scale + Number(exponent))) };
}

/** A lone letter may be a unit instead: 5m is a length, 60W a bulb and 12B a room. Undefined if there is no telling. */
function scaleOf(suffix: string, hasFraction: boolean, hasCurrency: boolean): number | undefined {
  const words =
    suffix
      .toLowerCase()
      .replace(/(?<=[a-z]{4})s$|(?<=on)en$/, '')
      .match(/[a-z]+|\S/gu) ?? [];
  const power = words.reduce((sum, word) => sum + (SCALES[word] as number), 0);
  if (hasCurrency || !/^ ?[mbtw]$/i.test(suffix) || suffix === 'M') return power;
  if (/^[BwW]$/.test(suffix)) return hasFraction ? power : undefined;
  return suffix === ' M' ? undefined : 0;
}

function inferDecimalMark(digits: string, text: string, hints: NumberHints): string | undefined {
  const marks = digits.match(/[.,]/g) ?? [];
  const last = marks.at(-1);
  if (last === undefined) return '.';
  const other = last === '.' ? ',' : '.';
  if (marks.length > 1) return marks.at(-2) === last ? other : last;
  if (!/^[1-9]\d{0,2}[.,]\d{3}$/.test(digits)) return last;

  // "1,234": a thousand or so, or one and a bit. Many sites claim the wrong language, so a page's word is
  // trusted only for the far likelier reading, thousands.
  if (last === ',' ? COMMA_GROUPS.test(text) : /\p{sc=Han}/u.test(text)) return '.';
  return hints.pageMark() === other ? other : undefined;
}

/** Scales in decimal, where 1.1万 is exactly 11000. */
function shiftPoint(whole: string, fraction: string, power: number): string {
  const point = whole.length + power;
  const digits = '0'.repeat(Math.max(0, -point)) + (whole + fraction).padEnd(point, '0');
  const before = digits.slice(0, Math.max(0, point)).replace(/^0+/, '') || '0';
  const after = digits.slice(Math.max(0, point)).replace(/(?<!0)0+$/, '');
  return after === '' ? before : `${before}.${after}`;
}
