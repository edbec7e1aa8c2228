import { createHash } from 'node:crypto';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { STEPS } from '../../extract/steps/index.js';
import { fileErrorCause, InvalidValue, suggest } from '../../rule/errors.js';
import { describe, isMap } from '../../rule/shapes.js';
import type { Plugin } from './types.js';

const HOOKS = ['beforeRequest', 'afterResponse', 'findLinks', 'processRecord', 'beforeDownload'] as const;
const RELATIVE_PATH = /\b(?:from|import|require)\s*\(?\s*['"](\.\.?\/[^'"\n]+)['"]/g;
export type HookName = (typeof HOOKS)[number];

export interface LoadedPlugin {
  /** The file's name, and the plugin's own if it has one. */
  label: string;
  /** Of the file, and of those near it that it imports. */
  hash: string;
  module: Plugin;
}

/** The names of the files that this thread has loaded. */
export const loadedPlugins = new Set<string>();

/** Throws an `InvalidValue` that says what is wrong with it. With `mastersHash`, any other file is not even run. */
export async function loadPlugin(path: string, mastersHash?: string): Promise<LoadedPlugin> {
  const file = basename(path);
  loadedPlugins.add(file);
  let hash: string;
  let module: unknown;
  try {
    hash = hashWithImports(path);
    if (mastersHash !== undefined && hash !== mastersHash) throw new Error("it differs from the master's");
    module = await importDefault(path, hash);
  } catch (error) {
    throw new InvalidValue(`cannot load the plugin ${file}: ${error instanceof Error ? fileErrorCause(error) : error}`);
  }
  const complaint = complaintAbout(module);
  if (complaint !== undefined) throw new InvalidValue(`the plugin ${file} ${complaint}`);
  const { name } = module as Plugin;
  return { label: typeof name === 'string' ? `${name} (${file})` : file, hash, module: module as Plugin };
}

function hashWithImports(path: string): string {
  const hash = createHash('sha256');
  const files = new Set([path]);
  for (const file of files) {
    // A checkout on Windows may have other line ends.
    const source = readFileSync(file, 'utf8').replaceAll('\r\n', '\n');
    hash.update(source);
    for (const [, name = ''] of source.matchAll(RELATIVE_PATH)) {
      const stem = resolve(dirname(file), name);
      const spellings = [
        stem,
        stem.replace(/js$/, 'ts'),
        ...['.js', '.ts', '/index.js', '/index.ts'].map((end) => stem + end),
      ];
      const found = spellings.find((one) => existsSync(one) && statSync(one).isFile());
      if (found) files.add(found);
    }
  }
  return hash.digest('hex');
}

async function importDefault(path: string, hash: string): Promise<unknown> {
  // The query makes a long-lived program see an edit.
  if (/\.[mc]js$/.test(path)) return (await import(`${pathToFileURL(path).href}?${hash}`)).default;
  // Node 20 reads no TypeScript, and takes a .js file for whatever the nearest package.json says.
  const { createJiti } = await import('jiti');
  const jiti = createJiti(import.meta.url, { fsCache: false, moduleCache: false, interopDefault: false });
  const exported = (await jiti.evalModule(readFileSync(path, 'utf8'), {
    filename: path,
    async: true,
    forceTranspile: true,
  })) as { default?: unknown; __esModule?: boolean };
  return exported.__esModule ? exported.default : exported;
}

function complaintAbout(module: unknown): string | undefined {
  if (!isMap(module))
    return `must have an object with hooks as its default export, not ${typeof module === 'function' ? 'a function' : describe(module)}`;
  const known = [...HOOKS, 'steps'];
  for (const key of Object.keys(module).filter((name) => !known.includes(name))) {
    // A plugin may have helpers of its own, but one that is nearly a hook would never be called.
    const advice = suggest(key, known);
    if (advice.startsWith('did you mean') && key.length > 6) return `has "${key}", which is no hook: ${advice}`;
  }
  const notFunction = HOOKS.find((hook) => module[hook] !== undefined && typeof module[hook] !== 'function');
  if (notFunction) return `has a "${notFunction}" that is not a function`;
  if (known.every((key) => module[key] === undefined)) return `has none of ${known.join(', ')}`;
  const { steps = {} } = module;
  if (!isMap(steps) || Object.values(steps).some((step) => typeof step !== 'function'))
    return 'must have a map of functions in "steps"';
  const taken = Object.keys(steps).find((name) => Object.hasOwn(STEPS, name));
  return taken && `adds the step "${taken}", which Windrow already has`;
}
