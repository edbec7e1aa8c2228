import { encodeUrlComponent } from '../page/url.js';
import { UsageError } from '../rule/errors.js';
import { shellWords } from './shell-words.js';

/** What a cURL command asks for. */
export interface CurlRequest {
  url: string;
  method: string | undefined;
  /** By lower-case name. An empty value takes a header away. */
  headers: Map<string, { name: string; value: string }>;
  body: string | undefined;
  /** The options that a rule has no place for. */
  ignored: string[];
}

const SHORT: Record<string, string> = {
  ...{ X: 'request', H: 'header', b: 'cookie', A: 'user-agent', e: 'referer', u: 'user', d: 'data', G: 'get' },
  ...{ F: 'form', T: 'upload-file', K: 'config', o: 'output', m: 'max-time', x: 'proxy', w: 'write-out', I: 'head' },
  ...{ c: 'cookie-jar', D: 'dump-header', E: 'cert', U: 'proxy-user', r: 'range', g: 'globoff', k: 'insecure' },
  ...{ s: 'silent', S: 'show-error', L: 'location', v: 'verbose', i: 'include', f: 'fail', O: 'remote-name' },
};
const TAKES_VALUE =
  /^(?:request|header|cookie(?:-jar)?|user(?:-agent)?|referer|data(?:-\w+)?|json|url|oauth2-bearer|form(?:-string)?|upload-file|config|output|max-\w+|proxy(?:-user)?|write-out|dump-header|(?:ca)?cert|key|range|connect-(?:timeout|to)|retry(?:-delay|-max-time)?|resolve|limit-rate|interface|noproxy|socks5(?:-hostname)?)$/;
/** They change how curl talks or what it prints, and not what it asks for. */
const IDLE =
  /^(?:compressed|silent|show-error|location|verbose|include|fail|output|remote-name|write-out|http[\d.]+|globoff|get|basic)$/;

function* optionsIn(words: string[]): Generator<[name: string, value: string]> {
  const rest = words.toReversed();
  const valueFor = (name: string, attached = '') => {
    const value = TAKES_VALUE.test(name) ? attached || rest.pop() : '';
    if (value === undefined) throw new UsageError(`the command ends before the value of --${name}`);
    return value;
  };
  for (let word = rest.pop(); word !== undefined; word = rest.pop()) {
    if (!word.startsWith('-')) yield ['url', word];
    else if (word.startsWith('--')) {
      const [, name = '', attached] = /^--([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
      yield [name, valueFor(name, attached)];
    } else {
      for (let at = 1; at < word.length; at++) {
        const name = SHORT[word[at] as string] ?? (word[at] as string);
        yield [name, valueFor(name, word.slice(at + 1))];
        if (TAKES_VALUE.test(name)) break;
      }
    }
  }
}

const readsFile = (option: string) =>
  new UsageError(
    `--${option} names a file here, and no file is read for a cURL command; put its content in the command`,
  );

function dataOf(option: string, value: string): string {
  if (option === 'data-raw') return value;
  if (option !== 'data-urlencode') {
    if (value.startsWith('@')) throw readsFile(option);
    return value;
  }
  const equals = value.indexOf('=');
  if (equals === -1 && value.includes('@')) throw readsFile(option);
  return (
    value.slice(0, equals > 0 ? equals + 1 : 0) + encodeUrlComponent(value.slice(equals + 1)).replaceAll('%20', '+')
  );
}

export function readCurl(line: string): CurlRequest {
  const [program, ...words] = shellWords(line.replace(/^\s*\$ /, ''));
  if (!/^curl(?:\.exe)?$/i.test(program ?? ''))
    throw new UsageError('this is no cURL command: it must start with "curl"');
  const headers: CurlRequest['headers'] = new Map();
  const implied = new Map<string, string>();
  const [urls, cookies, flags] = [[] as string[], [] as string[], new Set<string>()];
  let [method, body]: (string | undefined)[] = [];

  for (const [option, value] of optionsIn(words)) {
    if (/^form|^upload-file$/.test(option))
      throw new UsageError(`a rule cannot send --${option}: it has no uploads or multipart forms; use --data`);
    if (
      option === 'config' ||
      (option === 'header' && value.startsWith('@')) ||
      (option === 'cookie' && /^[^=]+$/.test(value))
    )
      throw readsFile(option);
    if (option === 'url') urls.push(value);
    else if (option === 'request') method = value.toUpperCase();
    else if (option === 'cookie') cookies.push(value);
    else if (option === 'user-agent') implied.set('User-Agent', value);
    else if (option === 'referer') implied.set('Referer', value.replace(/;auto$/, ''));
    else if (option === 'user')
      implied.set(
        'Authorization',
        `Basic ${Buffer.from(value.includes(':') ? value : `${value}:`).toString('base64')}`,
      );
    else if (option === 'oauth2-bearer') implied.set('Authorization', `Bearer ${value}`);
    else if (option === 'json') {
      body = (body ?? '') + dataOf(option, value);
      implied.set('Content-Type', 'application/json').set('Accept', 'application/json');
    } else if (option.startsWith('data')) body = (body === undefined ? '' : `${body}&`) + dataOf(option, value);
    else if (option === 'header') {
      const [, name = '', text = ''] = /^(:?[^:;]*)[:;]?(.*)$/s.exec(value) ?? [];
      const key = name.trim().toLowerCase();
      if (key === 'cookie') cookies.push(text.trim());
      else
        headers.set(key, {
          name: name.trim(),
          value: [headers.get(key)?.value, text.trim()].filter(Boolean).join(', '),
        });
    } else flags.add(option);
  }
  implied.set('Cookie', cookies.filter(Boolean).join('; '));
  for (const [name, value] of implied)
    if (!headers.has(name.toLowerCase())) headers.set(name.toLowerCase(), { name, value });

  if (urls.length !== 1) throw new UsageError(`the command has ${urls.length === 0 ? 'no' : 'more than one'} address`);
  // Browsers escape the brackets and braces that curl would take for ranges.
  const written = (urls[0] as string).replace(/#.*/s, '');
  let url = flags.has('globoff') ? written : written.replace(/\\([[\]{}])/g, '$1');
  if (flags.has('get') && body !== undefined) [url, body] = [url + (url.includes('?') ? '&' : '?') + body, undefined];
  return { url, method, headers, body, ignored: [...flags].filter((flag) => !IDLE.test(flag)) };
}
