import { chromiumPath, corporaDir, hasCorpora } from './environment.js';

export default function announceSkips() {
  if (!hasCorpora) console.log(`Skipping the corpus tests: there is no ${corporaDir}.`);
  if (chromiumPath) return;
  if (process.env.CI) throw new Error('Chromium is not installed, and CI skips nothing.');
  console.log('Skipping the tests that need a browser: Chromium is not installed.');
}
