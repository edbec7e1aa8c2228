import { readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { StateFolder } from '../../dist/store/database.js';
import { folder } from '../support/windrow.js';

function recordsIn({ records }) {
  let text = '';
  for (let cursor = 0; cursor < records.log.committed; ) {
    const lines = records.linesFrom(cursor);
    text += lines;
    cursor += lines.length;
  }
  return text;
}

test('after a kill, or a power cut that loses what was not synced, the store has just the committed records', async () => {
  const action = fc.oneof(
    fc.constantFrom(1, 500, 200_000, 700_000),
    fc.constantFrom('commit', 'sync', 'kill', 'power cut'),
  );
  const property = fc.asyncProperty(fc.array(action, { maxLength: 25, size: 'max' }), async (actions) => {
    const { dir, path } = folder();
    const state = new StateFolder(dir);
    let store = state.open();
    let [added, committed, onDisk] = ['', '', 0];
    for (const [index, what] of [...actions, 'power cut'].entries()) {
      if (typeof what === 'number') {
        const line = `${index}${'字'.repeat(what)}\n`;
        store.records.add(null, line);
        added += line;
      } else if (what === 'commit') {
        store.commit();
        committed = added;
      } else if (what === 'sync') {
        await store.records.log.sync();
        onDisk = Buffer.byteLength(added);
      } else {
        store.close();
        if (what === 'power cut')
          writeFileSync(
            path('records.log'),
            readFileSync(path('records.log')).fill(0, Math.min(onDisk, statSync(path('records.log')).size)),
          );
        store = state.open();
        added = committed;
        onDisk = Math.min(onDisk, Buffer.byteLength(committed));
        expect(recordsIn(store) === committed).toBe(true);
        expect(store.records.count).toBe(committed.split('\n').length - 1);
      }
    }
    store.close();
    state.release();
  });
  await fc.assert(property, { seed: 3, numRuns: 40 });
});

test('a log that has lost synced records is refused', async () => {
  const { dir, path } = folder();
  const state = new StateFolder(dir);
  const store = state.open();
  store.records.add(null, '{}\n');
  await store.records.log.sync();
  store.commit();
  store.close();
  truncateSync(path('records.log'), 1);
  expect(() => state.open()).toThrow('has been cut short; --fresh discards it');
  state.release();
});
