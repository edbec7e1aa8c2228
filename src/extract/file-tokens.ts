import { isWebUrl, percentEscape } from '../page/url.js';

/** A file that a `download` step asks for. */
export interface FileOrder {
  url: string;
  dir: string;
  /** With `FILE_STEM` and `FILE_EXTENSION` where the file's own name goes. By default that name alone. */
  name?: string;
  field: string;
  /** The page's, for the bytes of a name. */
  charset: string;
  /** Whether its path will stand in markup, as a URL. */
  isInMarkup?: true;
  isImage?: true;
}

// No file's name may hold these, so no field can have brought them.
export const FILE_STEM = '<stem>';
export const FILE_EXTENSION = '<extension>';

/**
 * Until a file is on disk, a token that holds the whole order stands for its path. A token is a URL, so it survives
 * the steps that follow, and `carry`. The rule's salt keeps a page from writing one.
 */
export class FileTokens {
  private readonly prefix: string;
  private readonly pattern: RegExp;

  constructor(salt: string) {
    this.prefix = `file-${salt}:`;
    this.pattern = new RegExp(`${this.prefix}([\\w-]+)\\.`, 'g');
  }

  of(order: FileOrder): string {
    return `${this.prefix}${Buffer.from(JSON.stringify(order)).toString('base64url')}.`;
  }

  isIn(text: string): boolean {
    return text.includes(this.prefix);
  }

  ordersIn(text: string): FileOrder[] {
    return Array.from(text.matchAll(this.pattern), ([, payload]) => decode(payload as string)).filter(
      (order) => order !== undefined,
    );
  }

  /** In JSON text. Where `by` gives null, a token that is a whole string becomes null, and any other its file's URL. */
  replaceInJson(json: string, by: (order: FileOrder) => string | null): string {
    return json.replace(
      new RegExp(`(?<![^[:,])"${this.pattern.source}"|${this.pattern.source}`, 'g'),
      (token, alone, inside) => {
        const order = decode(alone ?? inside);
        if (order === undefined) return token;
        const text = by(order);
        if (alone !== undefined) return JSON.stringify(text);
        const written = text ?? order.url;
        return JSON.stringify(order.isInMarkup ? written.replace(/["<>() ]/g, percentEscape) : written).slice(1, -1);
      },
    );
  }
}

/** Undefined if a later step has cut into the token. */
function decode(payload: string): FileOrder | undefined {
  try {
    const order = JSON.parse(Buffer.from(payload, 'base64url').toString());
    const hasTexts = [order.url, order.dir, order.field, order.name ?? ''].every((part) => typeof part === 'string');
    return hasTexts && isWebUrl(order.url) ? { ...order, url: new URL(order.url).href } : undefined;
  } catch {
    return undefined;
  }
}
