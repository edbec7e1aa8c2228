import { ANY_DATE } from '../extract/article/facts.js';
import { widthOf } from './elements.js';

/** What a text looks like. The same field has the same shape in most rows. */
export type Shape = 'blank' | 'date' | 'price' | 'number' | 'words';

const OTHER_DATES =
  /(?<![\d.])\d\d?[./-]\d\d?[./-](?:19|20)\d\d(?!\d)|(?<![\d.-])(?:0[1-9]|1[0-2])[-/][0-3]\d(?![\d-])|\d\d?月\d\d?日|\d+ ?(?:秒|分钟|分鐘|小时|小時|天|周|个月|年)前|[今昨前]天 ?\d|\d+ (?:sec|min|hour|day|week|month|year)[a-z]* ago|^(?:刚刚|昨天|yesterday|just now)$/i;
/** Room beside a date for a label, a weekday and a time. */
const AROUND_DATE = 20;
const PRICE = /^(?:\D{0,8}\p{Sc} ?\d[\d.,]*\D{0,6}|\D{0,6}\d[\d., ]*(?:\p{Sc}|[万亿]?元|USD|EUR|GBP)\D{0,3})$/u;
const NUMBER = /^[-+−]?\d[\d.,]*[万亿kKM%]?$/;

export const dateIn = (text: string) => (ANY_DATE.exec(text) ?? OTHER_DATES.exec(text))?.[0];

export function shapeOf(text: string): Shape {
  if (!/[\p{L}\p{N}]/u.test(text)) return 'blank';
  if (text.length > 60 || !/\d|^.{2,9}$/.test(text)) return 'words';
  const date = dateIn(text);
  const beside = date === undefined ? undefined : text.replace(date, '').replace(/[^\p{L}]/gu, '');
  if (beside !== undefined && widthOf(beside) <= (/[:：]|^(?:posted|published|updated)/i.test(text) ? AROUND_DATE : 6))
    return 'date';
  if (PRICE.test(text)) return 'price';
  return NUMBER.test(text) ? 'number' : 'words';
}
