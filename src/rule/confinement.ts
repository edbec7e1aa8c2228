import { getEnvironmentData, setEnvironmentData } from 'node:worker_threads';

/** What a server denies to the rules that are sent to it. None of them may load a plugin. */
export interface Confinement {
  mayReachPrivate: boolean;
}

const KEY = 'windrow confinement';

/** It binds this thread and all that it starts, so that no way of loading or running a rule can miss it. */
export function confine(confinement: Confinement): void {
  setEnvironmentData(KEY, confinement);
}

export const confinement = () => getEnvironmentData(KEY) as Confinement | undefined;

export const isConfined = () => confinement() !== undefined;

export const isKeptPublic = () => confinement()?.mayReachPrivate === false;
