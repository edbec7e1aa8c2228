// A seed shop with a paged list, detail pages and a search.
import { NOT_FOUND } from '../support/site.js';

const NAMES = [
  ...['Pak choi', 'Garlic chives', 'Daikon', 'Snow pea', 'Winter melon', 'Yardlong bean', 'Water spinach', 'Celtuce'],
  ...['Bitter gourd', 'Choy sum', 'Mizuna', 'Shiso', 'Amaranth', 'Burdock', 'Tatsoi', 'Luffa', 'Kai-lan', 'Mitsuba'],
];
const SEASONS = ['spring', 'summer', 'autumn'];
const ON_PAGE = 6;

export const SEEDS = NAMES.map((name, index) => ({
  id: index + 1,
  name,
  price: (195 + ((index * 35) % 180)) / 100,
  blurb: `Sow in ${SEASONS[index % 3]}; ready in ${35 + index * 4} days.`,
  code: `SD-${1040 + index * 7}`,
  depth: `${1 + (index % 3)} cm`,
}));

const STYLE = `
  body { margin: 0; font: 14px/1.45 sans-serif; color: #2c2a26; background: #fbf8f2 }
  header { display: flex; gap: 18px; padding: 10px 22px; background: #40351f; color: #fff } header a { color: #e9dcb9 }
  main { padding: 8px 22px } h1 { font-size: 19px; margin: 6px 0 10px }
  .grid { display: grid; grid-template-columns: repeat(3, 1fr); gap: 10px; margin: 0; padding: 0; list-style: none }
  .product { padding: 9px 9px 9px 66px; background: #fff; border: 1px solid #e6dfcf; border-radius: 6px }
  .product img { float: left; margin-left: -57px } .product h2 { margin: 0; font-size: 15px } .product p { margin: 2px 0; font-size: 12px }
  a { color: #7a4a12; text-decoration: none } .price { font-weight: bold } .pager { padding: 10px 0 } .pager * { margin-right: 10px }
  th, td { padding: 3px 16px 3px 0; text-align: left }`;

const layout = (title, main) =>
  `<!doctype html><meta charset="utf-8"><title>${title}</title><link rel="stylesheet" href="/shop.css">
  <header><b>Hedgerow Seeds</b><a href="/">Vegetables</a><a href="/about">About</a></header><main>${main}</main>`;

const card = ({ id, name, price, blurb }) =>
  `<li class="product css-1x9fk2"><img src="/photo/${id}.svg" width="48" height="48" alt=""><h2><a href="/seed/${id}">${name}</a></h2>
  <p class="blurb">${blurb}</p><span class="price">£${price.toFixed(2)}</span></li>`;

function list(title, seeds, page, linkTo) {
  const next = page * ON_PAGE < seeds.length ? `<a class="next" href="${linkTo(page + 1)}">Next ›</a>` : '';
  const previous = page > 1 ? `<a href="${linkTo(page - 1)}">‹ Previous</a>` : '';
  const cards = seeds.slice((page - 1) * ON_PAGE, page * ON_PAGE).map(card);
  return layout(
    title,
    `<h1>${title}</h1><ul class="grid">${cards.join('')}</ul><div class="pager">${previous}<span>Page ${page}</span>${next}</div>`,
  );
}

export function shop({ url }) {
  const { pathname, searchParams } = new URL(url, 'http://shop');
  const [page, id] = [Number(searchParams.get('page') ?? 1), Number(/\d+/.exec(pathname))];
  const seed = SEEDS[id - 1];
  if (pathname === '/') return list('Asian vegetables', SEEDS, page, (to) => `/?page=${to}`);
  if (pathname === '/find') {
    const q = searchParams.get('q');
    const found = SEEDS.filter(({ blurb }) => blurb.toLowerCase().includes(q));
    return list('Results', found, page, (to) => `/find?q=${encodeURIComponent(q)}&page=${to}`);
  }
  if (pathname === '/shop.css') return { headers: { 'content-type': 'text/css' }, body: STYLE };
  if (pathname.startsWith('/photo/')) {
    const body = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 8 8"><rect width="8" height="8" rx="1" fill="hsl(${50 + id * 17} 45% 85%)"/><path d="M2 6Q2 2 6 2Q6 6 2 6" fill="hsl(${50 + id * 17} 50% 38%)"/></svg>`;
    return { headers: { 'content-type': 'image/svg+xml' }, body };
  }
  if (!pathname.startsWith('/seed/') || !seed) return NOT_FOUND;
  return layout(
    seed.name,
    `<h1>${seed.name}</h1><table><tr><th>Code</th><td>${seed.code}</td></tr><tr><th>Depth</th><td>${seed.depth}</td></tr></table>`,
  );
}
