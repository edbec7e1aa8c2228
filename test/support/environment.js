import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const projectDir = fileURLToPath(new URL('../..', import.meta.url));
export const corporaDir = process.env.WINDROW_CORPORA ?? join(projectDir, '../shared/corpora');
export const hasCorpora = existsSync(corporaDir);

const findProgram = (...names) =>
  names
    .flatMap((name) => [...process.env.PATH.split(delimiter), '/usr/sbin'].map((dir) => join(dir, name)))
    .find(existsSync);
export const chromiumPath = findProgram('chromium', 'chromium-browser', 'google-chrome');
export const nginxPath = findProgram('nginx');
export const redisPath = findProgram('redis-server');
export const wgetPath = findProgram('wget');
export const curlPath = findProgram('curl');

/** By the Debian package that has it. */
export const MANUALS = {
  'python3.11-doc': '/usr/share/doc/python3.11/html',
  'postgresql-doc-15': '/usr/share/doc/postgresql-doc-15/html',
};
export const hasManuals = Object.values(MANUALS).every((dir) => existsSync(join(dir, 'index.html')));

/** Debian keeps the servers off an ordinary user's PATH. */
const postgresRoot = '/usr/lib/postgresql';
export const postgresBinDir = (existsSync(postgresRoot) ? readdirSync(postgresRoot) : [])
  .map((version) => join(postgresRoot, version, 'bin'))
  .findLast((dir) => existsSync(join(dir, 'initdb')));
export const mariadbPath = '/usr/sbin/mariadbd';
export const hasMariadb = [mariadbPath, '/usr/bin/mariadb-install-db', '/usr/bin/my_print_defaults'].every(existsSync);

/** Debian's python3-openpyxl is seen only by Debian's Python, which need not be the first on the path. */
export const pythonPath = existsSync('/usr/bin/python3') ? '/usr/bin/python3' : 'python3';

/** The files of one corpus folder, as `{ name, bytes }`. */
export function corpus(folder, ending) {
  if (!hasCorpora) return [];
  return readdirSync(join(corporaDir, folder))
    .filter((name) => name.endsWith(ending))
    .map((name) => ({ name, bytes: readFileSync(join(corporaDir, folder, name)) }));
}
