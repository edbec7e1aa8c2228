import * as v from 'valibot';
import { formatPath, suggest, UsageError } from '../../rule/errors.js';
import type { Services } from '../services.js';

/** One entry of the API. The routes, the checks on input and the OpenAPI description all follow from these. */
export interface Operation<
  Entries extends v.ObjectEntries = v.ObjectEntries,
  Output extends v.GenericSchema = v.GenericSchema,
> {
  /** Such as `GET /rules/:name`. */
  route: `${'GET' | 'POST' | 'PUT' | 'DELETE'} /${string}`;
  summary: string;
  /** What the path does not give comes from the JSON body, or for GET and DELETE from the query. */
  input: Entries;
  output: Output;
  status?: 201;
  mostBytes?: number;
  /** `request.signal` is aborted when the client has gone. */
  handle(
    input: v.InferOutput<v.ObjectSchema<Entries, undefined>>,
    services: Services,
    request: Request,
  ): v.InferOutput<Output> | Response | Promise<v.InferOutput<Output> | Response>;
}

export function operation<Entries extends v.ObjectEntries, Output extends v.GenericSchema>(
  given: Operation<Entries, Output>,
): Operation {
  return given as unknown as Operation;
}

export function routeOf({ route }: Operation) {
  const [method, path] = route.split(' ') as [string, string];
  return { method, path, hasBody: method === 'POST' || method === 'PUT', inPath: path.match(/(?<=:)\w+/g) ?? [] };
}

/** Gives what checks a request's values. A query's are text, and are first made the type that is asked for. */
export function inputParser({
  input,
}: Operation): (inUrl: Record<string, string[]>, body: object) => Record<string, unknown> {
  const schema = v.strictObject(input);
  const typed = ([name, texts]: [string, string[]]) => {
    const entry = Object.hasOwn(input, name) ? input[name] : undefined;
    const { type } = entry && 'wrapped' in entry ? (entry.wrapped as v.GenericSchema) : (entry ?? {});
    const text = texts.at(-1) as string;
    if (type === 'number') return [name, /^\d+$/.test(text) ? Number(text) : text];
    return [name, type === 'array' ? texts : type === 'boolean' ? text !== 'false' && text !== '0' : text];
  };
  return (inUrl, body) => {
    const result = v.safeParse(schema, { ...body, ...Object.fromEntries(Object.entries(inUrl).map(typed)) });
    if (result.success) return result.output;
    throw new UsageError(result.issues.map((issue) => complaint(issue, Object.keys(input))).join('; '));
  };
}

/** It never repeats a value, which may be a secret. */
function complaint({ path: parts, input, expected, message, kind }: v.BaseIssue<unknown>, names: string[]): string {
  const path = parts?.map(({ key }) => key as string | number) ?? [];
  const where = formatPath(path);
  if (expected === 'never') return `there is no "${where}"${path.length === 1 ? `: ${suggest(where, names)}` : ''}`;
  if (input === undefined) return `"${where}" is missing`;
  return `"${where}" ${kind === 'validation' && !message.startsWith('Invalid') ? message : `must be ${expected ?? 'a whole number'}`}`;
}
