import type { BuildOptions } from 'esbuild';
import { devDependencies } from '../../package.json';

export const piBundle: BuildOptions = {
  entryPoints: { pi: 'server/agents/pi/main.ts' },
  // pi's own undici needs Node 22.
  alias: { undici: 'undici' },
  banner: { js: "const BUNDLE_URL = require('node:url').pathToFileURL(__filename).href;" },
  define: {
    'import.meta.url': 'BUNDLE_URL',
    PI_BUNDLED_NODE: 'true',
    PI_VERSION: JSON.stringify(devDependencies['@earendil-works/pi-coding-agent']),
  },
};
