import { createMultibyteEncoder } from '@exodus/bytes/multi-byte.js';
import { serve, serveIfMain, upTo } from '../serve.mjs';

const THREADS_PER_PAGE = 10;
const POSTS_PER_PAGE = 8;
const STICKY = [1, 2];
// 碶, 堃 and 囧 are in GBK, but not in the GB2312 that the pages claim to be.
const TOPICS = ['老碶闸修缮记录', '矿石收音机调试', '堃字怎么读', '阳台种葱囧事'];
const SEARCH_WORD = '碶闸';

const encode = createMultibyteEncoder('gbk');
const gbk = (text) => Buffer.from(encode(text));
const escaped = (text) => gbk(text).toString('hex').toUpperCase().replace(/../g, '%$&');
const html = (body) => ({
  headers: { 'content-type': 'text/html' },
  body: gbk(`<html><head><meta http-equiv="Content-Type" content="text/html; charset=gb2312"></head><body>${body}`),
});

function makeThread(id, isArchived, fileName) {
  const posts = upTo(((id * 7) % 20) + 1).map((floor) => ({
    id: id * 100 + floor,
    author: `user${(id * floor) % 90}`,
    text: `第${floor}楼：碶闸旁的水位 < ${id} 厘米，囧。`,
  }));
  if (id % 10 === 3) {
    const bytes = Buffer.from(upTo(100_000).map((n) => (n * id) % 251));
    posts.at(-1).file = { name: `${fileName}${id}.zip`, bytes };
  }
  return { id, title: `${TOPICS[isArchived ? 0 : id % TOPICS.length]}（${id}）`, isArchived, posts };
}

/** Each list shows a thread under three addresses, and the forms take turns. */
function threadRow({ id, title }, page, sid) {
  const forms = [
    `viewthread.php?tid=${id}&amp;extra=page%3D${page}&amp;sid=${sid}`,
    `thread-${id}-1.html?sid=${sid}`,
    `viewthread.php?sid=${sid}&page=1&tid=${id}&highlight=${escaped(SEARCH_WORD)}#top`,
  ];
  const [subject, ...others] = upTo(3).map((n) => forms[(id + page + n) % 3]);
  return `<tr class=thread><td><a class=subject href="${subject}">${title}</a>
    <td>${others.map((href) => `<a href="${href}">查看</a>`).join(' ')}`;
}

/** No element holds just one post: tags are left open, or closed without being opened. Only the comments are reliable. */
function postSource({ id, author, text, file }, sid) {
  const quote = id % 2 ? '' : '<div class=quote>引用：<div class=quote>更早的话</div>楼上的话</div>';
  const link = file ? `<a class=attach href="attachment.php?aid=${id}&amp;sid=${sid}">下载附件</a>` : '';
  return `<!-- post ${id} --><a name=pid${id}></a><div><font color=gray>作者：<b>${author}</font> 发表</td>
    <!-- text -->${quote}<font size=2><i>${text.replace('<', '&lt;')}</span><!-- /text -->
    ${link}<p>签名：路过<!-- /post -->`;
}

/**
 * A board of `count` threads, and three archived ones that only the search finds. From its `banAt`th page it answers
 * twice with a ban. With `cutFiles`, each attachment breaks off halfway the first time.
 */
