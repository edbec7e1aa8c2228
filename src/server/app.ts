import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { type Context, Hono } from 'hono';
import mime from 'mime';
import { VERSION } from '../rule/defaults.js';
import { UsageError } from '../rule/errors.js';
import { decodeUserText } from '../rule/files.js';
import { isMap } from '../rule/shapes.js';
import { OPERATIONS } from './api/index.js';
import { inputParser, routeOf } from './api/operation.js';
import { checkHost, checkOrigin, checkToken, type Env } from './guard.js';
import { HttpError } from './http-error.js';
import type { Services } from './services.js';
import { viewRoutes } from './view.js';

export interface Access {
  token: string;
  /** Requests a second from one address. */
  rate: number;
  hostNames: string[];
  takesAnyAddress: boolean;
}

const BODY_BYTES = 4 << 20;
const HEADERS = new Map([
  ['x-content-type-options', 'nosniff'],
  ['referrer-policy', 'no-referrer'],
  ['cache-control', 'no-store'],
]);
// CodeMirror writes its styles into the page.
const WORKBENCH_POLICY =
  "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

export function createApp(services: Services, { token, rate, hostNames, takesAnyAddress }: Access): Hono<Env> {
  const { metrics, runs, editing, settings } = services;
  const app = new Hono<Env>();
  app.use(async (context, next) => {
    for (const [name, value] of HEADERS) context.env.outgoing.setHeader(name, value);
    await next();
    metrics.countReply(context.res.status);
  });
  app.get('/healthz', (context) => context.json({ status: 'ok' }));
  app.use(checkHost(hostNames, takesAnyAddress));

  app.get('/', () => built('workbench/index.html', { 'content-security-policy': WORKBENCH_POLICY }));
  app.get('/assets/:name{[\\w-]+\\.(?:js|css|svg)}', (context) => built(`workbench/${context.req.param('name')}`));
  app.route('/view', viewRoutes(editing));

  app.use(checkOrigin, checkToken(token, rate));
  app.get('/metrics', (context) =>
    context.text(metrics.render(runs.list(), services.clusterStatus), 200, {
      'content-type': 'text/plain; version=0.0.4; charset=utf-8',
    }),
  );
  app.get('/api', (context) => context.json({ name: 'windrow', version: VERSION, openapi: '/api/openapi.json' }));
  app.get('/api/openapi.json', () => built('openapi.json'));
  app.get('/api/rule.schema.json', () => built('rule.schema.json'));
  for (const operation of Object.values(OPERATIONS).flat()) {
    const { method, path, hasBody } = routeOf(operation);
    const parse = inputParser(operation);
    app.on(method, `/api${path}`, async (context) => {
      const { req, env } = context;
      const inPath = Object.fromEntries(Object.entries(req.param()).map(([name, value]) => [name, [value as string]]));
      const body = hasBody ? await bodyOf(env.incoming, operation.mostBytes ?? BODY_BYTES) : {};
      const output = await operation.handle(parse({ ...req.queries(), ...inPath }, body), services, req.raw);
      return output instanceof Response ? output : context.json(output as object, operation.status ?? 200);
    });
  }

  app.notFound((context) =>
    refuse(context, new HttpError(404, 'there is nothing here; /api/openapi.json describes the API')),
  );
  return app.onError((error, context) => {
    if (error instanceof UsageError)
      return refuse(context, error instanceof HttpError ? error : new HttpError(400, error.message));
    settings.onFault(error);
    return context.json({ error: "a fault in Windrow; the server's log has the details" }, 500);
  });
}

function refuse(context: Context, { status, message, details }: HttpError): Response {
  if (status === 401) context.header('www-authenticate', 'Bearer');
  if (status === 429 || status === 503) context.header('retry-after', '1');
  return context.json({ error: message, ...details }, status);
}

/** A file that the build has put into `dist`. */
function built(path: string, headers: Record<string, string> = {}): Response {
  try {
    const body = readFileSync(new URL(`../${path}`, import.meta.url));
    return new Response(body, { headers: { 'content-type': `${mime.getType(path)}; charset=utf-8`, ...headers } });
  } catch {
    throw new HttpError(404, 'there is no such file');
  }
}

async function bodyOf(incoming: IncomingMessage, mostBytes: number): Promise<object> {
  const tooLarge = () => new HttpError(413, `the body is larger than ${mostBytes >> 20} MB`);
  if (Number(incoming.headers['content-length']) > mostBytes) throw tooLarge();
  const chunks: Buffer[] = [];
  let length = 0;
  await new Promise((resolve, reject) => {
    incoming.on('end', resolve).on('error', () => reject(new UsageError('the body was cut short')));
    incoming.on('data', (chunk: Buffer) => {
      length += chunk.length;
      if (length > mostBytes) reject(tooLarge());
      else chunks.push(chunk);
    });
  });
  let body: unknown;
  try {
    body = length === 0 ? {} : JSON.parse(decodeUserText(Buffer.concat(chunks)));
  } catch {
    // The parser's message quotes the text, which may hold a secret.
    throw new UsageError('the body is not JSON');
  }
  if (!isMap(body)) throw new UsageError('the body must be a JSON object');
  return body;
}
