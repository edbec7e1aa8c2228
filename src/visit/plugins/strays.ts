import { loadedPlugins } from './load.js';

/**
 * A promise that a plugin starts and leaves belongs to no page, and its rejection would end the process.
 * This is for a process or thread that is Windrow's own.
 */
export function reportStrayRejections(report: (message: string) => void): () => void {
  const listener = (error: unknown) => {
    if (loadedPlugins.size === 0) throw error;
    const { stack = '', message = String(error) } = error instanceof Error ? error : {};
    const named = [...loadedPlugins].filter((file) => stack.includes(file));
    report(
      `The plugin ${(named.length > 0 ? named : [...loadedPlugins]).join(' or ')} left a promise that failed: ${message}`,
    );
  };
  process.on('unhandledRejection', listener);
  return () => process.off('unhandledRejection', listener);
}
