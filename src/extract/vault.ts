import { encodeForm, encodeUrlComponent } from '../page/url.js';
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
  (value) => value.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'),
];
/** Shorter values stand in any text by chance, and hiding them there would spoil it. */
const SHORTEST = { hidden: 4, insideWords: 8 };

/** A secret that may not be sent, or that the login has not given yet. */
export class SecretWithheld extends Error {}

/** The values of a rule's secrets: it puts them into what is sent, and takes them out of what comes back. */
export class Vault {
  private readonly tokensByEcho = new Map<string, string>();
  private readonly echoes: RegExp | undefined;

  constructor(
    private readonly tokens: SecretTokens,
    private readonly values: Vars = {},
  ) {
    const patterns = [];
    for (const [name, value] of Object.entries(values)) {
      for (const [index, write] of ECHOES.entries()) {
        const echo = write(String(value));
        // A URL drops what follows a #, and then this is no echo.
        if (echo.length < Math.max(SHORTEST.hidden, String(value).length) || this.tokensByEcho.has(echo)) continue;
        if (String(value).length >= SHORTEST.hidden) this.tokensByEcho.set(echo, tokens.of(name, index + 1));
      }
    }
    for (const echo of [...this.tokensByEcho.keys()].sort((a, b) => b.length - a.length)) {
      const literal = escapeRegex(echo);
      patterns.push(
        echo.length < SHORTEST.insideWords
          ? `(?:(?<![a-zA-Z\\d])|(?<=%[\\dA-F]{2}))${literal}(?![a-zA-Z\\d])`
          : literal,
      );
    }
    this.echoes = patterns.length > 0 ? new RegExp(patterns.join('|'), 'g') : undefined;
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
