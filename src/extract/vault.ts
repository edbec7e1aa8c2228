import { encodeForm, encodeUrlComponent, originOf } from '../page/url.js';
import { escapeRegex } from '../rule/regex.js';
import type { Vars } from '../rule/schema.js';
import type { SecretTokens } from '../rule/secrets.js';

/** The ways in which a site may write a value that it was sent. A token's form is one more than the place here. */
const ECHOES: ((value: string) => string)[] = [
  (value) => value,
  (value) => encodeUrlComponent(value),
  (value) => encodeURIComponent(value.toWellFormed()),
  (value) => encodeForm([['', value]], 'utf-8').slice(1),
  (value) => new URL(`http://host/?${value}`).search.slice(1),
  (value) => JSON.stringify(value).slice(1, -1),
  (value) => encodeUrlComponent(value, 'gbk'),
  (value) => value.replace(/[\\_*`[\]]/g, '\\$&'),
  (value) => value.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'),
];
/** Short values stand in any text by chance, and hiding them there would spoil it. */
const SHORTEST = { hidden: 4, insideWords: 8, inSource: 12 };

/** Where an echo counts as one; undefined for nowhere. A short value from a login is a user's id or the like. */
function patternFor(echo: string, value: string, isFromLogin: boolean): string | undefined {
  const literal = escapeRegex(echo);
  const isNumber = /^\d+$/.test(value);
  if (value.length >= (isNumber ? SHORTEST.inSource : SHORTEST.insideWords)) return literal;
  if (value.length < SHORTEST.hidden || isFromLogin) return undefined;
  return `(?:${isNumber && value.length < SHORTEST.insideWords ? '(?<==)' : '(?<![a-zA-Z\\d])'}|(?<=%[\\dA-F]{2}))${literal}(?![a-zA-Z\\d])`;
}

/** A secret that may not be sent, or that the login has not given yet. */
export class SecretWithheld extends Error {}

/** The values of a rule's secrets: it puts them into what is sent, and takes them out of what comes back. */
export class Vault {
  private readonly tokensByEcho = new Map<string, string>();
  private readonly unmistakable: string[] = [];
  private readonly echoes: RegExp | undefined;

  constructor(
    private readonly tokens: SecretTokens,
    private readonly values: Vars = {},
  ) {
    const patterns = new Map<string, string>();
    for (const [name, given] of Object.entries(values)) {
      const value = String(given);
      for (const [index, write] of ECHOES.entries()) {
        const echo = write(value);
        const pattern = patternFor(echo, value, tokens.isFromLogin(name));
        // A URL drops what follows a #, and then this is no echo.
        if (pattern === undefined || echo.length < value.length || patterns.has(echo)) continue;
        patterns.set(echo, pattern);
        this.tokensByEcho.set(echo, tokens.of(name, index + 1));
        if (value.length >= SHORTEST.inSource && !/^\d+$/.test(value)) this.unmistakable.push(echo);
      }
    }
    const longestFirst = [...patterns].sort(([a], [b]) => b.length - a.length).map(([, pattern]) => pattern);
    this.echoes = patterns.size > 0 ? new RegExp(longestFirst.join('|'), 'g') : undefined;
  }

  /** Takes long secrets out of a page before any step can cut or escape them. Undefined if there are none. */
  sourceMask(url: string): ((source: string) => string) | undefined {
    if (this.unmistakable.length === 0) return undefined;
    const echoes = this.unmistakable.filter((echo) => !originOf(url).includes(echo));
    return (source) =>
      echoes.reduce((text, echo) => text.replaceAll(echo, this.tokensByEcho.get(echo) as string), source);
  }

  /** For what may be sent again. A URL's host is left, since the crawl goes by it. */
  readonly mask = (text: string): string => {
    if (this.echoes === undefined) return text;
    const [origin = ''] = /^https?:\/\/[^/@\s]*(?=\/|$)/.exec(text) ?? [];
    return origin + text.slice(origin.length).replace(this.echoes, (echo) => this.tokensByEcho.get(echo) as string);
  };

  /** For what a user will see. */
  readonly hide = (text: string): string => this.tokens.show(this.mask(text));

  /** `isTrusted`: the rule names the host. Any other gets back only what a page itself wrote. */
  reveal(
    text: string,
    isTrusted: boolean,
    encode: (value: string, at: number) => string,
    encodeEcho = (echo: string) => echo,
    quoted?: (name: string) => string | undefined,
  ): string {
    const insert = (name: string, form: number, at: number) => {
      if (!Object.hasOwn(this.values, name)) throw new SecretWithheld(`\${${name}} has no value yet`);
      const [value, echo] = [String(this.values[name]), ECHOES[form - 1]];
      if (echo) return encodeEcho(echo(value));
      if (isTrusted) return encode(value, at);
      throw new SecretWithheld(`\${${name}} goes only to hosts that the rule names; add this one to scope.hosts`);
    };
    return this.tokens.replace(text, insert, quoted);
  }

  /** A secret that stands alone keeps its type. */
  revealInJson(json: string, isTrusted: boolean): string {
    const typed = (name: string) =>
      isTrusted && /number|boolean/.test(typeof this.values[name]) ? String(this.values[name]) : undefined;
    return this.reveal(json, isTrusted, (value) => JSON.stringify(value).slice(1, -1), undefined, typed);
  }

  /** For an address that the rule itself gives, of which a secret may be a part or the whole. */
  revealInAddress(url: string): string {
    return this.reveal(url, true, (value, at) => (at === 0 ? value : encodeUrlComponent(value)));
  }
}
