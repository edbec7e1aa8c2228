import type { ServeOptions, Server } from './serve.js';

export type { ServeOptions, Server };

/** Starts the workbench and the HTTP API. A program that never does loads none of their code. */
export async function serve(options?: ServeOptions): Promise<Server> {
  return (await import('./serve.js')).serve(options);
}
