import { randomUUID } from 'node:crypto';
import { serve, serveIfMain, upTo } from '../serve.mjs';

const USER = 'user17';
const PASSWORD = 'fixture-only';
const GOODS = ['Hex bolt', 'Hinge, brass', 'Hose clip 1/2"', 'Écrou borgne'];
const PRICES = ['19.90', '0.07', '1234.50', '8.00', '4.35'];
const NAV = `<nav><a href="/account">Account</a> <a href="/logout">Leave</a> <a href="/catalogue">Catalogue</a>
  <a href="/account?action=signout">Switch user</a></nav>`;

// Neighbouring ids are the same number once rounded to a double.
const makeProduct = (n) => ({
  id: `${9007199254740993000n + BigInt(n)}`,
  name: `${GOODS[n % GOODS.length]} no. ${n}`,
  material: n % 2 ? 'Steel & zinc' : 'Brass',
  variants: upTo((n % 3) + 1).map((v) => ({
    id: `${9107199254740993000n + BigInt(n * 10 + v)}`,
    size: `M${v * 4}`,
    price: PRICES[(n + v) % PRICES.length],
    stock: (n * v) % 7,
  })),
});

/** Ids, cursors and prices go out as bare JSON numbers, with every digit. */
const json = (value, status = 200) => ({
  status,
  headers: { 'content-type': 'application/json' },
  body: JSON.stringify(value).replace(/"(id|cursor|price)":"([\d.]+)"/g, '"$1":$2'),
});
const redirect = (location, headers) => ({ status: 302, headers: { location, ...headers } });

const publicView = ({ id, name, material, variants }) => ({
  id,
  name,
  descriptionHtml: `<p>Sold by the box.<dl><dt>Material<dd class="material">${material.replace('&', '&amp;')}</dl>`,
  variants: variants.map(({ stock: _stock, ...variant }) => variant),
});

/**
 * A supplier's portal. The session ends when page `expireAt` of the API is first asked for, and page `throttleAt` first
 * answers 429. `logins` lists the tokens given out, and `faults` the faults that were met.
 */
export async function startShop({ count = 350, password = PASSWORD, expireAt, throttleAt, ...options } = {}) {
  const products = upTo(count).map(makeProduct);
  const variants = products.flatMap((product) => product.variants);
  const formTokens = new Map();
  const sessions = new Map();
  const logins = [];
  const faults = [];
  const isFirst = (fault) => !faults.includes(fault) && faults.push(fault);

  const loginForm = (message = '') => {
    const [visitor, token] = [randomUUID(), randomUUID()];
    formTokens.set(visitor, token);
    const body = `${message}<form action="/search"><input name="q"></form>
      <form id="login" method="post" action="/login"><input type="hidden" name="csrf" value="${token}">
      <input name="user"><input type="password" name="password"><button>Log in</button></form>`;
    return { headers: { 'set-cookie': `session=${visitor}; Path=/; HttpOnly` }, body };
  };

  const logIn = (visitor, form) => {
    if (form.get('csrf') !== formTokens.get(visitor)) return { status: 403, body: 'Stale form' };
    formTokens.delete(visitor);
    if (form.get('user') !== USER || form.get('password') !== password) return loginForm('<p>Wrong password</p>');
    const [session, token] = [randomUUID(), randomUUID()];
    sessions.set(session, token);
    logins.push(token);
    return redirect('/account', { 'set-cookie': `session=${session}; Path=/; HttpOnly` });
  };

  const listProducts = (body) => {
    // Read from the source, since JSON.parse would round the cursor.
    const size = Number(body.match(/"size":\s*(\d+)/)?.[1]);
    const after = body.match(/"after":\s*(\d+|null)/)?.[1];
    const from = products.findIndex(({ id }) => id === after) + 1;
    if (!size || !/"active":\s*true/.test(body) || (from === 0 && after !== 'null'))
      return json({ error: 'size must be a number, active a boolean, and after an id or null' }, 400);

    const page = from / size + 1;
    if (page === expireAt && isFirst('expired')) {
      sessions.clear();
      return json({ error: 'session expired' });
    }
    if (page === throttleAt && isFirst('throttled')) return { status: 429, headers: { 'retry-after': '1' } };
    const items = products.slice(from, from + size);
    const cursor = from + size < count ? items.at(-1).id : null;
    return json({ total: variants.length, cursor, items: items.map(publicView) });
  };

  const answer = ({ method, path, query, headers, body }) => {
    if (path === '/robots.txt') return;
    const session = headers.cookie?.match(/session=([\w-]+)/)?.[1];
    const token = sessions.get(session);
    if (path === '/login') return method === 'POST' ? logIn(session, new URLSearchParams(body)) : loginForm();
    if (path === '/logout' || query.get('action') === 'signout') sessions.delete(session);

    if (path.startsWith('/api/')) {
      if (!token) return json({ error: 'session expired' });
      if (headers['x-api-token'] !== token) return json({ error: 'wrong token' }, 403);
      if (path === '/api/products' && method === 'POST') return listProducts(body);
      const variant = path === '/api/stock' && variants.find(({ id }) => id === query.get('variant'));
      return variant ? json({ id: variant.id, available: variant.stock }) : undefined;
    }
    if (!sessions.has(session)) return redirect('/login');
    const head = `<meta name="api-token" content="${token}">${NAV}`;
    if (path === '/account') return `${head}<h1>Hello, ${USER}</h1>`;
    if (path === '/catalogue') return `${head}<div id="grid" data-api="/api/products">Loading…</div>`;
  };
  return { ...(await serve(answer, options)), products, total: variants.length, logins, faults };
}

await serveIfMain(
  import.meta.url,
  () => startShop({ port: 8102, expireAt: 40, throttleAt: 60 }),
  `WINDROW_VAR_PASSWORD=${PASSWORD} `,
);
