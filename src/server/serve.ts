import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { DEFAULTS } from '../rule/defaults.js';
import { UsageError } from '../rule/errors.js';
import { createApp } from './app.js';
import { Cluster } from './cluster.js';
import { DataFolder } from './data-folder.js';
import { Services } from './services.js';

export interface ServeOptions {
  /** The folder of the rules, their history and their runs. */
  data?: string | undefined;
  /** 0 for any free one. */
  port?: number | undefined;
  /** The address to listen on; loopback by default. */
  host?: string | undefined;
  /** Further names that requests may call the server by, as behind a reverse proxy. */
  allowHost?: string[] | undefined;
  /** Let rules reach private addresses though others can reach the server. */
  allowPrivate?: boolean | undefined;
  /** In place of the generated one. */
  token?: string | undefined;
  /** Requests a second from one address. */
  rate?: number | undefined;
  /** Runs at once. */
  parallel?: number | undefined;
  /** Runs kept of each rule, beside its last finished one. */
  keepRuns?: number | undefined;
  builtinEngines?: boolean | undefined;
  /** The URL of a Redis server, whose workers then fetch the pages of runs. */
  redis?: string | undefined;
  onNotice?: ((message: string) => void) | undefined;
  /** Told of faults in Windrow, which end one request or run. */
  onFault?: ((error: unknown) => void) | undefined;
}

export interface Server {
  url: string;
  token: string;
  /** Opens the workbench. It carries the token. */
  link: string;
  dir: string;
  /** Runs that are under way go on at the next start. */
  close(): Promise<void>;
}

const LEAST_TOKEN_LENGTH = 16;

export async function serve(options: ServeOptions = {}): Promise<Server> {
  const { data, port, host, rate, parallel, keepRuns } = {
    ...DEFAULTS.serve,
    ...Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)),
  };
  const {
    allowHost = [],
    allowPrivate = false,
    builtinEngines = true,
    redis,
    onNotice = () => {},
    onFault = console.error,
  } = options;
  for (const [name, value] of Object.entries({ rate, parallel, keepRuns }))
    if (!(Number.isInteger(value) && value >= 1)) throw new UsageError(`${name} must be a whole number, 1 or more`);
  if (options.token !== undefined && !new RegExp(`^[\\w.~+/=-]{${LEAST_TOKEN_LENGTH},}$`).test(options.token))
    throw new UsageError(`a token must have at least ${LEAST_TOKEN_LENGTH} letters and digits, and no spaces`);
  if (host === '') throw new UsageError('the host is empty; 0.0.0.0 stands for all addresses');

  const server = createServer();
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new UsageError(
      `cannot listen on ${host}:${port}: ${code === 'EADDRINUSE' ? 'it is in use; --port names another' : message}`,
    );
  }
  const bound = server.address() as AddressInfo;
  const isLoopback = /^(?:127\.|::1$)/.test(bound.address);
  const folder = new DataFolder(data);
  let services: Services;
  let cluster: Cluster | undefined;
  try {
    cluster = redis === undefined ? undefined : await Cluster.connect(redis, onNotice);
    const mayReachPrivate = allowPrivate || (isLoopback && allowHost.length === 0);
    services = new Services(
      folder,
      {
        mayReachPrivate,
        parallel,
        keep: keepRuns,
        hasBuiltinEngines: builtinEngines,
        redis,
        onFault,
      },
      cluster,
    );
  } catch (error) {
    server.close();
    cluster?.close();
    throw error;
  }
  const token = options.token ?? folder.token();
  const app = createApp(services, { token, rate, hostNames: [host, ...allowHost], takesAnyAddress: !isLoopback });
  // The host program's own Request and Response are not ours to replace.
  server.on('request', getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  services.open();

  const shown = /^(?:0\.0\.0\.0|::)$/.test(host) ? '127.0.0.1' : isIPv6(host) ? `[${host}]` : host;
  const url = `http://${shown}:${bound.port}`;
  let closing: Promise<void> | undefined;
  const close = () => {
    server.close().closeAllConnections();
    closing ??= services.close();
    return closing;
  };
  return { url, token, link: `${url}/?token=${encodeURIComponent(token)}`, dir: folder.dir, close };
}
