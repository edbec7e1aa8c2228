import { readdirSync, readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { expect, test } from 'vitest';
import { projectDir } from './support/environment.js';

const LAYERS = [
  'page',
  'rule',
  'extract',
  'fetch',
  'visit',
  'store',
  'crawl',
  'output',
  'mirror',
  'import',
  'cluster',
  'search',
  'suggest',
  'library',
  'server',
  'cli',
  'index.ts',
];
const src = join(projectDir, 'src');
const files = readdirSync(src, { recursive: true }).filter((file) => file.endsWith('.ts'));
const layerOf = (file) => LAYERS.indexOf(file.split(sep)[0]);

test('a folder imports only from those before it', () => {
  const offences = files.flatMap((file) => {
    const imports = readFileSync(join(src, file), 'utf8').matchAll(/(?:from |import\()'(\.[^']+)'/g);
    const targets = Array.from(imports, ([, path]) => relative(src, join(src, file, '..', path)));
    return targets
      .filter((target) => layerOf(target) === -1 || layerOf(target) > layerOf(file))
      .map((target) => `${file} → ${target}`);
  });
  expect(files.length).toBeGreaterThan(50);
  expect(offences).toEqual([]);
});
