extends: ./manual.yaml
scope: { allow: '^http://[^/]+/news/.*\.html$' }
follow: a.bench-link
