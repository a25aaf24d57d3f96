import type { BuildOptions } from 'esbuild';

export const piBundle: BuildOptions = { entryPoints: { pi: 'server/agents/pi/main.ts' } };
