import type * as v from 'valibot';
import type { ChainSpec, StepShape } from '../../rule/schema.js';
import type { Context } from '../context.js';
import type { Site } from '../site.js';
import type { Value } from '../values.js';

export type Run = (values: Value[], context: Context) => Value[];

/** What a step is told about its place in a chain. */
export interface Surroundings {
  site: Site;
  /** The names of the steps before and after it. */
  earlier: string[];
  later: string[];
  /** Whether a list is wanted of the chain from here on, not just its first value. */
  wantsList: boolean;
  /** Whether nothing but this step's first value can matter, so that it may stop there. */
  firstIsEnough: boolean;
  /** Whether an element is of use further on even if it has no text. */
  wantsElements: boolean;
  /** Whether a JSON array that it gives should become the list of its items. */
  spreadsArrays: boolean;
  compileChain(spec: ChainSpec, site: Site): Run;
}

/** While tracing, every match is wanted for the count. */
export function limitFor({ firstIsEnough }: Surroundings, context: Context): number {
  return firstIsEnough && !context.tracer?.isRecording ? 1 : Number.POSITIVE_INFINITY;
}

export interface StepDefinition extends StepShape {
  /** Gives exactly one value for each value, whatever the others are. */
  isOneToOne: boolean;
  /** Whether it sees the record's fields other than through placeholders. */
  readsFields?: boolean;
  /** Loads what cannot be loaded synchronously. It is awaited before a rule that has the step reads any page. */
  prepare?(): Promise<void>;
  compile(argument: unknown, surroundings: Surroundings): Run;
}

type Argument<T> = v.GenericSchema<unknown, T> | ((chain: v.GenericSchema<ChainSpec>) => v.GenericSchema<unknown, T>);

/** A step that works on the whole list. */
export function listStep<T>(
  description: string,
  argument: Argument<T> | null,
  compile: (argument: T, surroundings: Surroundings) => Run,
): StepDefinition {
  return { description, argument, isBare: argument === null, isOneToOne: false, compile } as StepDefinition;
}

/** A step that turns each value into any number of values. */
export function expandingStep<T>(
  description: string,
  argument: Argument<T> | null,
  compile: (argument: T, surroundings: Surroundings) => (value: Value, found: Value[], context: Context) => void,
): StepDefinition {
  return listStep(description, argument, (given, surroundings) => {
    const expand = compile(given, surroundings);
    return (values, context) => {
      const found: Value[] = [];
      for (const value of values) if (value !== null) expand(value, found, context);
      return found;
    };
  });
}

/** A step that turns each value into one value. Null stays null. */
export function mappingStep<T>(
  description: string,
  argument: Argument<T> | null,
  compile: (argument: T, surroundings: Surroundings) => (value: Value, context: Context) => Value,
): StepDefinition {
  const step = listStep(description, argument, (given, surroundings) => {
    const map = compile(given, surroundings);
    return (values, context) => values.map((value) => (value === null ? null : map(value, context)));
  });
  return { ...step, isOneToOne: true };
}

/** Lets a step with an argument also be written by its name alone; `compile` then gets `fallback`. */
export function orBare(fallback: unknown, step: StepDefinition): StepDefinition {
  return {
    ...step,
    isBare: true,
    compile: (argument, surroundings) => step.compile(argument ?? fallback, surroundings),
  };
}
