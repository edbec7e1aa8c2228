/** By role, the module whose exports are a desk's tasks. */
export const DESKS = {
  editing: () => import('./editing.js'),
  extracting: () => import('./extracting.js'),
  reading: () => import('./reading.js'),
  running: () => import('./running.js'),
  searching: () => import('./searching.js'),
};
