import { type ServeOptions, serve } from '../server/serve.js';
import { EXIT, paint, show, tell } from './terminal.js';

export async function serveCommand(options: ServeOptions): Promise<void> {
  const onFault = (error: unknown) =>
    tell(paint('red', 'This is a fault in Windrow:'), paint(null, (error as Error).stack ?? String(error)));
  const given = process.env.WINDROW_TOKEN || undefined;
  const server = await serve({ ...options, token: given, onFault });
  tell(paint(null, `Windrow keeps its rules and runs in ${server.dir}. Open this link; Ctrl-C stops the server.`));
  // A token from the environment is kept out of logs.
  show([given ? server.url : server.link]);
  await new Promise((resolve) => process.once('SIGINT', resolve).once('SIGTERM', resolve));
  // The state is safe at any moment, so a second signal may end the process on the spot.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(EXIT.stopped));
  await server.close();
}
