import { SelectorError } from '../page/page-error.js';
import { InvalidValue, type Problem, type RulePath } from '../rule/errors.js';
import type { Vars } from '../rule/schema.js';
import type { StepDefinition } from './steps/step.js';

/** A place in the rule that is being compiled, and where its problems go. */
export class Site {
  constructor(
    readonly vars: Vars,
    readonly problems: Problem[],
    readonly path: RulePath = [],
    /** The fields that a template may name here. */
    readonly fieldNames: readonly string[] = [],
    /** The steps that the rule has, as far as it has been compiled. */
    readonly usedSteps = new Set<StepDefinition>(),
  ) {}

  at(...parts: RulePath): Site {
    return new Site(this.vars, this.problems, [...this.path, ...parts], this.fieldNames, this.usedSteps);
  }

  withFields(names: readonly string[]): Site {
    return new Site(this.vars, this.problems, this.path, names, this.usedSteps);
  }

  get placeholders(): string[] {
    return ['value', 'page', 'offset', ...this.fieldNames, ...Object.keys(this.vars)];
  }

  refuse(message: string, atKey = false): void {
    this.problems.push({ path: this.path, message, atKey });
  }

  /** Records a bad value as a problem here and goes on, so that one check reports them all. */
  attempt<T>(compile: () => T): T | undefined {
    try {
      return compile();
    } catch (error) {
      if (!(error instanceof InvalidValue || error instanceof SelectorError)) throw error;
      this.refuse(error.message);
      return undefined;
    }
  }
}
