# An old forum: one record for each post. Its pages say gb2312 and are GBK, which needs no setting.
name: forum
vars: { site: "http://127.0.0.1:8103", word: 碶闸 }

start: ${site}/
scope:
  # A thread is fetched once, whichever of its addresses is met first.
  ignoreParams: [sid, extra, highlight]
  identity:
    - { regex: 'thread-(\d+)-(\d+)\.html', with: "viewthread.php?page=$2&tid=$1" }
    - { regex: "page=1&", with: "" }
http:
  # The ban comes with status 200. A real site needs a longer pause, and the default delay.
  blocked: { when: { contains: 访问过于频繁 }, pause: 1s }
  delay: 0

follow:
  - { get: a.board, as: list }
  - { get: "form#search", form: { word: "${word}" }, as: list } # sent in GBK, with its hidden inputs

pages:
  list:
    rows: tr.thread
    table: false
    fields:
      thread: [a.subject, url, { regex: '(?:tid=|thread-)(\d+)' }, number]
      title: a.subject
    follow: { get: a, as: posts, carry: [thread, title] } # carried on to the thread's later pages
    next: a.next

  posts:
    # The markup is too broken for selectors, so cut the source at markers.
    rows: [{ between: ["<!-- post <*>-->", "<!-- /post -->"] }]
    fields:
      id: { get: [{ regex: 'name=pid(\d+)' }, number], required: true }
      author: [{ between: [作者：<b>, </font>] }]
      text: [{ between: ["<!-- text -->", "<!-- /text -->"] }, { remove: .quote }, text]
      # Fetched with the page as Referer, and resumed if the connection breaks.
      files: { get: [a.attach, { download: { dir: attachments } }], all: true }
    next: a.next

output: forum.jsonl
