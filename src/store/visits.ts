import type { Answer, OutcomeHarvest, OutcomeRecord, Validators } from '../visit/messages.js';
import { textOfLine } from '../visit/messages.js';
import type { Log, Span } from './log.js';
import type { Target } from './requests.js';

/** What a request was once answered. */
export interface StoredVisit {
  signature: string;
  url: string;
  validators: Validators | undefined;
  /** The visit that redirected to it. */
  previous: Span | undefined;
  answer(): Answer;
}

/** All of a request that can change what the rule makes of its response. */
export function signatureOf(target: Target): string {
  const { url, as, purpose, method, body, headers, carry, lent, pageNumber, position, file } = target;
  const isPlain = (as ?? purpose ?? method ?? headers ?? carry ?? pageNumber ?? position) === undefined;
  return isPlain
    ? url
    : `${url} ${JSON.stringify([as, purpose, method, body, headers, carry, lent, pageNumber, position, file])}`;
}

/** The answers of a pass, so that a later one can do without the page: after a 304, or in a retry. */
export class VisitLog {
  constructor(
    private readonly log: Log,
    private readonly records: Log,
  ) {}

  add(target: Target, { validators, ...answer }: Answer, previous: Span | undefined): Span {
    const start = this.log.size;
    const { id: _id, cookies: _cookies, kept: _kept, copy: _copy, ...plain } = answer as Record<string, unknown>;
    if (answer.kind === 'page') plain.harvests = answer.harvests.map(withoutLines);
    this.log.append(`${JSON.stringify([signatureOf(target), validators, previous])}\n${JSON.stringify(plain)}`);
    return [start, this.log.size];
  }

  /** The visit at `span` and those that redirected to it, latest first. */
  chain(span: Span | undefined): StoredVisit[] {
    const visits: StoredVisit[] = [];
    for (let at = span; at; at = visits.at(-1)?.previous) visits.push(this.read(at));
    return visits;
  }

  private read(span: Span): StoredVisit {
    const bytes = this.log.read(...span);
    const headEnd = bytes.indexOf('\n');
    const [signature, validators, previous] = JSON.parse(bytes.toString('utf8', 0, headEnd));
    const answer = (): Answer => {
      const parsed: Answer = JSON.parse(bytes.toString('utf8', headEnd));
      if (validators) parsed.validators = validators;
      for (const { records } of parsed.kind === 'page' ? parsed.harvests : []) {
        for (const record of records) {
          if (record.span) record.line = this.records.read(...record.span);
          record.span = undefined;
        }
      }
      return parsed;
    };
    return {
      signature,
      url: signature.split(' ', 1)[0],
      validators: validators ?? undefined,
      previous: previous ?? undefined,
      answer,
    };
  }
}

/** A record that is in the log of records is not written a second time. */
function withoutLines(harvest: OutcomeHarvest): OutcomeHarvest {
  const shorten = (record: OutcomeRecord) => ({ ...record, line: record.span ? '' : textOfLine(record.line) });
  return { ...harvest, records: harvest.records.map(shorten) };
}
