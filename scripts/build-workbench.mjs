// Bundles the workbench into dist/workbench. Its types come from the server's, so that is compiled first.
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'rolldown';

const dir = 'dist/workbench';
const common = { platform: 'browser', transform: { define: { 'process.env.NODE_ENV': '"production"' } } };

export async function buildWorkbench() {
  await build([
    { ...common, input: 'workbench/main.tsx', output: { dir, minify: true, comments: { legal: true } } },
    // A sandboxed frame cannot load a module from this origin.
    { ...common, input: 'workbench/picker/picker.ts', output: { dir, minify: true, format: 'iife' } },
  ]);
  const sheets = readdirSync('workbench/styles')
    .sort()
    .map((name) => readFileSync(`workbench/styles/${name}`, 'utf8'));
  writeFileSync(`${dir}/style.css`, sheets.join('\n'));
  for (const name of ['index.html', 'icon.svg']) copyFileSync(`workbench/${name}`, `${dir}/${name}`);
}
