// Compiles the source, which also checks its types, bundles the workbench and the command, and writes the schemas.
import { spawnSync } from 'node:child_process';
import { chmodSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { toJsonSchema } from '@valibot/to-json-schema';
import { build } from 'rolldown';
import { buildWorkbench } from './build-workbench.mjs';
import { specialiseParse5 } from './specialise-parse5.mjs';

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

rmSync('dist', { recursive: true, force: true });
specialiseParse5('dist/parse5');
for (const command of ['tsc', 'tsc -p workbench'])
  if (spawnSync(command, { stdio: 'inherit', shell: true }).status !== 0) process.exit(1);
await buildWorkbench();

// Loading a hundred small modules is a quarter of what `windrow try` costs, so the command gets them in a few files.
await build({
  input: {
    windrow: 'dist/cli/main.js',
    worker: 'dist/visit/worker.js',
    copier: 'dist/mirror/copier.js',
    'desk-thread': 'dist/server/desk-thread.js',
  },
  platform: 'node',
  external: (id) => Object.keys(dependencies).some((name) => id === name || id.startsWith(`${name}/`)),
  output: { dir: 'dist/bin', chunkFileNames: '[name]-[hash].js' },
});
chmodSync('dist/bin/windrow.js', 0o755);

const { ruleSchema } = await import('../dist/extract/plan.js');
// Checks that JSON Schema cannot express are left to `windrow check`.
const schema = toJsonSchema(ruleSchema, { typeMode: 'input', errorMode: 'ignore' });
writeFileSync('dist/rule.schema.json', `${JSON.stringify({ title: 'Windrow rule', ...schema }, null, 2)}\n`);

const { openApi } = await import('./openapi.mjs');
writeFileSync('dist/openapi.json', `${JSON.stringify(openApi(), null, 2)}\n`);
