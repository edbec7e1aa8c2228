import type { Reply } from './reply.js';

const CACHE_BYTES = 32 << 20;

/** The scripts and styles used most lately, for as long as their headers allow. */
export class AssetCache {
  private readonly entries = new Map<string, { reply: Reply; staleAt: number; size: number }>();
  private size = 0;

  get(key: string): Reply | undefined {
    const entry = this.entries.get(key);
    if (!entry || entry.staleAt <= Date.now()) return undefined;
    this.entries.delete(key);
    this.entries.set(key, entry);
    return entry.reply;
  }

  offer(key: string, reply: Reply, headers: Record<string, string>): void {
    const lifeMs = reply.responseCode === 200 ? freshForMs(headers) : 0;
    const size = key.length + reply.body.length + reply.binaryResponseHeaders.length;
    if (!(lifeMs > 0) || size > CACHE_BYTES / 2) return;
    this.remove(key);
    this.entries.set(key, { reply, staleAt: Date.now() + lifeMs, size });
    this.size += size;
    for (const oldest of this.entries.keys()) {
      if (this.size <= CACHE_BYTES) break;
      this.remove(oldest);
    }
  }

  private remove(key: string): void {
    this.size -= this.entries.get(key)?.size ?? 0;
    this.entries.delete(key);
  }
}

/** As RFC 9111 has it for a shared cache. NaN if the headers do not say. */
function freshForMs(headers: Record<string, string>): number {
  const { 'cache-control': control = '', vary = '', expires, date = '' } = headers;
  const varies = /\w/.test(vary.replace(/accept-encoding|origin|user-agent/gi, ''));
  if (varies || 'set-cookie' in headers || /no-store|no-cache|private/i.test(control)) return 0;
  const maxAge = /max-age=(\d+)/i.exec(control)?.[1];
  if (maxAge) return (Number(maxAge) - Number(headers.age ?? 0)) * 1000;
  const now = Date.parse(date) || Date.now();
  return expires ? Date.parse(expires) - now : (now - Date.parse(headers['last-modified'] ?? '')) / 10;
}
