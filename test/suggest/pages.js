// Made-up pages in the layouts that sites use. Each list stands among menus, a sidebar and a footer.
export const times = (count, make) => Array.from({ length: count }, (_, at) => make(at + 1)).join('');

export const headline = (n) => `关于开展第${n}批农村公路养护工程的通知`;
export const english = (n) => `Council approves plan number ${n} for the harbour`;
export const sentences = (n) =>
  `The harbour board met for the ${n}th time, and heard from fishers, traders and the town's engineer. `;
const link = (n, text = headline(n), more = '') => `<a href="/a/${n}.html" ${more}>${text}</a>`;
const day = (n) => `2026-03-${String(n).padStart(2, '0')}`;

/** No tag or class says what the parts around the content are. */
export const framed = (content, head = '<title>通知公告</title>') => `<!doctype html><head>${head}</head>
  <div class="a1"><ul>${times(12, (n) => `<li><a href="/c/${n}">栏目${n}</a><ul>${times(8, (m) => `<li><a href="/c/${n}/${m}">子栏目${n}${m}</a></li>`)}</ul></li>`)}</ul></div>
  <div class="b2">${content}</div>
  <div class="c3"><h3>热点</h3><ul>${times(5, (n) => `<li><a href="/hot/${n}">本周最受关注的消息之${n}</a></li>`)}</ul></div>
  <div class="d4">${times(30, (n) => `<a href="http://other${n}.test/">某某第${n}厅</a> | `)}<p>版权所有 某某市人民政府</p></div>`;

const second = { title: headline(2), link: 'http://s.test/a/2.html', date: day(2) };
const inEnglish = { title: english(2), link: second.link };

