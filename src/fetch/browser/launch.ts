import type { Browser } from 'playwright-core';
import type { Failure } from '../failure.js';
import { findBrowser } from './executable.js';

const SWITCHES = [
  // No name or address resolves, so a request that is not intercepted has nowhere to go.
  '--host-resolver-rules=MAP * ~NOTFOUND',
  // It must fail at a proxy, not at its own name: Chromium answers a failed lookup by testing the real name servers.
  '--proxy-server=http://nowhere.invalid',
  '--proxy-bypass-list=<-loopback>',
  '--disable-quic',
  // WebRTC's UDP does not ask the resolver. Chromium and its headless shell spell this switch differently.
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
  // A frame in a process of its own would be out of sight of its page's interception. Pages still share no process.
  '--disable-site-isolation-trials',
  '--disable-gpu',
];

export async function launch(): Promise<Browser | Failure> {
  // Chromium refuses to start its sandbox as root.
  const chromiumSandbox = process.getuid?.() !== 0 && process.env.WINDROW_NO_SANDBOX !== '1';
  const { chromium } = await import('playwright-core');
  try {
    // Playwright talks over a pipe, and Chromium exits when that closes, however this process ends.
    return await chromium.launch({
      executablePath: findBrowser(),
      args: SWITCHES,
      chromiumSandbox,
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
      timeout: 60_000,
    });
  } catch (error) {
    const log = (error as Error).message;
    const message =
      chromiumSandbox && /sandboxing failed|usable sandbox|SUID sandbox|new namespace/i.test(log)
        ? 'the browser cannot start its sandbox here; if you trust the pages, set WINDROW_NO_SANDBOX=1 to go without'
        : [log.split('\n')[0], log.match(/(?<=\[err\] ).+/g)?.at(-1)].filter(Boolean).join(': ');
    return { cause: 'browser did not start', message, isPassing: false };
  }
}
