import type { BuildOptions } from 'esbuild';

export const webviewBundle: BuildOptions = { entryPoints: { webview: 'webview-ui/main.tsx' }, platform: 'browser' };
