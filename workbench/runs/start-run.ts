import { api } from '../api';
import { go } from '../route';
import type { RunFacts } from '../types';

export const isActive = ({ status }: RunFacts) => status === 'queued' || status === 'running';
export const isResumable = ({ status }: RunFacts) => status === 'paused' || status === 'interrupted';

export async function startRun(
  rule: string,
  wish: RunFacts['wish'] & { version?: number | undefined } = {},
): Promise<void> {
  go(`/runs/${(await api<RunFacts>('POST', '/runs', { rule, ...wish })).id}`);
}
