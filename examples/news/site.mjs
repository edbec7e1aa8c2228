import { serve, serveIfMain, upTo } from '../serve.mjs';

const SECTIONS = {
  local: '本地',
  world: '国际',
  money: '财经',
  tech: '科技',
  sport: '体育',
  arts: '文化',
  health: '健康',
  farm: '农业',
};
const TOPICS = ['河堤加固工程完工', '早稻开始插秧', '夜间公交加开班次', '旧仓库改成图书馆', '山区新建气象站'];
const ADVERT = '<div class="advert"><p>广告：全场五折</p><img src="/ads/banner.svg"></div>';

/** This article has three pages, and is listed under both `local` and `world`. */
export const SHARED_ID = 1001;

function makeArticle(id, section, listPage) {
  const day = (id % 28) + 1;
  return {
    id,
    section,
    listPage,
    title: `${TOPICS[id % TOPICS.length]}（${id}）`,
    listed: listPage === 1 ? '3小时前' : `2026年3月${day}日`,
    day,
    pages: (id % 3) + 1,
    isFeature: id % 4 === 0,
    hasPhoto: id % 5 === 1,
  };
}

function listPage(section, articles) {
  const rows = articles.map(
    ({ id, title, listed }) =>
      `<li><span class=tag>[${SECTIONS[section]}]</span><a href="../a/${id}.html">${title}</a><span class=when>${listed}</span>`,
  );
  return `<title>${SECTIONS[section]}</title><ul class="news">${rows.join('\n')}<li class="advert"><a href="/ads/">推广</a></ul>`;
}

function articlePage({ id, title, pages, isFeature, hasPhoto }, page) {
  const photo = hasPhoto ? `<p><img src="/blank.gif" data-src="/photos/${id}-${page}.svg" alt="现场">` : '';
  const text = `<p>　　第${page}页上段，稿号${id}。${ADVERT}${photo}<p>第${page}页下段。<script>showAdvert()</script>`;
  const heading = page === 1 ? title : `${title}(${page})`;
  // On the last page, the same button leads to the next article.
  const next = `<a class="next" href="${page < pages ? `${id}_${page + 1}` : id + 1}.html">下一页</a>`;
  return isFeature
    ? `<div class="feature"><h2 class="headline">${heading}</h2><section class="story">${text}</section></div>${next}`
    : `<h1>${heading}</h1><div id="text">${text}</div><div class="pager">${next}</div>`;
}

/** Eight sections of 50 list pages, with `perPage` articles on each. The paths in `broken` answer 500. */
export async function startNews({ perPage = 2, broken = [], ...options } = {}) {
  let lastId = SHARED_ID - 1;
  const articles = Object.keys(SECTIONS).flatMap((section) =>
    upTo(50).flatMap((page) => upTo(perPage).map(() => makeArticle(++lastId, section, page))),
  );

  const answer = ({ path }) => {
    if (broken.includes(path)) return { status: 500, body: '服务器错误' };
    if (path.startsWith('/photos/')) {
      const body = `<svg xmlns="http://www.w3.org/2000/svg"><text y="20">${path}</text></svg>`;
      return { headers: { 'content-type': 'image/svg+xml' }, body };
    }
    const [, folder, name, number] = path.match(/^\/(\w+)\/(index|\d+)(?:_(\d+))?\.html$/) ?? [];
    if (number === '1') return;
    const page = Number(number ?? 1);
    if (folder === 'a') {
      const article = articles[name - SHARED_ID];
      return article && page <= article.pages ? articlePage(article, page) : undefined;
    }
    const listed = articles.filter(({ section, listPage }) => section === folder && listPage === page);
    if (folder === 'world' && page === 1) listed.push(articles[0]);
    return listed.length > 0 ? listPage(folder, listed) : undefined;
  };
  return { ...(await serve(answer, options)), articles };
}

await serveIfMain(import.meta.url, () => startNews({ port: 8101 }));
