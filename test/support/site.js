import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';

/**
 * Serves a site on loopback until the test ends. `routes` is a function, or a map from path and query to an answer.
 * An answer is a body, `{ status, headers, body }`, or a function of the request and response that gives one
 * (or gives nothing, and answers by itself). All else is 404.
 */
export async function serve(routes) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const body = Buffer.concat(await incoming.toArray()).toString('latin1');
    const request = {
      url: incoming.url,
      method: incoming.method,
      headers: incoming.headers,
      body,
      at: performance.now(),
    };
    requests.push(request);
    const route = typeof routes === 'function' ? routes : (routes[request.url] ?? { status: 404 });
    const answer = typeof route === 'function' ? await route(request, response) : route;
    if (answer === undefined) return;
    const {
      status = 200,
      headers,
      body: content,
    } = typeof answer === 'string' || Buffer.isBuffer(answer) ? { body: answer } : answer;
    response.writeHead(status, { 'content-type': 'text/html', ...headers }).end(content);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const host = `127.0.0.1:${server.address().port}`;
  const paths = () => requests.map(({ url }) => url).filter((url) => url !== '/robots.txt');
  return { host, url: `http://${host}`, requests, paths };
}

/** An address on loopback at which nothing listens. */
export async function deadUrl() {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return `http://127.0.0.1:${port}`;
}

export const NOT_FOUND = { status: 404 };
export const redirect = (location, status = 302) => ({ status, headers: { location } });
export const json = (body) => ({
  headers: { 'content-type': 'application/json' },
  body: typeof body === 'string' ? body : JSON.stringify(body),
});
export const linksTo = (...hrefs) => hrefs.map((href) => `<a href="${href}">link</a>`).join('');

/** Text with raw bytes in it, written as `<E9 46>`. */
export function bytes(text) {
  const toBytes = (_all, hex) => Buffer.from(hex.replaceAll(' ', ''), 'hex').toString('latin1');
  return Buffer.from(text.replace(/<((?:[0-9A-F]{2} ?)+)>/g, toBytes), 'latin1');
}
