import { serialize } from 'node:v8';
import { VERSION } from '../rule/defaults.js';

/** What each process publishes twice a second. Nothing of it is stored, so Redis may come back empty. */
export interface Beat<Facts = unknown> {
  id: string;
  /** Its public key. */
  key: string;
  edition: string;
  /** How many letters it has sent on each of its lines, or that it has ended one. */
  lines: Record<string, number>;
  facts: Facts;
  isGone?: true;
}

export const BEAT_MS = 500;

/** Two processes work together only if this is the same. Letters are in V8's own format. */
export const EDITION = `Windrow ${VERSION} with V8 format ${serialize(null)[1]}`;

/** Undefined for what someone else has published there. */
export function parseBeat<Facts>(message: string): Beat<Facts> | undefined {
  try {
    const beat = JSON.parse(message);
    return /^\w+$/.test(beat.id) && typeof beat.key === 'string' && beat.lines && beat.facts ? beat : undefined;
  } catch {
    return undefined;
  }
}
