import type { BuildOptions } from 'esbuild';

/** Writes webview.js, and webview.css with the icon font inside it. */
export const webviewBundle: BuildOptions = {
  entryPoints: { webview: 'webview-ui/main.tsx' },
  platform: 'browser',
  format: 'iife',
  target: 'chrome128',
  tsconfig: 'webview-ui/tsconfig.json',
  loader: { '.ttf': 'dataurl' },
};
