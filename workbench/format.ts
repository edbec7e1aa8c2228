export const count = (number: number) => Math.round(number).toLocaleString('en');

export const counted = (number: number, noun: string) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;

export const rate = (perSecond: number) => (perSecond < 10 ? perSecond.toFixed(1) : count(perSecond));

export const sentence = (text: string) => text.replace(/^[a-z](?![\w.-]*[:.]\w)/, (letter) => letter.toUpperCase());

export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${ms < 9_950 ? (ms / 1000).toFixed(1) : seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function moment(iso: string): string {
  const date = new Date(iso);
  const isToday = date.toDateString() === new Date().toDateString();
  const time = date.toLocaleTimeString(undefined, { timeStyle: 'short' });
  return `${isToday ? 'Today' : date.toLocaleDateString(undefined, { dateStyle: 'medium' })}, ${time}`;
}
