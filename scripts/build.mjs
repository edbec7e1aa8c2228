// Compiles the source, which also checks its types, and writes the rule's JSON Schema beside it.
import { spawnSync } from 'node:child_process';
import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { toJsonSchema } from '@valibot/to-json-schema';
import { specialiseParse5 } from './specialise-parse5.mjs';

rmSync('dist', { recursive: true, force: true });
specialiseParse5('dist/parse5');
if (spawnSync('tsc', { stdio: 'inherit', shell: true }).status !== 0) process.exit(1);
chmodSync('dist/cli/main.js', 0o755);

const { ruleSchema } = await import('../dist/extract/plan.js');
// Checks that JSON Schema cannot express are left to `windrow check`.
const schema = toJsonSchema(ruleSchema, { typeMode: 'input', errorMode: 'ignore' });
writeFileSync('dist/rule.schema.json', `${JSON.stringify({ title: 'Windrow rule', ...schema }, null, 2)}\n`);
