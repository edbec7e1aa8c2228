import type { QuickJSContext, QuickJSHandle } from 'quickjs-emscripten-core';
import type { Json } from '../../page/json.js';
import type { Page } from '../../page/page.js';
import { PageError } from '../../page/page-error.js';
import { unpinned } from '../../page/source.js';
import { LIMITS } from '../../rule/defaults.js';
import { Engine } from './engine.js';

const MEMORY_MB = 64;
const LONGEST_MESSAGE = 200;
const STACK_BYTES = 256 << 10;
/** These two are for all the calls on a page, and grow with its size as the page's own time does. */
const TIME_MS = LIMITS.pageTimeMs / 3;
const RESULT_CHARACTERS = 8_000_000;

/** What scripts can ask of the host. `random` is here because the saved state would repeat its numbers on every page. */
const HOST_FUNCTIONS: Record<string, (text: string) => Json> = { atob, btoa, random: Math.random };

/** Runs inside, and gives the function that calls a script. Only JSON text crosses the border, in either direction. */
const PRELUDE = `(host) => {
  const { parse, stringify } = JSON;
  const borrow = (name) => (text) => parse(host(name, stringify(String(text))));
  Object.assign(globalThis, { atob: borrow('atob'), btoa: borrow('btoa') });
  Math.random = borrow('random');
  BigInt.prototype.toJSON = function () { return String(this); };
  Set.prototype.toJSON = function () { return [...this]; };
  Map.prototype.toJSON = function () { return Object.fromEntries(this); };
  return (script, input) => {
    const args = parse(input);
    let result = script(...args);
    if (typeof result === 'function') result = result(args[0]);
    if (result instanceof Promise) throw new TypeError('a script cannot be asynchronous');
    return stringify(result) ?? 'null';
  };
}`;

export type ScriptInput = [value: Json, fields: Json, vars: Json, url: string];
export type ScriptOutcome = { result: Json } | { thrown: string };

/** What the scripts of one page have used. */
interface Account {
  compiled: Map<string, QuickJSHandle>;
  spentMs: number;
  characters: number;
}

/** Runs the scripts of rules. Each page starts from the same clean state. */
export class Sandbox {
  private readonly vm: QuickJSContext;
  private readonly caller: QuickJSHandle;
  private readonly accounts = new WeakMap<Page, Account>();
  private current: Account | undefined;
  private mustStop: (() => boolean) | undefined;

  private constructor(private readonly engine: Engine) {
    const runtime = engine.quickJs.newRuntime();
    runtime.setMaxStackSize(STACK_BYTES);
    runtime.setInterruptHandler(() => engine.isOutOfMemory || this.mustStop?.());
    const vm = runtime.newContext();
    const host = vm.newFunction('host', (name, argument) =>
      vm.newString(JSON.stringify(HOST_FUNCTIONS[vm.getString(name)]?.(JSON.parse(vm.getString(argument))))),
    );
    this.caller = vm.callFunction(vm.evalCode(PRELUDE).unwrap(), vm.undefined, host).unwrap();
    this.vm = vm;
    engine.save();
  }

  static async load(): Promise<Sandbox> {
    return new Sandbox(await Engine.load(MEMORY_MB << 20));
  }

  /** Calls a function with this body. Throws a `PageError` if the page's scripts pass a limit. */
  run(body: string, input: ScriptInput, page: Page): ScriptOutcome {
    const account = this.open(page);
    const start = performance.now() - account.spentMs;
    const isLate = () => exceeds(performance.now() - start, TIME_MS, page);
    this.mustStop = isLate;
    let outcome: { json: string } | { thrown: string };
    try {
      outcome = this.call(body, JSON.stringify(input), account);
    } catch (error) {
      if (this.engine.isOutOfMemory) refuseMemory();
      // Some recursion inside QuickJS uses up the host's stack before its own.
      if (!(error instanceof RangeError && error.message.includes('call stack'))) throw error;
      outcome = { thrown: 'InternalError: stack overflow' };
    } finally {
      this.mustStop = undefined;
    }

    account.spentMs = performance.now() - start;
    if (isLate())
      throw new PageError(
        'script too slow',
        `scripts ran for more than ${(TIME_MS * sizeOf(page)) / 1000}s on this page`,
      );
    if ('thrown' in outcome) {
      if (/^\w+Error: stack overflow$/.test(outcome.thrown))
        throw new PageError('script nested too deeply', 'a script ran out of stack');
      // QuickJS refuses the very largest sizes without asking for memory.
      if (/^InternalError: (?:out of memory|string too long)$/.test(outcome.thrown)) refuseMemory();
      return outcome;
    }
    account.characters += outcome.json.length;
    if (exceeds(account.characters, RESULT_CHARACTERS, page)) {
      const limit = (RESULT_CHARACTERS * sizeOf(page)).toLocaleString('en');
      throw new PageError('script result too large', `scripts gave more than ${limit} characters on this page`);
    }
    return { result: JSON.parse(outcome.json) };
  }

  private open(page: Page): Account {
    if (this.current === undefined || this.accounts.get(page) !== this.current) {
      this.current = { compiled: new Map(), spentMs: 0, characters: 0 };
      this.engine.restore();
      this.accounts.set(page, this.current);
    }
    return this.current;
  }

  private call(body: string, input: string, { compiled }: Account): { json: string } | { thrown: string } {
    const { vm } = this;
    let script = compiled.get(body);
    if (script === undefined) {
      // The inner block lets a script declare a `url` of its own.
      const made = vm.evalCode(`(function (value, fields, vars, url) {{${body}\n}})`, 'script', { type: 'global' });
      if (made.error) return { thrown: this.describe(made.error) };
      script = made.value;
      compiled.set(body, script);
    }
    const called = vm.newString(input).consume((text) => vm.callFunction(this.caller, vm.undefined, script, text));
    return called.error
      ? { thrown: this.describe(called.error) }
      : { json: called.value.consume(vm.getString.bind(vm)) };
  }

  private describe(error: QuickJSHandle): string {
    return unpinned(error.consume((thrown) => this.vm.getString(thrown)).slice(0, LONGEST_MESSAGE));
  }
}

function refuseMemory(): never {
  throw new PageError('script out of memory', `a script needs more than ${MEMORY_MB} MB`);
}

function sizeOf(page: Page): number {
  return 1 + Math.floor(page.text.length / LIMITS.pageTimeBytes);
}

/** The first test spares most pages from being decoded for their size. */
function exceeds(amount: number, limit: number, page: Page): boolean {
  return amount > limit && amount > limit * sizeOf(page);
}
