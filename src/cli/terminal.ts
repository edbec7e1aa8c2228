import { stripVTControlCharacters, styleText } from 'node:util';

export const EXIT = { finished: 0, fault: 1, usage: 2, unmet: 3, stopped: 4 } as const;

/** Pages and rules can hold escape codes, which a terminal would obey. */
export function printable(text: string): string {
  return text.replace(/[^\n\P{Cc}]|[\u202a-\u202e\u2066-\u2069]/gu, unicodeEscape);
}

export function unicodeEscape(char: string): string {
  return `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow';

/** Text made safe for the terminal, in colour if standard error shows colour. */
export function paint(style: Style | null, text: string): string {
  const hasColours = style !== null && process.stderr.isTTY && process.stderr.hasColors();
  return hasColours ? styleText(style, printable(text), { stream: process.stderr }) : printable(text);
}

/** What is not a command's result goes to standard error. The lines must have come through `paint`. */
export function tell(...lines: string[]): void {
  process.stderr.write(lines.map((line) => `${line}\n`).join(''));
}

/** For an answer that is the command's whole purpose. Colour was chosen for standard error, so it may have to go. */
export function show(lines: string[]): void {
  const text = lines.map((line) => `${line}\n`).join('');
  process.stdout.on('error', () => process.exit(EXIT.stopped));
  process.stdout.write(process.stdout.isTTY ? text : stripVTControlCharacters(text));
}

export function formatCount(count: number): string {
  return String(count).replace(/\B(?=(?:\d{3})+$)/g, ',');
}

export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function formatDuration(seconds: number): string {
  if (seconds < 59.5) return `${seconds < 10 ? seconds.toFixed(1) : Math.round(seconds)}s`;
  const whole = Math.round(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return hours > 0 ? `${hours}h ${minutes}m` : `${minutes}m ${whole % 60}s`;
}

/** The state is safe at any moment, so a second signal may end the process on the spot. */
export function untilSignalled(): Promise<void> {
  let hasCome = false;
  return new Promise((resolve) => {
    const onSignal = () => {
      if (hasCome) process.exit(EXIT.stopped);
      hasCome = true;
      resolve();
    };
    process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
  });
}