export async function startForum({ count = 200, banAt = Infinity, cutFiles, fileName = '堃记草图', ...options } = {}) {
  const threads = upTo(count + 3).map((id) => makeThread(id, id > count, fileName));
  const listed = threads.filter(({ id, isArchived }) => !isArchived && !STICKY.includes(id));
  const cut = new Set();
  let served = 0;

  const board = (page, sid) => {
    const shown = listed.slice((page - 1) * THREADS_PER_PAGE, page * THREADS_PER_PAGE);
    const rows = [...STICKY.map((id) => threads[id - 1]), ...shown].map((thread) => threadRow(thread, page, sid));
    const hasMore = page * THREADS_PER_PAGE < listed.length;
    const next = hasMore ? `<a class=next href="forumdisplay.php?fid=1&page=${page + 1}&sid=${sid}">下一页</a>` : '';
    return html(`<table>${rows.join('\n')}</table>${next}`);
  };

  const search = (body, sid) => {
    // Browsers leave a second byte unescaped if it is a letter, so compare bytes.
    const word = body.match(/(?:^|&)word=([^&]*)/)?.[1] ?? '';
    const bytes = word.replace(/%(..)/g, (_all, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
    const isUnderstood = body.includes('formhash=5e1f') && gbk(SEARCH_WORD).equals(Buffer.from(bytes, 'latin1'));
    const found = threads.filter(({ title }) => isUnderstood && title.includes(SEARCH_WORD));
    return html(`<table>${found.map((thread) => threadRow(thread, 1, sid)).join('\n')}</table>`);
  };

  const threadPage = ({ id, title, posts }, page, sid) => {
    const shown = posts.slice((page - 1) * POSTS_PER_PAGE, page * POSTS_PER_PAGE);
    const hasMore = page * POSTS_PER_PAGE < posts.length;
    const next = hasMore ? `<a class=next href="viewthread.php?tid=${id}&page=${page + 1}&sid=${sid}">下一页</a>` : '';
    const heading = page === 1 ? `<h1>${title}</h1>` : '';
    return html(`${heading}<table><tr><td>${shown.map((post) => postSource(post, sid)).join('\n')}${next}`);
  };

  const attachment = (postId, { referer, range }) => {
    const file = threads[Math.floor(postId / 100) - 1]?.posts[(postId % 100) - 1]?.file;
    if (!file) return;
    if (!referer?.includes('thread')) return { ...html('请勿盗链'), status: 403 };
    const { length } = file.bytes;
    const headers = {
      'content-type': 'application/octet-stream',
      'content-disposition': `attachment; filename="${gbk(file.name).toString('latin1')}"`,
      'accept-ranges': 'bytes',
      etag: `"${postId}"`,
    };
    const from = Number(range?.match(/^bytes=(\d+)-$/)?.[1] ?? 0);
    if (from > 0) {
      headers['content-range'] = `bytes ${from}-${length - 1}/${length}`;
      return { status: 206, headers, body: file.bytes.subarray(from) };
    }
    const isCut = cutFiles && !cut.has(postId);
    cut.add(postId);
    return { headers, body: file.bytes, cutAfter: isCut ? length / 2 : 0 };
  };

  const answer = (request) => {
    const { method, path, query, headers, body } = request;
    if (path === '/robots.txt') return;
    if (path === '/attachment.php') return attachment(Number(query.get('aid')), headers);
    const sid = (++served * 7919).toString(36);
    request.isBanned = served >= banAt && served < banAt + 2;
    if (request.isBanned) return html('<h1>提示</h1>您的访问过于频繁，请稍后再试。');

    if (path === '/')
      return html(`<a class=board href="forumdisplay.php?fid=1&sid=${sid}">闲聊</a>
        <form id=search method=post action="search.php?sid=${sid}">
        <input type=hidden name=formhash value=5e1f><input name=word></form>`);
    if (path === '/forumdisplay.php') return board(Number(query.get('page') ?? 1), sid);
    if (path === '/search.php' && method === 'POST') return search(body, sid);
    const [, id, page] =
      path === '/viewthread.php'
        ? [path, query.get('tid'), query.get('page') ?? 1]
        : (path.match(/^\/thread-(\d+)-(\d+)\.html$/) ?? []);
    if (!threads[id - 1]) return;
    request.threadPage = `${id}/${page}`;
    return threadPage(threads[id - 1], Number(page), sid);
  };
  return { ...(await serve(answer, options)), threads };
}

await serveIfMain(import.meta.url, () => startForum({ port: 8103, banAt: 100, cutFiles: true }));
