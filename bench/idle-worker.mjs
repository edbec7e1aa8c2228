// A worker that fetches nothing. It answers page N with a record, and links to ten pages of which two are new.
import { Post } from '../dist/cluster/post.js';
import { RedisServer } from '../dist/cluster/redis.js';

const [url, pages] = [process.argv[2], Number(process.argv[3])];
const ROOM = 512;

function outcomeOf({ id, url: address }) {
  const number = Number(address.slice(address.lastIndexOf('/') + 1));
  const targets = [2 * number, 2 * number + 1, ...[1, 2, 3, 4, 5, 6, 7, 8].map((step) => Math.max(1, number - step))];
  const links = targets
    .filter((target) => target <= pages)
    .map((target) => `http://host${target % 100}.invalid/${target}`);
  const line = `${JSON.stringify({ title: `Page ${number}`, text: 'Some words. '.repeat(15), _url: address })}\n`;
  return {
    id,
    kind: 'page',
    status: 200,
    bytes: 10_000,
    flaws: [],
    harvests: [{ type: 'rule', records: [{ type: 'rule', line, row: 0 }], links }],
  };
}

new Post(await new RedisServer(url, console.error).open(false), {
  role: 'worker',
  facts: () => ({ name: `idle-${process.pid}`, isDraining: false }),
  onCall: (_master, line) => ({
    onBroken() {},
    onMessage: ({ requests = [] }) =>
      line().send({ room: ROOM, isDraining: false, outcomes: requests.map(outcomeOf), answered: [] }),
  }),
});
console.error('It takes requests at a time.');
