import { resolve } from 'node:path';
import { defineConfig } from 'vitest/config';
import main from '../../vitest.config.mts';

export default defineConfig({
  root: resolve(import.meta.dirname, '../..'),
  define: main.define,
  test: { include: ['test/agents/*.test.ts'], testTimeout: 300_000, reporters: ['verbose'] },
});
