import { onTestFinished } from 'vitest';
import { cliPath, folder } from './windrow.js';

/** `windrow serve`, in a process of its own, with its data in `data` of a temporary folder. It asks no built-in engine. */
export async function startServer({ home = folder(), flags = [], env, hasBuiltinEngines = false } = {}) {
  const words = [
    'serve',
    '--port',
    '0',
    '--data',
    'data',
    ...(hasBuiltinEngines ? [] : ['--no-builtin-engines']),
    ...flags,
  ];
  const ended = home.start(process.execPath, [cliPath, ...words], env);
  const link = await Promise.race([
    new Promise((resolve) => ended.child.stdout.once('data', (text) => resolve(text.trim()))),
    ended.then(({ stderr }) => Promise.reject(new Error(stderr))),
  ]);
  const stop = (signal = 'SIGTERM') => {
    ended.child.kill(signal);
    return ended;
  };
  onTestFinished(() => stop('SIGKILL'));
  const { origin: url, searchParams } = new URL(link);
  const token = searchParams.get('token') ?? env.WINDROW_TOKEN;

  const send = (method, path, body) =>
    fetch(url + path, { method, headers: { authorization: `Bearer ${token}` }, body: body && JSON.stringify(body) });
  /** Gives the reply's body, with its status as `code`. */
  const ask = async (method, path, body) => {
    const response = await send(method, `/api${path}`, body);
    return { ...(await response.json()), code: response.status };
  };
  const must = async (...request) => {
    const reply = await ask(...request);
    if (reply.code >= 300) throw new Error(`${request[0]} ${request[1]}: ${reply.code} ${reply.error}`);
    return reply;
  };
  const until = async (path, test) => {
    for (;;) {
      const reply = await must('GET', path);
      if (test(reply)) return reply;
      await new Promise((resolve) => setTimeout(resolve, 40));
    }
  };
  const save = (name, rule) =>
    must('POST', '/rules', { name, text: typeof rule === 'string' ? rule : JSON.stringify(rule) });
  const settled = (id) => until(`/runs/${id}`, ({ status }) => status !== 'queued' && status !== 'running');
  const run = async (rule, wish) => settled((await must('POST', '/runs', { rule, ...wish })).id);
  return { home, url, link, token, send, ask, must, until, save, settled, run, stop };
}
