import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type { QuickJSSyncVariant, QuickJSWASMModule } from 'quickjs-emscripten-core';

const require = createRequire(import.meta.url);

type Exports = Record<string, (...args: unknown[]) => unknown>;

/** The part of the WebAssembly API that is used here. Its types come only with the DOM's. */
declare const WebAssembly: {
  compile(bytes: Uint8Array): Promise<object>;
  Instance: new (code: object, imports: object) => { exports: Exports };
  Memory: new (pages: { initial: number; maximum: number }) => { buffer: ArrayBuffer; grow(): number };
};

const BLOCK_BYTES = 65_536;
/** The build's own initial memory, which holds its data, its stack and the start of the heap. */
const START_BYTES = 16 << 20;

/** QuickJS in a memory of fixed size, which can be put back as it was at an earlier moment. */
export class Engine {
  quickJs!: QuickJSWASMModule;
  /** Whether an allocation has failed since the last `restore`. QuickJS's own limit misses most allocations. */
  isOutOfMemory = false;
  private readonly memory;
  private readonly bytes: Buffer;
  private readonly saved = new Map<number, Buffer>();
  private instantiate!: () => Exports;
  private exports!: Exports;
  /** The calls that have not returned. */
  private depth = 0;

  private constructor(memoryBytes: number) {
    // Untouched memory costs nothing, and growing would detach the buffer, which slows every typed array in the thread.
    this.memory = new WebAssembly.Memory({ initial: memoryBytes / BLOCK_BYTES, maximum: memoryBytes / BLOCK_BYTES });
    this.bytes = Buffer.from(this.memory.buffer);
    this.memory.grow = () => {
      this.isOutOfMemory = true;
      throw new RangeError('out of memory');
    };
  }

  static async load(memoryBytes: number): Promise<Engine> {
    const [core, build, code] = await Promise.all([
      import('quickjs-emscripten-core'),
      import('@jitl/quickjs-wasmfile-release-sync'),
      readFile(require.resolve('@jitl/quickjs-wasmfile-release-sync/wasm')).then(WebAssembly.compile),
    ]);
    const engine = new Engine(memoryBytes);
    const instantiateWasm = (imports: object, onSuccess: (instance: { exports: Exports }) => void) => {
      engine.instantiate = () => new WebAssembly.Instance(code, imports).exports;
      engine.exports = engine.instantiate();
      const exports = Object.fromEntries(Object.keys(engine.exports).map((name) => [name, engine.forward(name)]));
      onSuccess({ exports });
      return exports;
    };
    engine.quickJs = await core.newQuickJSWASMModuleFromVariant(
      core.newVariant(build.default as unknown as QuickJSSyncVariant, {
        wasmMemory: engine.memory,
        emscriptenModule: { instantiateWasm },
      }),
    );
    return engine;
  }

  /** Keeps the blocks that are in use, and one more after each for variables that are still zero. The rest is stack or free. */
  save(): void {
    const blank = Buffer.alloc(BLOCK_BYTES);
    let followsUsed = false;
    for (let at = 0; at < START_BYTES; at += BLOCK_BYTES) {
      const block = this.bytes.subarray(at, at + BLOCK_BYTES);
      const isUsed = !block.equals(blank);
      if (isUsed || followsUsed) this.saved.set(at, Buffer.from(block));
      followsUsed = isUsed;
    }
  }

  /** Goes back to the saved state, whatever has happened since. Handles made since then are void, and need no freeing. */
  restore(): void {
    // A call that was stopped from outside left the stack pointer astray, and that is not in the memory.
    if (this.depth > 0) this.exports = this.instantiate();
    this.depth = 0;
    this.isOutOfMemory = false;
    for (const [at, block] of this.saved) this.bytes.set(block, at);
  }

  /** The library can only start an instance asynchronously. Calling through this lets `restore` swap it at once. */
  private forward(name: string): Exports[string] {
    return (...args) => {
      this.depth++;
      const result = this.exports[name]?.(...args);
      this.depth--;
      // The library would write to the null pointer of a failed allocation.
      if (this.isOutOfMemory) throw new RangeError('out of memory');
      return result;
    };
  }
}
