import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { onTestFinished } from 'vitest';
import { redisPath } from './environment.js';
import { deadUrl } from './site.js';
import { certificate } from './tls.js';
import { cliPath, folder } from './windrow.js';

/** A redis-server on loopback that saves nothing, so it comes back empty. */
export async function startRedis({ password, usesTls = false } = {}) {
  const { port } = new URL(await deadUrl());
  const home = folder(usesTls ? { 'cert.pem': certificate().cert, 'key.pem': certificate().key } : {});
  const tls = [
    '--port',
    '0',
    '--tls-port',
    port,
    '--tls-cert-file',
    'cert.pem',
    '--tls-key-file',
    'key.pem',
    '--tls-auth-clients',
    'no',
  ];
  const words = [
    '--bind',
    '127.0.0.1',
    '--save',
    '',
    ...(usesTls ? tls : ['--port', port]),
    ...(password ? ['--requirepass', password] : []),
  ];
  let server;
  const start = async () => {
    server = spawn(redisPath, words, { cwd: home.dir });
    await saying(server, 'stdout', /Ready to accept/);
  };
  const stop = async () => {
    if (server.kill('SIGKILL')) await once(server, 'exit');
  };
  await start();
  onTestFinished(stop);
  const url = `redis${usesTls ? 's' : ''}://${password ? `:${encodeURIComponent(password)}@` : ''}127.0.0.1:${port}`;
  const connect = () => {
    const client = new Redis(url).on('error', () => {});
    onTestFinished(() => client.disconnect());
    return client;
  };
  return { url, start, stop, connect, caPath: home.path('cert.pem') };
}

/** Waits for a process to say something, from now on. */
export function saying(child, stream, pattern) {
  return new Promise((resolve, reject) => {
    let text = '';
    child[stream].on('data', (piece) => {
      text += piece;
      if (pattern.test(text)) resolve(text);
    });
    child.on('close', () => reject(new Error(`it ended without saying ${pattern}: ${text}`)));
  });
}

/** `windrow worker`, in a process and a folder of its own. */
export async function startWorker(url, name, { home = folder(), flags = [], env } = {}) {
  const ended = home.start(
    process.execPath,
    [cliPath, 'worker', '--redis', url, '--name', name, '--threads', '1', ...flags],
    env,
  );
  await saying(ended.child, 'stderr', /requests at a time/);
  return { ended, child: ended.child, home };
}

export async function until(test) {
  while (!(await test())) await sleep(10);
}
