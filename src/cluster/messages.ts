// What passes between a master and a worker.
import type { CopySettings } from '../mirror/layout.js';
import type { Confinement } from '../rule/confinement.js';
import type { Rule } from '../rule/schema.js';
import type { Outcome, Request } from '../visit/messages.js';
import type { Share } from './shares.js';

/** All that a worker needs for one version of a rule. It holds no code. */
export interface Brief {
  /** The same for a pass that a new master goes on with. */
  pass: string;
  rule: Rule;
  ruleVersion: string;
  /** By their paths from the rule's folder. */
  plugins: { path: string; hash: string }[];
  downloads: Share | undefined;
  copy: (Share & Pick<CopySettings, 'places'>) | undefined;
  isRepeat: boolean;
  confinement: Confinement | undefined;
}

export type Order = { brief: Brief } | { requests: Request[] };

export type Reply =
  | { refusal: string }
  | { started: number[] }
  /** `room`: how many requests of this job it takes at once; 0 while it drains. */
  | { room: number; isDraining: boolean; outcomes: Outcome[]; answered: number[] };

/** What a worker says of itself, to whoever listens. */
export interface WorkerFacts {
  name: string;
  capacity: number;
  inFlight: number;
  /** Since it started. */
  pages: number;
  /** The rules that it works on. */
  jobs: { rule: string; version: string }[];
  isDraining: boolean;
}
