import { workerData } from 'node:worker_threads';
import { DataFolder } from '../data-folder.js';
import type { DeskSettings } from '../desk.js';

export const folder = new DataFolder((workerData as DeskSettings).dir);
