import { ANY_DATE } from '../extract/article/facts.js';
import { widthOf } from './elements.js';

/** What a text looks like. The same field has the same shape in most rows. */
export type Shape = 'blank' | 'date' | 'price' | 'number' | 'words';

const OTHER_DATES =
  /(?<![\d.])\d\d?[./-]\d\d?[./-](?:19|20)\d\d(?!\d)|(?<![\d.-])(?:0[1-9]|1[0-2])[-/][0-3]\d(?![\d-])|\d\d?-[a-z]{3}-(?:19|20)\d\d|\d\d?月\d\d?日|\d+ ?(?:秒|分钟|分鐘|小时|小時|天|周|个月|年)前|[今昨前]天 ?\d|\d+ (?:sec|min|hour|day|week|month|year)[a-z]* ago|^(?:刚刚|昨天|yesterday|just now)$/i;
/** Room beside a date for a label, a weekday and a time. */
const AROUND_DATE = 20;
const PRICE = /^(?:\D{0,8}\p{Sc} ?\d[\d.,]*\D{0,12}|\D{0,6}\d[\d., ]*(?:\p{Sc}|[万亿]?元|USD|EUR|GBP)\D{0,3})$/u;
const NUMBER = /^[-+−]?\d[\d.,]*[万亿kKM%]?$/;

/** A date set out as a calendar's leaf, with the day or the year in a box of its own; and how to put it in order. */
export const SPLIT_DATES = [
  { regex: String.raw`^(\d\d?)\s*((?:19|20)\d\d)\s*[-./年]\s*(\d\d?)月?$`, with: '$2-$3-$1' },
  { regex: String.raw`^(\d\d)[-./](\d\d)\s*((?:19|20)\d\d)$`, with: '$3-$1-$2' },
  { regex: String.raw`^((?:19|20)\d\d)(?:\s+|(?=\d\d\D\d))(\d\d)[-./](\d\d)$`, with: '$1-$2-$3' },
  { regex: String.raw`^((?:19|20)\d\d)[-./](\d\d)\s*(\d\d)$`, with: '$1-$2-$3' },
].map((replace) => ({ replace, pattern: new RegExp(replace.regex) }));

export const isSplitDate = (text: string) => SPLIT_DATES.some(({ pattern }) => pattern.test(text));
/** As search engines show it under a result. */
export const isShownAddress = (text: string) =>
  /^(?:https?:\/\/)?[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}(?:\/\S*| ›.*)?$/.test(text);

/** What a text such as `14 reviews` counts, in the singular. */
export const unitOf = (text: string) => /^\d[\d.,]*[万亿kK]? ?(\p{L}{1,12}?)s?$/u.exec(text)?.[1];

export const dateIn = (text: string) => (ANY_DATE.exec(text) ?? OTHER_DATES.exec(text))?.[0];

export function shapeOf(text: string): Shape {
  if (!/[\p{L}\p{N}]/u.test(text)) return 'blank';
  if (text.length > 60 || !/\d|^.{2,9}$/.test(text)) return 'words';
  if (isSplitDate(text)) return 'date';
  const date = dateIn(text);
  const beside = date === undefined ? undefined : text.replace(date, '').replace(/[^\p{L}]/gu, '');
  if (
    beside !== undefined &&
    widthOf(beside) <= (/^[^:：]*[:：][^：]*$|^(?:posted|published|updated)/i.test(text) ? AROUND_DATE : 6)
  )
    return 'date';
  if (PRICE.test(text)) return 'price';
  return NUMBER.test(text) ? 'number' : 'words';
}
