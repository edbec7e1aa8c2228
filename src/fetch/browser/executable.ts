import { accessSync, constants, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { UsageError } from '../../rule/errors.js';

const COMMANDS = [
  'chromium',
  'chromium-browser',
  'google-chrome',
  'google-chrome-stable',
  'chrome',
  'microsoft-edge',
  'microsoft-edge-stable',
  'msedge',
];

const INSTALL_COMMANDS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: 'brew install --cask google-chrome',
  win32: 'winget install Google.Chrome',
};

/** The path of the system's Chromium, Chrome or Edge. */
export function findBrowser(): string {
  const chosen = process.env.WINDROW_BROWSER;
  const found = (chosen ? [resolve(chosen), ...onPath(chosen)] : [...COMMANDS.flatMap(onPath), ...usualPlaces()]).find(
    isProgram,
  );
  if (found) return found;
  const install = INSTALL_COMMANDS[process.platform] ?? 'sudo apt install chromium';
  const lack = chosen ? `WINDROW_BROWSER is "${chosen}", which is not a program` : 'none was found';
  throw new UsageError(
    `"render" needs Chromium, Chrome or Edge, and ${lack}: install one (${install}), or set WINDROW_BROWSER to its path`,
  );
}

function onPath(command: string): string[] {
  const file = process.platform === 'win32' && !command.endsWith('.exe') ? `${command}.exe` : command;
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, file));
}

function usualPlaces(): string[] {
  if (process.platform === 'darwin') {
    return ['Chromium', 'Google Chrome', 'Microsoft Edge'].flatMap((name) =>
      ['/', homedir()].map((root) => join(root, 'Applications', `${name}.app`, 'Contents/MacOS', name)),
    );
  }
  if (process.platform === 'win32') {
    const roots = ['LOCALAPPDATA', 'PROGRAMFILES', 'PROGRAMFILES(X86)'].flatMap((name) => process.env[name] ?? []);
    return [
      'Chromium/Application/chrome.exe',
      'Google/Chrome/Application/chrome.exe',
      'Microsoft/Edge/Application/msedge.exe',
    ].flatMap((file) => roots.map((root) => join(root, file)));
  }
  return [
    '/usr/bin/chromium',
    '/usr/bin/chromium-browser',
    '/snap/bin/chromium',
    '/opt/google/chrome/chrome',
    '/opt/microsoft/msedge/msedge',
  ];
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
