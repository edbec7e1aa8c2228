import { IconButton } from './icon';

const THEME = 'windrow theme';
const { style } = document.documentElement;
style.colorScheme = localStorage.getItem(THEME) ?? '';

/** Going back to the system's choice also follows it again. */
function toggle(): void {
  const other = matchMedia('(prefers-color-scheme: dark)').matches ? 'light' : 'dark';
  style.colorScheme = style.colorScheme === other ? '' : other;
  localStorage.setItem(THEME, style.colorScheme);
}

export const ThemeButton = () => <IconButton icon="theme" label="Switch between light and dark" onClick={toggle} />;
