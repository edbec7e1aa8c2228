import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { fileURLToPath } from 'node:url';
import { runCommand } from './run.js';
import { paint, tell } from './terminal.js';

const DEMO = new URL('../../demo/', import.meta.url);

/** Serves the bundled site on loopback and harvests it with the bundled rule. */
export async function demoCommand(options: { output?: string[] }): Promise<number> {
  const server = createServer(async (request, response) => {
    const name = /^\/([\w-]+\.(?:html|txt))$/.exec(request.url === '/' ? '/index.html' : (request.url ?? ''))?.[1];
    const body = name && (await readFile(new URL(`site/${name}`, DEMO)).catch(() => undefined));
    response
      .writeHead(body ? 200 : 404, { 'content-type': name?.endsWith('.txt') ? 'text/plain' : 'text/html' })
      .end(body);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const site = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const rule = fileURLToPath(new URL('seeds.yaml', DEMO));
  tell(
    `A small seed shop is being served at ${site}. This rule harvests it:`,
    '',
    paint('dim', readFileSync(rule, 'utf8')),
  );
  try {
    return await runCommand(rule, { ...options, vars: { site } });
  } finally {
    server.close();
  }
}
