# The benchmark job on the two manuals. Durability and robots.txt are at their defaults.
vars: { start: "http://127.0.0.1:8931/small/index.html" }
start: ${start}
scope: { allow: '^http://[^/]+/(small|large)/.*\.html$' }
http: { delay: 0, concurrency: 32 }

fields:
  url: [pageUrl]
  title: title
  heading: h1, h2
  paragraphs: { get: p, all: true }
follow: a[href]
