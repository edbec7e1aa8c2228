import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.js'],
    globalSetup: 'test/support/announce-skips.js',
    // Many of these tests wait for servers, so it takes more files than cores to keep the cores busy.
    maxWorkers: availableParallelism() + 1,
    testTimeout: 120_000,
    hookTimeout: 60_000,
    // Tests run the built package as Node loads it, worker threads included.
    server: { deps: { external: [/\/dist\//] } },
  },
});
