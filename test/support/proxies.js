import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { onTestFinished } from 'vitest';

/** Listens on loopback until the test ends. `sockets` are the open connections, and `opened()` counts all there were. */
export async function listen(server) {
  const sockets = new Set();
  let opened = 0;
  server.on('connection', (socket) => {
    opened++;
    sockets.add(socket);
    socket.on('error', () => {}).on('close', () => sockets.delete(socket));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  const { port } = server.address();
  return { port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}`, sockets, opened: () => opened };
}

/** Whatever host they are asked for, these proxies connect to loopback. */
function tunnel(client, port, granted, failed) {
  const target = net.connect(port, '127.0.0.1', () => {
    client.write(granted);
    client.pipe(target).pipe(client);
  });
  target.on('error', () => client.end(failed));
  client.on('error', () => {}).on('close', () => target.destroy());
}

/** `login` is `user:password`. With a `certificate`, it speaks TLS. `asked` lists the request lines. */
export async function httpProxy({ login, certificate } = {}) {
  const asked = [];
  const admits = ({ method, url, headers }) => {
    asked.push(`${method} ${url}`);
    return !login || headers['proxy-authorization'] === `Basic ${Buffer.from(login).toString('base64')}`;
  };
  const server = certificate ? https.createServer(certificate) : http.createServer();
  server.on('request', (request, response) => {
    if (!admits(request)) return response.writeHead(407).end();
    const { port, pathname, search } = new URL(request.url);
    const { 'proxy-authorization': _login, ...headers } = request.headers;
    const options = { host: '127.0.0.1', port, path: pathname + search, method: request.method, headers, agent: false };
    const onward = http.request(options, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.pipe(onward.on('error', () => response.writeHead(502).end()));
  });
  server.on('connect', (request, socket) => {
    if (!admits(request)) return socket.end('HTTP/1.1 407 Who\r\n\r\n');
    tunnel(socket, request.url.split(':').at(-1), 'HTTP/1.1 200 OK\r\n\r\n', 'HTTP/1.1 502 Bad Gateway\r\n\r\n');
  });
  return { ...(await listen(server)), asked };
}

/** SOCKS 4, 4a and 5. `asked` lists the hosts. */
export async function socksProxy({ login } = {}) {
  const asked = [];
  const next = async (socket) => (await once(socket, 'data'))[0];

  const version4 = (socket, request) => {
    const reply = (code) => Buffer.from([0, code, 0, 0, 0, 0, 0, 0]);
    const [user, name] = request.toString('utf8', 8).split('\0');
    if (login && user !== login.split(':')[0]) return socket.end(reply(0x5d));
    asked.push(name || request.subarray(4, 8).join('.'));
    tunnel(socket, request.readUInt16BE(2), reply(0x5a), reply(0x5b));
  };
  const version5 = async (socket) => {
    const reply = (code) => Buffer.from([5, code, 0, 1, 0, 0, 0, 0, 0, 0]);
    socket.write(Buffer.from([5, login ? 2 : 0]));
    if (login) {
      const given = await next(socket);
      const userEnd = 2 + given[1];
      const isKnown = `${given.subarray(2, userEnd)}:${given.subarray(userEnd + 1)}` === login;
      if (!isKnown) return socket.end(Buffer.from([1, 1]));
      socket.write(Buffer.from([1, 0]));
    }
    const request = await next(socket);
    asked.push(request[3] === 3 ? `${request.subarray(5, -2)}` : request.subarray(4, -2).join('.'));
    tunnel(socket, request.readUInt16BE(request.length - 2), reply(0), reply(5));
  };
  const server = net.createServer((socket) => {
    socket.once('data', (greeting) => (greeting[0] === 4 ? version4 : version5)(socket, greeting));
  });
  return { ...(await listen(server)), asked };
}
