import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { projectDir } from '../support/environment.js';
import { cliPath, folder } from '../support/windrow.js';

/** A temporary folder with an example's rule in it, unchanged. `run` harvests `site`, which closes with the test. */
export function example(name, site) {
  onTestFinished(site.close);
  const home = folder({ 'rule.yaml': readFileSync(join(projectDir, 'examples', name, 'rule.yaml')) });
  const run = (words = [], env = {}) =>
    home.start(process.execPath, [cliPath, 'run', 'rule.yaml', '--var', `site=${site.url}`, ...words], env);
  return { ...home, run };
}

export const repeatsIn = (values) => values.filter((value, index) => values.indexOf(value) !== index);
