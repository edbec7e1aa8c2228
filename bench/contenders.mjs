// How to get and run each contender. What has to be installed goes into bench/.cache.
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { installDebianPackages, isOnPath } from '../scripts/debian.mjs';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const cache = here('.cache');
const exec = (program, words, options) =>
  execFileSync(program, words, { stdio: ['ignore', 'ignore', 'inherit'], ...options });

/** The path of a program from conda-forge. */
function fromConda(spec, program) {
  const prefix = join(cache, spec.replace(/\W.*/, ''));
  if (!existsSync(join(prefix, 'bin', program))) {
    if (!isOnPath('micromamba')) throw new Error(`it takes micromamba to install ${spec}`);
    exec('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', spec]);
  }
  return join(prefix, 'bin', program);
}

/** Each prepares itself and gives a function from the job to a command line. */
export const CONTENDERS = {
  windrow: () => (site, url, out, dir) => [
    ...[process.execPath, here('../dist/bin/windrow.js'), 'run', here(site === 'news' ? 'news.yaml' : 'manual.yaml')],
    ...['--var', `start=${url}`, '-o', out, '--state', join(dir, 'state')],
  ],

  go() {
    const program = join(cache, 'goquery-peer');
    if (!existsSync(program)) {
      if (!installDebianPackages(['golang-github-puerkitobio-goquery-dev'])) throw new Error('cannot install goquery');
      const env = { ...process.env, GO111MODULE: 'off', GOPATH: '/usr/share/gocode', CGO_ENABLED: '0' };
      exec(fromConda('go-nocgo', 'go'), ['build', '-o', program, here('peers/goquery-peer.go')], { env });
    }
    return (_site, url, out) => [program, url, out];
  },

  scrapy() {
    const python = fromConda('scrapy=2.14', 'python');
    return (_site, url, out) => [python, here('peers/scrapy_peer.py'), url, out];
  },

  crawlee() {
    const dir = join(cache, 'crawlee');
    mkdirSync(dir, { recursive: true });
    if (!existsSync(join(dir, 'node_modules'))) exec('npm', ['install', '--prefix', dir, '@crawlee/cheerio@3.18']);
    copyFileSync(here('peers/crawlee-peer.mjs'), join(dir, 'peer.mjs'));
    return (_site, url, out) => [process.execPath, join(dir, 'peer.mjs'), url, out];
  },
};
