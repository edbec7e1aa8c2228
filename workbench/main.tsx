import { createRoot } from 'react-dom/client';
import { keepToken } from './api';
import { App } from './app';

const token = new URLSearchParams(location.search).get('token');
if (token !== null) {
  keepToken(token);
  history.replaceState(null, '', location.pathname + location.hash);
}

createRoot(document.getElementById('root') as HTMLElement).render(<App />);
