import { EnvHttpProxyAgent, setGlobalDispatcher } from 'undici';

delete process.env.ELECTRON_RUN_AS_NODE;

/** What pi's shell gets: the thread's environment, without the switches that are meant for pi. */
export const SHELL_ENV = { ...process.env };

// No downloads of tools or catalogues, and no telemetry. pi reads these as it loads.
Object.assign(process.env, { PI_OFFLINE: '1', PI_TELEMETRY: '0' });

// Standard output carries the protocol.
console.log = console.info = console.debug = console.error;

const { HTTP_PROXY, HTTPS_PROXY, NO_PROXY, http_proxy, https_proxy, no_proxy } = process.env;
if (HTTP_PROXY || HTTPS_PROXY || http_proxy || https_proxy) {
  setGlobalDispatcher(new EnvHttpProxyAgent({ noProxy: `${no_proxy ?? NO_PROXY ?? ''},localhost,127.0.0.1,[::1]` }));
}
