import { type ServeOptions, serve } from '../server/serve.js';
import { tellFault } from './errors.js';
import { keepHeapsSmall } from './run.js';
import { paint, show, tell, untilSignalled } from './terminal.js';

export async function serveCommand(options: ServeOptions): Promise<void> {
  keepHeapsSmall();
  const signalled = untilSignalled();
  const given = process.env.WINDROW_TOKEN || undefined;
  const server = await serve({
    ...options,
    token: given,
    onFault: tellFault,
    onNotice: (message) => tell(paint(null, message)),
  });
  tell(paint(null, `Windrow keeps its rules and runs in ${server.dir}. Open this link; Ctrl-C stops the server.`));
  // A token from the environment is kept out of logs.
  show([given ? server.url : server.link]);
  await signalled;
  await server.close();
}