/** By layout: its eight rows, and what the second is to give. */
export const LISTS = {
  'several lists with separators': [
    times(
      2,
      (part) =>
        `<ul>${times(4, (n) => `<li><span>[${day(4 * part - 4 + n)}]</span>${link(4 * part - 4 + n)}</li>`)}<li class="line"></li></ul>`,
    ),
    second,
  ],
  'a layout table with a heading and separators': [
    `<table><tr><td><table><tr><td>序号</td><td>标题</td><td>单位</td><td>发布日期</td></tr>${times(8, (n) => `<tr><td>${n}</td><td>${link(n)}</td><td>第${n}局</td><td>2026年3月${n}日</td></tr><tr><td colspan=4><img src=line.gif></td></tr>`)}<tr><td colspan=4>共8条 <a href="?p=2">下一页</a></td></tr></table></td></tr></table>`,
    { ...second, 单位: '第2局' },
  ],
  'a table for each row': [
    times(
      8,
      (n) => `<table width=100%><tr><td><img src=dot.gif></td><td>${link(n)}</td><td>${day(n)}</td></tr></table>`,
    ),
    second,
  ],
  'titles that are cut short': [
    `<ul>${times(8, (n) => `<li>${link(n, `${headline(n).slice(0, 10)}...`, `title="${headline(n)}"`)} ${day(n)}</li>`)}</ul>`,
    second,
  ],
  'dates inside the links': [
    `<ul>${times(8, (n) => `<li>${link(n, `<span>${day(n)}</span>${headline(n)}`)}</li>`)}</ul>`,
    second,
  ],
  'dates as calendar leaves': [
    `<ul>${times(8, (n) => `<li>${link(n, `<div class="rq"><p>0${n}</p><span>2026-03</span></div><div class="wz"><h4>${headline(n)}</h4><p>为做好第${n}批工作，现将有关事项通知如下，请各单位认真组织落实，按时报送有关材料。</p></div>`)}</li>`)}</ul>`,
    second,
  ],
  'links and line breaks': [times(8, (n) => `·${link(n)} (${day(n)})<br>`), second],
  'terms and definitions': [
    `<dl>${times(8, (n) => `<dt>${link(n)}</dt><dd class="time">${day(n)}</dd><dd>${sentences(n)}</dd>`)}</dl>`,
    { ...second, summary: sentences(2).trim() },
  ],
  'a section before each title': [
    `<ul>${times(8, (n) => `<li>${n % 3 ? `<a href="/c/${n % 2}">[栏目${n % 2}]</a>` : ''}${link(n)}<em>${day(n)}</em></li>`)}</ul>`,
    second,
  ],
  'headings and paragraphs': [
    times(8, (n) => `<h2>${link(n, english(n))}</h2><p>Posted on March ${n}, 2026</p><p>${sentences(n)}</p>`),
    { ...inEnglish, date: day(2), summary: sentences(2).trim() },
  ],
  'two table rows for each': [
    `<table>${times(8, (n) => `<tr><td>${n}.</td><td>${link(n, english(n))}</td></tr><tr><td></td><td><span class="score">${n}0 points</span> by <a class="user" href="/u/${n}">ann${n}</a></td></tr>`)}</table>`,
    { ...inEnglish, score: 20, author: 'ann2' },
  ],
  'a grid with generated classes and lazy images': [
    times(
      2,
      (line) =>
        `<div class="css-1q2w3e">${times(4, (at) => {
          const n = 4 * line - 4 + at;
          return `<div class="sc-fzXfMB kXbqQz">${link(n, `<img src="/blank.gif" data-original="/i/${n}.jpg"><p class="Card_name__3xK9a">Rake no. ${n}</p><p class="css-9z8y7x">¥${n}9.00</p>`)}<button>Buy</button></div>`;
        })}</div>`,
    ),
    { title: 'Rake no. 2', link: second.link, price: 29, image: 'http://s.test/i/2.jpg' },
  ],
  'cards that are links': [
    times(8, (n) =>
      link(n, `<h3>${english(n)}</h3><time datetime="${day(n)}">Tue</time>`, 'class="flex p-4 md:w-1/2"'),
    ),
    { ...inEnglish, date: day(2) },
  ],
  'whole posts': [
    times(
      8,
      (n) =>
        `<article class="post post-10${n} has-comments"><header><h2>${link(n, english(n))}</h2><time datetime="${day(n)}">then</time></header><div class="entry">${times(3 + n, (m) => `<p>${sentences(m * n).repeat(3)}</p>`)}</div></article>`,
    ),
    { ...inEnglish, date: day(2) },
  ],
  'quotations with tags': [
    times(
      8,
      (n) =>
        `<div class="quote"><span class="text">${sentences(n)}</span><span>by <small class="author">Ann ${n}</small> ${link(n, '(about)')}</span><div class="tags">Tags: ${times(1 + (n % 3), (m) => `<a class="tag" href="/t/${m}">t${m}${n}</a>`)}</div></div>`,
    ),
    { author: 'Ann 2', text: sentences(2).trim(), tags: ['t12', 't22', 't32'] },
  ],
  'a table of figures': [
    `<table><thead><tr><th>Town</th><th>People</th><th>Area (km²)</th><th>Code</th></tr></thead>${times(8, (n) => `<tr><td>Town ${n}</td><td>${n}200</td><td>${n}.5</td><td>00${n}</td></tr>`)}</table>`,
    { town: 'Town 2', people: 2200, code: '002' },
  ],
  'a grid of cells': [
    `<table>${times(
      2,
      (line) =>
        `<tr>${times(4, (at) => {
          const n = 4 * line - 4 + at;
          return `<td>${link(n, `<img src="/i/${n}.jpg">`)}<br>${link(n)}</td>`;
        })}</tr>`,
    )}</table>`,
    { title: second.title, link: second.link, image: 'http://s.test/i/2.jpg' },
  ],
  'pinned rows and advertisements': [
    `<ul class="feed">${times(8, (n) => `<li class="${n < 2 ? 'top' : n % 2 ? 'r1' : 'r0'}">${n < 2 ? '<b>置顶</b>' : ''}${link(n)}<span>${day(n)}</span></li>${n === 4 ? '<li class="gg"><img src="/ad.png"></li>' : ''}`)}</ul>`,
    second,
  ],
  'a forum with a body for each row': [
    `<table>${times(8, (n) => `<tbody id="thread_10${n}"><tr><td class="icn"><a href="/a/${n}.html"><img src="f.gif"></a></td><th>${link(n, headline(n), 'class="xst"')}</th><td class="by"><cite><a href="/u/${n}">用户${n}</a></cite><em>${day(n)}</em></td><td class="num">${n}</td></tr></tbody>`)}</table>`,
    second,
  ],
  'a forum with two busy columns': [
    `<table>${times(8, (n) => `<tbody><tr><th>${link(n)}</th><td><cite><a href="/user/${n}">用户${n}</a></cite><em>${day(n)}</em></td><td><a href="/a/${n}.html">${n}</a><em>${n}9</em></td><td><cite><a href="/user/9${n}">访客${n}</a></cite><em><a href="/last/${n}">${day(n + 9)}</a></em></td></tr></tbody>`)}</table>`,
    { ...second, author: '用户2' },
  ],
  'files in preformatted lines': [
    `<pre><a href="?C=N">Name</a> <a href="../">../</a>\n${times(8, (n) => `<a href="tool-${n}.tar.gz">tool-${n}.tar.gz</a>   0${n}-Mar-2026 10:00   ${n}2345\n`)}</pre>`,
    { title: 'tool-2.tar.gz', link: 'http://s.test/dir/tool-2.tar.gz', date: day(2) },
  ],
  'goods, some at a lowered price': [
    times(
      8,
      (n) =>
        `<div class="good">${link(n, english(n))}<p>${n % 3 === 2 ? '<del><b class="amount">£99.00</b></del>' : ''}<b class="amount">£${n}.50</b></p></div>`,
    ),
    { ...inEnglish, price: 2.5 },
  ],
  'cards under an empty link': [
    times(
      8,
      (n) =>
        `<div class="Job_card__9fKq1">${link(n, '', 'class="Job_cover__b7Yt3"')}<div class="Job_title__kP02x">${english(n)}</div><a class="Job_company__q1W9e" href="/firms/${n % 6}">Harbour Works ${n % 6}</a></div>`,
    ),
    { ...inEnglish, company: 'Harbour Works 2' },
  ],
  'counts with their units': [
    times(
      8,
      (n) =>
        `<div class="ask">${['votes', 'answers'].map((unit, at) => `<div class="figure"><span>${n + 10 * at}</span> <span>${unit}</span></div>`).join('')}<h3>${link(n, english(n))}</h3></div>`,
    ),
    { ...inEnglish, votes: 2, answers: 12 },
  ],
  'labels on a line that has another below it': [
    times(8, (n) => `<div>${link(n)}<p>导演: 李${n} 主演: 王${n}<br>199${n} / 剧情</p></div>`),
    { 导演: '李2', 主演: '王2' },
  ],
  'pictures alone': [
    `<ul>${times(8, (n) => `<li>${link(n, `<img data-src="/i/${n}.jpg" alt="${headline(n)}">`)}</li>`)}</ul>`,
    { title: second.title, link: second.link, image: 'http://s.test/i/2.jpg' },
  ],
  'several labels on one line': [
    times(8, (n) => `<dl><dt>${link(n)}</dt><dd>作者：李${n}　来源：新华社　时间：${day(n)}</dd></dl>`),
    { ...second, author: '李2', source: '新华社' },
  ],
  'a long text under a paged list': [
    `<ul>${times(8, (n) => `<li>${link(n)}<span>${day(n)}</span></li>`)}</ul><a href="?p=2">下一页</a><div>${times(6, (n) => `<p>${sentences(n)}</p>`)}</div>`,
    second,
  ],
};
