// Installs what is missing: the npm packages and, with --for-tests, the programs that the tests start.
import { execSync, spawnSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { installDebianPackages, isOnPath } from './debian.mjs';

/** Each program, with the Debian package that has it. */
const TEST_PROGRAMS = { chromium: 'chromium', openssl: 'openssl', wget: 'wget', curl: 'curl' };

const installed = 'node_modules/.package-lock.json';
if (!existsSync(installed) || statSync(installed).mtimeMs < statSync('package-lock.json').mtimeMs) {
  execSync('npm ci --include=dev', { stdio: ['ignore', 2, 2] });
}

if (process.argv.includes('--for-tests')) {
  const { hasManuals, hasMariadb, MANUALS, nginxPath, postgresBinDir, pythonPath } = await import(
    '../test/support/environment.js'
  );
  const missing = Object.entries(TEST_PROGRAMS).flatMap(([program, name]) => (isOnPath(program) ? [] : name));
  // The core packages set up no service. PostgreSQL has no such package.
  if (!hasMariadb) missing.push('mariadb-server-core', 'mariadb-client-core');
  if (!postgresBinDir) missing.push('postgresql');
  if (!isOnPath('redis-server')) missing.push('redis-server');
  if (!nginxPath) missing.push('nginx-light');
  if (!hasManuals) missing.push(...Object.keys(MANUALS));
  if (spawnSync(pythonPath, ['-c', 'import openpyxl']).status !== 0) missing.push('python3-openpyxl');
  if (!installDebianPackages(missing)) {
    console.error(`Could not install ${missing.join(', ')}: that takes apt-get and root.`);
    if (process.env.CI) process.exit(1);
  }
}
