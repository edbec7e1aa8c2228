# A news site: one record for each article, however many pages it runs to.
name: news
vars: { site: "http://127.0.0.1:8101" }

# index.html, index_2.html, … in each section.
start: ${site}/{local,world,money,tech,sport,arts,health,farm}/index{,_{2..50}}.html
scope: { depth: 1 } # an article's further pages do not count
http: { delay: 0 } # only because the site is on this machine: remove it for a real one

# A list row gives no record. It sends its section and date along to the article.
rows: ul.news > li:not(.advert)
table: false
fields:
  section: [.tag, text, { regex: '\[(.+)\]' }]
  date: [.when, { date: { zone: Asia/Shanghai } }] # 2026年3月5日 or 3小时前
follow: { get: a, as: article, carry: [section, date] }

pages:
  article:
    fields:
      title: { get: h1, required: true }
      body:
        get: ["#text", { remove: .advert }, { download: { dir: images } }, markdown]
        join: "\n\n"
    # The last page's "next" is another article, so keep only _2.html, _3.html, …
    continue: { get: [a.next, url, { keep: '_\d+\.html$' }] }
    otherwise: feature

  # The second template, tried when there is no h1. `_type` names the one that won.
  feature:
    table: article
    fields:
      title: { get: h2.headline, required: true }
      body:
        get: [.story, { remove: .advert }, { download: { dir: images } }, markdown]
        join: "\n\n"

output: news.jsonl
