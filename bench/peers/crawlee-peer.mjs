// The benchmark job on Crawlee, tuned for speed (no disk storage, fixed concurrency).
// Usage: node crawlee-peer.mjs START_URL OUT.jsonl
import { createWriteStream } from 'node:fs';
import { CheerioCrawler, Configuration, LogLevel, log } from '@crawlee/cheerio';

const [start, out] = process.argv.slice(2);
const prefix = new URL('.', start).href;
const links = start.includes('/news/') ? 'a.bench-link' : 'a[href]';
const seen = new Set([start]);
const file = createWriteStream(out);
log.setLevel(LogLevel.ERROR);

const crawler = new CheerioCrawler(
  {
    minConcurrency: 32,
    maxConcurrency: 32,
    useSessionPool: false,
    persistCookiesPerSession: false,
    async requestHandler({ $, request, response, addRequests }) {
      // Crawlee hands over error pages too; the job records only those that exist.
      if (response.statusCode !== 200) return;
      const text = (node) => $(node).text().replace(/\s+/g, ' ').trim();
      const record = {
        url: request.url,
        title: text($('title').first()),
        heading: text($('h1, h2').first()),
        paragraphs: $('p').toArray().map(text),
      };
      file.write(`${JSON.stringify(record)}\n`);
      const fresh = [];
      for (const node of $(links).toArray()) {
        const url = URL.parse(node.attribs.href.split('#')[0], request.url)?.href;
        if (url?.startsWith(prefix) && url.endsWith('.html') && !seen.has(url)) {
          seen.add(url);
          fresh.push(url);
        }
      }
      await addRequests(fresh);
    },
  },
  new Configuration({ persistStorage: false }),
);
await crawler.run([start]);
file.end();
